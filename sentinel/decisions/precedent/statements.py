"""The sentences and list items of a memory that could stand as a quote."""

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass

from sentinel.decisions.precedent.terms import searchable
from sentinel.models.memory import Recalled
from sentinel.text.sentences import sentence_spans

_BLOCK_CHARACTERS = 4_000
_BEST_BLOCKS = 2
_MARGIN_CHARACTERS = 1_000
_FEWEST_CHARACTERS = 12
_LONGEST_HEADING_WORDS = 12
_LIST_MARK = re.compile(r"(?:[-*+•]|\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)])\s+")
_SHORT_FIELD = re.compile(r"[^\s:]+(?: [^\s:]+){0,5}:(?: \S+){1,4}")
_ENDS_A_SENTENCE = re.compile(r"[.!;:。！；][\"'’”)\]*]*$")


@dataclass(slots=True)
class Statement:
    """`lead_in` is the line that a list item completes, such as "Staff must never:"."""

    text: str
    start: int
    lead_in: str | None
    is_in_excerpt: bool
    is_substantive: bool


def statements_of(memory: Recalled, terms: list[bytes]) -> list[Statement]:
    text = memory.text
    found_at = text.find(memory.excerpt)
    excerpt = range(found_at, found_at + len(memory.excerpt)) if found_at >= 0 else range(0)
    statements: dict[int, Statement] = {}
    for region in _regions(text, excerpt, terms):
        for statement in _read(text, region, excerpt):
            statements.setdefault(statement.start, statement)
    return list(statements.values())


def _regions(text: str, excerpt: range, terms: list[bytes]) -> list[range]:
    """All of a short text. Of a long one, the excerpt and the blocks with the most terms."""
    if len(text) <= _BLOCK_CHARACTERS * (_BEST_BLOCKS + 1):
        return [range(len(text))]

    def terms_held(start: int) -> int:
        return sum(map(searchable(text[start : start + _BLOCK_CHARACTERS]).__contains__, terms))

    best = heapq.nlargest(_BEST_BLOCKS, range(0, len(text), _BLOCK_CHARACTERS), key=terms_held)
    return [
        range(
            max(0, start - _MARGIN_CHARACTERS),
            min(len(text), start + _BLOCK_CHARACTERS + _MARGIN_CHARACTERS),
        )
        for start in [max(0, excerpt.start), *best]
    ]


def _read(text: str, region: range, excerpt: range) -> Iterator[Statement]:
    spans = sentence_spans(text[region.start : region.stop])
    # A region's edge may fall inside a sentence.
    whole = spans[region.start > 0 : len(spans) - (region.stop < len(text))]
    lead_in = None
    for start, end in whole or (spans if region.start == 0 else []):
        start, end = start + region.start, end + region.start
        starts_line = start == 0 or "\n" in text[max(0, start - 12) : start].rstrip(" \t")[-1:]
        mark = _LIST_MARK.match(text, start, end) if starts_line else None
        sentence = text[mark.end() if mark else start : end]
        if starts_line and not mark:
            lead_in = None
        yield Statement(
            text=sentence,
            start=start,
            lead_in=lead_in,
            is_in_excerpt=start < excerpt.stop and end > excerpt.start,
            is_substantive=_is_substantive(sentence, is_item=bool(mark)),
        )
        if sentence.endswith(":"):
            lead_in = sentence


def _is_substantive(sentence: str, *, is_item: bool) -> bool:
    """False for a heading, a question, a lead-in, or a field such as "Status: Closed"."""
    if len(sentence) < _FEWEST_CHARACTERS or sentence.startswith(("#", "|--", "| --", "http")):
        return False
    if sentence.rstrip("\"'’”.").endswith(("?", "？", ":")) or _SHORT_FIELD.fullmatch(sentence):
        return False
    if is_item or _ENDS_A_SENTENCE.search(sentence[-6:]):
        return True
    return sentence.count(" ") >= _LONGEST_HEADING_WORDS and " | " not in sentence
