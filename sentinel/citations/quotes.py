"""Finding a quote among a memory's clauses, and where it is in the stored text."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from sentinel.citations.folding import UNSPACED, FoldedText, fold
from sentinel.text.clauses import Clause, clauses_overlapping, split_clauses
from sentinel.text.invisible import INVISIBLE
from sentinel.text.markup import VisibleText, mask_markup
from sentinel.text.words import STOP_WORDS, split_words

_MOST_OCCURRENCES = 500
_FEWEST_UNSPACED_CHARACTERS = 4
_ENCLOSING_MARKS = "\"'“”‘’«»„"
# A word or number goes on across these; `|` stands for the edge of the quote.
_JOINED = re.compile(
    r"\d[.,:/]\|\d|\d\|[.,:/]\d|\w['-]\|\w|\w\|-\w|n\|'t|(?:^|\s)[-.]\|\d", re.ASCII
)
_WRAPPED_WORD = re.compile(r"[^\W\d](?:\|-\r?\n\s*|-\|\r?\n\s*|-\r?\n\s*\|)[a-z]")


class Quote(NamedTuple):
    """Where a quote stands. `stored` is the memory's text from `start` to `end`, in code points."""

    start: int
    end: int
    stored: str
    # As a reader sees it, on one line.
    text: str
    clauses: Sequence[Clause]

    @property
    def utf16_span(self) -> tuple[int, int]:
        return self.clauses[0].utf16_offset(self.start), self.clauses[-1].utf16_offset(self.end)

    @property
    def is_whole(self) -> bool:
        """Whether it has every word of its clauses."""
        words = split_words(self.text)
        return words == split_words(
            " ".join(VisibleText(one.stored).text for one in self.clauses)
        ) or (self.start <= self.clauses[0].start and self.end >= self.clauses[-1].end)


def find_quote(clauses: Sequence[Clause], quote: str) -> Quote | None:
    """The first place where a quote stands among a memory's clauses, given in reading order."""
    return next(Quotable(clauses).find(quote), None)


