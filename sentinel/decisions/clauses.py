"""Which clauses an answer rests on, and what becomes of them in a later version of their text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile, zip_longest
from typing import NamedTuple, TypeVar

from sentinel.citations.quotes import find_quote
from sentinel.recall.search.qualifiers import Qualifiers
from sentinel.schemas.decision import Answer, HistoryEntry, RejectedCitation
from sentinel.text.clauses import HEADING_SEPARATOR, Clause, split_clauses
from sentinel.text.words import content_stems

T = TypeVar("T")

# In UTF-16 code units, as citations count.
Span = tuple[int, int]
WHOLE_TEXT: Span = (0, 0)

_LONG_WORD = re.compile(r"\W*[a-z]{5,}\W*")
_SECTION_NUMBER = re.compile(r"^\d+(?:\.\d+)*[.)]?\s+")


class Ground(NamedTuple):
    """A span of one version of a memory that a decision rests on."""

    memory_id: str
    version: int
    start: int
    end: int

    @property
    def span(self) -> Span:
        return self.start, self.end


def grounds_of(answer: Answer) -> list[Ground]:
    """Return what an answer cited, or meant to: whoever approves it relies on that too."""
    grounds = [Ground(one.memory_id, one.version, one.start, one.end) for one in answer.citations]
    for rejected in answer.rejected_citations:
        grounds += _meant_by(rejected, answer.history)
    return list(dict.fromkeys(grounds))


def _meant_by(rejected: RejectedCitation, history: list[HistoryEntry]) -> list[Ground]:
    """Return the passage shown that is nearest to a citation that failed its checks."""
    named = [entry for entry in history if entry.id == rejected.memory_id.strip("[] ")]
    entries = named or [entry for entry in history if entry.category == "policy"]
    shown = [passage for entry in entries for passage in _passages_of(entry)]
    return [_nearest(f"{rejected.quote} {rejected.claim}", shown)[0]] if shown else []


def _passages_of(entry: HistoryEntry) -> Iterator[tuple[Ground, str]]:
    for passage in entry.passages:
        yield Ground(entry.id, entry.version, passage.start, passage.end), passage.text
    if not entry.passages:
        yield Ground(entry.id, entry.version, *WHOLE_TEXT), entry.excerpt


def _nearest(text: str, candidates: Sequence[tuple[T, str]]) -> tuple[T, float]:
    """Return the first candidate with the largest share of words in common, and that share."""
    wanted = set(content_stems(text))

    def overlap(other: str) -> float:
        words = set(content_stems(other))
        return len(wanted & words) / (len(wanted | words) or 1)

    return max(((item, overlap(other)) for item, other in candidates), key=lambda one: one[1])


def span_of(clause: Clause) -> Span:
    return clause.utf16_offset(clause.start), clause.utf16_offset(clause.end)


def meaning_of(clause: Clause) -> tuple[str, ...]:
    """Return what makes a clause the same one: its words, lead-in and headings, not its place."""
    headings = (clause.heading or "").split(HEADING_SEPARATOR)
    return clause.text, clause.lead_in or "", *(_SECTION_NUMBER.sub("", one) for one in headings)


def _differ_by_a_slip(one: str, other: str) -> bool:
    """Say whether one word differs, by two swapped letters or by one letter of a long word.

    In a short word, a name or a figure, one character is enough to change the meaning.
    """
    words = one.split(), other.split()
    changed = [pair for pair in zip_longest(*words, fillvalue="") if pair[0] != pair[1]]
    if len(changed) != 1:
        return False
    was, now = _from_first_difference(*changed[0])
    was, now = _from_first_difference(was[::-1], now[::-1])
    if len(was) == 2 and was == now[::-1]:
        return was.isalpha() and was.islower()
    return max(len(was), len(now)) == 1 and all(map(_LONG_WORD.fullmatch, changed[0]))


def _from_first_difference(one: str, other: str) -> tuple[str, str]:
    shared = sum(takewhile(bool, map(str.__eq__, one, other)))
    return one[shared:], other[shared:]


class SplitText:
    """One version of a memory's text, split when first needed. Use it off the event loop."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def clauses(self) -> list[Clause]:
        return split_clauses(self._text)

    @cached_property
    def _by_meaning(self) -> dict[tuple[str, ...], Clause]:
        return {meaning_of(clause): clause for clause in reversed(self.clauses)}

    @cached_property
    def _spans(self) -> list[Span]:
        return list(map(span_of, self.clauses))

    @cached_property
    def _wordings(self) -> set[str]:
        return {clause.text for clause in self.clauses}

    @cached_property
    def _qualifiers(self) -> Qualifiers:
        return Qualifiers(self.clauses)

    def clauses_in(self, span: Span) -> Sequence[Clause]:
        if span == WHOLE_TEXT:
            return self.clauses
        first = bisect_right(self._spans, span[0], key=lambda own: own[1])
        return self.clauses[first : bisect_left(self._spans, span[1], key=lambda own: own[0])]

    def clauses_quoted(self, quote: str) -> Sequence[Clause]:
        """Return the clauses where `quote` first stands, which is none if it isn't there."""
        found = find_quote(self.clauses, quote)
        return found.clauses if found else []

    def same_as(self, clause: Clause) -> Clause | None:
        """Return this version's clause that says what another version's `clause` says."""
        return self._by_meaning.get(meaning_of(clause))

    def keeps(self, earlier: "SplitText", span: Span) -> bool:
        """Say whether every clause in a span of an earlier version holds here as it did."""
        if span == WHOLE_TEXT:
            return self._by_meaning.keys() == earlier._by_meaning.keys()
        return all(
            self.same_as(clause) and not any(self.changes_beside(earlier, clause))
            for clause in earlier.clauses_in(span)
        )

    def changes_beside(self, earlier: "SplitText", clause: Clause) -> tuple[list[str], list[str]]:
        """Return the words that an unchanged clause is no longer read with, and those it now is."""
        same = self._by_meaning[meaning_of(clause)]
        lost = [one for one in earlier._qualifying(clause) if not self._says(one)]
        return lost, [one for one in self._qualifying(same) if not earlier._says(one)]

    def _qualifying(self, clause: Clause) -> list[str]:
        return [self.clauses[position].text for position in self._qualifiers.of(clause)]

    def _says(self, wording: str) -> bool:
        """Say whether any clause here has these words, but for a slip."""
        own = self._wordings
        return wording in own or any(_differ_by_a_slip(wording, one) for one in own)

    def successor_of(self, earlier: "SplitText", clause: Clause) -> tuple[Clause | None, bool]:
        """Return what stands in the place of an earlier version's clause, and whether it surely is.

        It is the clause itself, or else the nearest of those that are new in this version.
        """
        if earlier is self:
            return clause, True
        if same := self.same_as(clause):
            return same, True
        new = [(one, one.statement) for one in self.clauses if not earlier.same_as(one)]
        if not new:
            return None, False
        nearest, overlap = _nearest(clause.statement, new)
        return nearest, overlap > 0
