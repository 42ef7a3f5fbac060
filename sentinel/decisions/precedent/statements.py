"""The sentences and list items of a memory that could stand as a quote."""

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass

from sentinel.decisions.precedent.terms import searchable
from sentinel.schemas.memory import Recalled
from sentinel.text.sentences import sentence_spans

_BLOCK_CHARACTERS = 4_000
_BEST_BLOCKS = 2
_MARGIN_CHARACTERS = 1_000
_FEWEST_CHARACTERS = 12
_LONGEST_HEADING_WORDS = 12
_LONGEST_HEADING = 40
_MOST_LEAD_INS = 2
_LIST_MARK = re.compile(r"(?:[-*+•]|\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)])\s+")
_WRAP_WIDTHS = range(55, 121)
_NEW_BLOCK = re.compile(rf"{_LIST_MARK.pattern}|[#|>]|[\w ]{{1,40}}: ")
_SHORT_FIELD = re.compile(r"[^\s:]+(?: [^\s:]+){0,5}:(?: \S+){1,4}")
# An imported column's name that adds nothing, unlike "Root cause:" or "Impact description:".
_EMPTY_LABEL = re.compile(r"^(?:(?:Web|Long|Short|Full) )?(?:Description|Details|Text): ", re.I)
_ENDS_A_SENTENCE = re.compile(r"[.!;:。！；][\"'’”)\]*]*$")


@dataclass(slots=True)
class Statement:
    """`lead_ins` are the lines that a list item completes, such as "Staff must never:"."""

    text: str
    start: int
    lead_ins: list[str]
    heading: str
    is_in_excerpt: bool
    is_substantive: bool

    @property
    def parts(self) -> list[str]:
        return [*self.lead_ins, self.text]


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
    spans = _unwrapped_spans(text[region.start : region.stop])
    # A region's edge may fall inside a sentence.
    whole = spans[region.start > 0 : len(spans) - (region.stop < len(text))]
    heading = ""
    list_style: str | None = None
    # For each list that is open, the style of the line that led into it, and that line.
    lead_ins: dict[str | None, str] = {}
    previous_end = None
    for start, end in whole or (spans if region.start == 0 else []):
        start, end = start + region.start, end + region.start
        gap = "\n" if previous_end is None else text[previous_end:start]
        previous_end, mark = end, None
        if "\n" in gap:
            mark = _LIST_MARK.match(text, start, end)
            list_style = _list_style(gap.rpartition("\n")[2], mark[0]) if mark else None
            while lead_ins and (list_style is None or list_style in lead_ins):
                lead_ins.popitem()
        sentence = text[mark.end() if mark else start : end]
        is_substantive = _is_substantive(sentence, is_item=bool(mark), is_led=bool(lead_ins))
        yield Statement(
            text=_EMPTY_LABEL.sub("", sentence).removesuffix("; and").rstrip("; ") or sentence,
            start=start,
            lead_ins=list(lead_ins.values())[:_MOST_LEAD_INS],
            heading=heading,
            is_in_excerpt=start < excerpt.stop and end > excerpt.start,
            is_substantive=is_substantive,
        )
        if sentence.endswith(":"):
            lead_ins[list_style] = sentence
        if not is_substantive and "\n" in gap:
            heading = sentence[:_LONGEST_HEADING]


def _unwrapped_spans(text: str) -> list[tuple[int, int]]:
    """Sentences, with those joined again that a hard wrap broke before a capital or a digit."""
    spans: list[tuple[int, int]] = []
    for start, end in sentence_spans(text):
        if spans and text[spans[-1][1] - 1].isalnum() and _runs_on(text, spans[-1][1], start):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _runs_on(text: str, end: int, next_start: int) -> bool:
    # The first line is a title, whatever its length.
    line_start = text.rfind("\n", 0, end) + 1
    return (
        line_start > 0
        and end - line_start in _WRAP_WIDTHS
        and text.count("\n", end, next_start) == 1
        and text[line_start] not in "#|"
        and not _NEW_BLOCK.match(text, next_start)
    )


def _list_style(indent: str, mark: str) -> str:
    """The same for the items of one list: "(a)" and "(b)", but not "1." or an indented "(a)"."""
    return indent + re.sub(r"\d+", "1", re.sub(r"[a-z]+", "a", mark.strip()))


def _is_substantive(sentence: str, *, is_item: bool, is_led: bool) -> bool:
    """False for a heading, a question, a lead-in, or a field such as "Status: Closed"."""
    if is_item and is_led:
        return not sentence.endswith(":")
    if len(sentence) < _FEWEST_CHARACTERS or sentence.startswith(("#", "|--", "| --", "http")):
        return False
    if sentence.rstrip("\"'’”.").endswith(("?", "？", ":")) or _SHORT_FIELD.fullmatch(sentence):
        return False
    if is_item or _ENDS_A_SENTENCE.search(sentence[-6:]):
        return True
    return sentence.count(" ") >= _LONGEST_HEADING_WORDS and " | " not in sentence
