"""Finding a quote in the memory that it claims to come from."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice

from sentinel.citations.folding import UNSPACED, FoldedText, fold
from sentinel.text.invisible import INVISIBLE
from sentinel.text.words import STOP_WORDS

Span = tuple[int, int]

_MOST_OCCURRENCES = 500
_FEWEST_UNSPACED_CHARACTERS = 4
_WORD = re.compile(r"[^\W_]+")
_ENCLOSING_MARKS = "\"'“”‘’«»„"
# A word or number goes on across these; `|` stands for the edge of the quote.
_JOINED = re.compile(
    r"\d[.,:/]\|\d|\d\|[.,:/]\d|\w['-]\|\w|\w\|-\w|n\|'t|(?:^|\s)[-.]\|\d", re.ASCII
)


class Quotable:
    """One memory's text. It is folded at most once, and only for a quote that isn't exact."""

    def __init__(self, text: str, excerpt: str) -> None:
        self.text = text
        self._excerpt = excerpt

    def find(self, quote: str) -> Iterator[Span]:
        """Where the quote stands as whole words, starting from the excerpt that was matched."""
        seen: set[Span] = set()
        forms = _forms(quote)
        for span in chain(*map(self._exact, forms[:1]), *map(self._forgiving, forms)):
            if span not in seen and not any(_splits_a_word(self.text, edge) for edge in span):
                seen.add(span)
                yield span

    def utf16_span(self, span: Span) -> Span:
        if self.text.isascii():
            return span
        start = _utf16_length(self.text[: span[0]])
        return start, start + _utf16_length(self.text[span[0] : span[1]])

    def _exact(self, quote: str) -> Iterator[Span]:
        for start in _occurrences(self.text, quote, self._excerpt_start):
            yield start, start + len(quote)

    def _forgiving(self, quote: str) -> Iterator[Span]:
        folded, wanted = self._folded, fold(quote)
        if wanted in folded.text:
            origin = folded.position_of(self._excerpt_start)
            for start in _occurrences(folded.text, wanted, origin):
                if span := folded.original_span(start, start + len(wanted)):
                    yield span

    @cached_property
    def _folded(self) -> FoldedText:
        return FoldedText(self.text)

    @cached_property
    def _excerpt_start(self) -> int:
        return max(0, self.text.find(self._excerpt))


def is_too_short(quote: str) -> bool:
    """One word, or small words alone, can be found in almost any memory."""
    if len(UNSPACED.findall(quote)) >= _FEWEST_UNSPACED_CHARACTERS:
        return False
    words = _WORD.findall(quote.casefold())
    return len(words) < 2 or all(word in STOP_WORDS or len(word) == 1 for word in words)


def _forms(quote: str) -> list[str]:
    """The quote as written, then without the prompt's escapes or a pair of quotation marks."""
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
    return [form for form in forms if INVISIBLE.sub("", form).strip()]


def _occurrences(text: str, wanted: str, origin: int) -> Iterator[int]:
    def between(start: int, end: int) -> Iterator[int]:
        while (start := text.find(wanted, start, end)) >= 0:
            yield start
            start += max(1, len(wanted) // 2)

    onward, earlier = between(origin, len(text)), between(0, origin + len(wanted) - 1)
    return chain(islice(onward, _MOST_OCCURRENCES), islice(earlier, _MOST_OCCURRENCES))


def _splits_a_word(text: str, edge: int) -> bool:
    before, after = text[max(0, edge - 16) : edge], text[edge : edge + 16]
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


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