class Quotable:
    """A memory's clauses, in reading order, ready for any number of quotes."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        self._clauses = clauses

    def find(self, quote: str) -> Iterator[Quote]:
        """Each place where the quote stands as whole words, and is long enough to show anything."""
        seen: set[tuple[int, int]] = set()
        is_short = _is_too_short(quote)
        for found in self._places(quote):
            if found[:2] not in seen and (found.is_whole or not is_short):
                seen.add(found[:2])
                yield found

    def _places(self, quote: str) -> Iterator[Quote]:
        for form in _forms(quote):
            if wanted := fold(form):
                for run in self._runs:
                    yield from run.find(wanted, quote)
                yield from self._as_prompted(wanted)

    def _as_prompted(self, wanted: str) -> Iterator[Quote]:
        """A row quoted with its headers, or an item straight after its lead-in, is cited whole."""
        for clause, statement in self._statements:
            own_words_start = len(statement) - len(fold(clause.text)) if wanted in statement else 0
            for start in _occurrences(statement, wanted):
                end = start + len(wanted)
                is_whole_words = not any(_splits_a_word(statement, edge) for edge in (start, end))
                is_prompts_form = (
                    clause.kind == "row" or start < own_words_start or wanted == statement
                )
                if is_whole_words and is_prompts_form and end > own_words_start:
                    yield Quote(clause.start, clause.end, clause.stored, clause.text, [clause])

    @cached_property
    def _statements(self) -> list[tuple[Clause, str]]:
        return [(clause, fold(clause.statement)) for clause in self._clauses]

    @cached_property
    def _runs(self) -> list["_Run"]:
        runs: list[list[Clause]] = []
        for clause in self._clauses:
            if runs and runs[-1][-1].end == clause.start - len(clause.gap):
                runs[-1].append(clause)
            else:
                runs.append([clause])
        numbered = [run for run in runs if any(clause.number for clause in run)]
        return [_Run(run) for run in runs] + [_Run(run, with_numbers=True) for run in numbered]


class _Run:
    """Clauses that follow one another in the stored text, so that a quote may run across them."""

    def __init__(self, clauses: list[Clause], *, with_numbers: bool = False) -> None:
        self._clauses = clauses
        self._start = clauses[0].start - len(clauses[0].gap)
        self._stored = "".join(clause.gap + clause.stored for clause in clauses)
        shown = "".join(
            ((with_numbers and clause.number) or "").center(len(clause.gap))[: len(clause.gap)]
            + mask_markup(clause.stored).shown
            for clause in clauses
        )
        self._view = VisibleText(self._stored, shown=shown)
        self._folded = FoldedText(self._view.text)

    def find(self, wanted: str, written: str) -> Iterator[Quote]:
        for at in _occurrences(self._folded.text, wanted):
            span = self._folded.original_span(at, at + len(wanted))
            if span and not any(_splits_a_word(self._view.text, edge) for edge in span):
                yield from self._quote(*span, written)

    def _quote(self, first: int, last: int, written: str) -> Iterator[Quote]:
        text = self._view.text[first:last]
        start, end = self._view.stored_span(first, last)
        marked = self._view.stored_span(first, last, with_marks=True)
        # Marks inside it are closed by those that touch its ends.
        if self._stored[start:end] != text or self._stored[slice(*marked)] in written:
            start, end = marked
        start, end = start + self._start, end + self._start
        if clauses := clauses_overlapping(self._clauses, start, end):
            start = max(start, clauses[0].start)
            stored = self._stored[start - self._start : end - self._start]
            yield Quote(start, end, stored, " ".join(text.split()), clauses)


def _is_too_short(quote: str) -> bool:
    """One word, or small words alone, can be found in almost any memory."""
    if len(UNSPACED.findall(quote)) >= _FEWEST_UNSPACED_CHARACTERS:
        return False
    words = split_words(quote)
    return len(words) < 2 or all(word in STOP_WORDS or len(word) == 1 for word in words)


def _forms(quote: str) -> Iterator[str]:
    """The quote as written; without escapes or enclosing quotation marks; without its markup."""
    forms = [quote.strip()]
    if "\\" in quote:
        with suppress(ValueError):
            escaped = re.sub(r'(\\.)|"', lambda found: found[1] or '\\"', forms[0])
            forms.append(json.loads(f'"{escaped}"', strict=False))
    forms += [
        form[1:-1]
        for form in forms
        if len(form) > 2 and form[0] in _ENCLOSING_MARKS and form[-1] in _ENCLOSING_MARKS
    ]
    yield from forms
    for form in forms:
        yield " ".join(VisibleText(clause.stored).text for clause in split_clauses(form))


def _occurrences(text: str, wanted: str) -> Iterator[int]:
    def starts() -> Iterator[int]:
        start = 0
        while (start := text.find(wanted, start)) >= 0:
            yield start
            start += max(1, len(wanted) // 2)

    return islice(starts(), _MOST_OCCURRENCES)


def _splits_a_word(text: str, edge: int) -> bool:
    before, after = text[max(0, edge - 16) : edge], text[edge : edge + 16]
    if _WRAPPED_WORD.search(f"{before}|{after}"):
        return True
    if not before or not after or before[-1].isspace() or after[0].isspace():
        return False
    before, after = _as_shown(before)[-2:], _as_shown(after)[:2]
    if _is_word_character(before[-1:]) and _is_word_character(after[:1]):
        return True
    return bool(_JOINED.search(f"{before}|{after}"))


def _as_shown(text: str) -> str:
    shown = INVISIBLE.sub("", text)
    return shown.translate(str.maketrans("’‐‑−|", "'--- "))


def _is_word_character(character: str) -> bool:
    if not character or UNSPACED.match(character):
        return False
    return unicodedata.category(character)[0] in "LMN"
