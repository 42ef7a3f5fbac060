"""Cuts a memory into clauses: the unit that is searched, shown, quoted and relied on."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Literal, NamedTuple

from msgspec import Struct

from sentinel.text.blocks import PLAIN_LEVEL, Block, ends_a_sentence, read_blocks
from sentinel.text.markup import Masked, VisibleText, mask_markup, plain
from sentinel.text.sentences import sentence_spans
from sentinel.text.tables import Row

# A longer sentence is cut between words, and a longer table row into its cells' sentences.
LONGEST_CLAUSE = 1_000
HEADING_SEPARATOR = " > "
_LONGEST_TITLE = 200
_LONGEST_LEAD_IN = 600
_DEEPEST_LIST = 12
_LONGEST_RUN_IN = 80
_BREAKS = (re.compile(r".*[;\n]", re.DOTALL), re.compile(r".*\s", re.DOTALL))
_POINTS_AHEAD = re.compile(r"\b(?:following|follows|below)\b")
_BOLD_RUN_IN = re.compile(r"\*\*[^*]++\*\*[.?!]?")
_TITLE_FIELD = re.compile(r"---\r?\n(?:[^\n]++\n){0,30}?title: *[\"']?([^\n]{1,200}?)[\"']?\r?\n")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_ROMAN = re.compile(r"[ivx]+")

ClauseKind = Literal["sentence", "item", "row", "heading", "lead_in"]


class Clause(Struct, frozen=True, kw_only=True):
    """A sentence, a list item or a table row, with what gives it meaning.

    Headings, lead-ins and a table's header are clauses too, so that every word is in one.
    """

    # Its place among its memory's clauses, from 0.
    position: int = 0
    # Code points into the stored text, and the stored text between them, markup and all.
    start: int
    end: int
    stored: str
    # The stored text between the clause before and this one.
    gap: str = ""
    # How many UTF-16 code units more than code points come before it.
    utf16_shift: int = 0
    # On one line and without markup. A table row names each cell's header.
    text: str
    kind: ClauseKind = "sentence"
    title: str | None = None
    # The headings above it, outermost first, without the title.
    heading: str | None = None
    # What it completes, such as "Users must not:". Nested lead-ins run on, outermost first.
    lead_in: str | None = None
    # A numbered item's number as written, such as "4.2" or "(b)", on its first sentence.
    number: str | None = None

    @property
    def statement(self) -> str:
        """The clause read on from its lead-in."""
        return f"{self.lead_in} {self.text}" if self.lead_in else self.text

    def utf16_offset(self, offset: int) -> int:
        """An offset within this clause as JavaScript counts it, which the API reports."""
        within = (
            () if self.stored.isascii() else _ASTRAL.findall(self.stored, 0, offset - self.start)
        )
        return offset + self.utf16_shift + len(within)


def split_clauses(text: str, title: str | None = None) -> list[Clause]:
    """The clauses of Markdown or plain text, in reading order and never overlapping.

    Without a `title`, an opening heading or a short first line serves as one.
    """
    masked = mask_markup(text)
    blocks = read_blocks(masked)
    splitter = _Splitter(text, masked, title or _own_title(text, masked, blocks))
    following: list[Block | None] = [*blocks[1:], None]
    return [
        clause
        for block, after in zip(blocks, following, strict=False)
        for clause in splitter.split(block, after)
    ]


def clauses_overlapping(clauses: Sequence[Clause], start: int, end: int) -> Sequence[Clause]:
    """Those of one memory's clauses, given in reading order, that share text with a span."""
    first = bisect_right(clauses, start, key=lambda clause: clause.end)
    return clauses[first : bisect_left(clauses, end, key=lambda clause: clause.start)]


def _own_title(text: str, masked: Masked, blocks: list[Block]) -> str | None:
    if field := _TITLE_FIELD.match(text):
        return field[1]
    if len(blocks) < 2 or blocks[0].kind not in ("heading", "paragraph"):
        return None
    level = blocks[0].level
    is_one_of_the_sections = any(block.level == level for block in blocks[2:])
    if 0 < level < PLAIN_LEVEL and blocks[1].kind != "heading" and is_one_of_the_sections:
        return None
    line = masked.shown[blocks[0].start : blocks[0].end]
    words = plain(line)
    is_a_title = blocks[0].kind == "heading" or not words.endswith((".", ":", "。"))
    return words if is_a_title and len(words) <= _LONGEST_TITLE and "\n" not in line else None


class _OpenItem(NamedTuple):
    indent: int
    style: str
    mark: str
    # Its own lead-in, and the one that it gives to the items under it.
    lead_in: str | None
    passes_on: str | None
    introduces: bool


class _Splitter:
    """Follows the headings and open lists as it is given a text's blocks in order."""

    def __init__(self, text: str, masked: Masked, title: str | None) -> None:
        self._text, self._masked, self._title = text, masked, title
        self._astral = [] if text.isascii() else [each.start() for each in _ASTRAL.finditer(text)]
        self._positions, self._last_end = count(), 0
        self._headings: list[tuple[int, str]] = []
        self._heading: str | None = None
        self._items: list[_OpenItem] = []
        # From the last paragraph outside a list, and whether a block has come under it yet.
        self._lead_in: str | None = None
        self._is_lead_in_used = False

    def split(self, block: Block, after: Block | None) -> list[Clause]:
        if block.kind == "heading":
            return self._split_heading(block)
        lead_in = self._enter_item(block) if block.kind == "item" else self._enter_body(block)
        if block.row:
            return self._split_row(block.row, lead_in)
        spans = list(self._sentences(block.start, block.end))
        if not spans:
            return []
        introduces = after is not None and _introduces(spans[-1][2], block, after)
        clauses: list[Clause] = []
        for span in spans:
            kind: ClauseKind = "item" if block.kind == "item" else "sentence"
            if introduces and span is spans[-1] and not ends_a_sentence(span[2]):
                kind = "lead_in"
            number = block.mark if not clauses and block.mark[1:] else None
            clauses.append(self._clause(*span, kind, lead_in, number))
            if len(clauses) == 1 and self._is_a_run_in_heading(clauses[0]):
                lead_in = _joined(lead_in, clauses[0].text)
        self._leave(block, clauses, introduces)
        return clauses

    def _split_heading(self, block: Block) -> list[Clause]:
        self._items, self._lead_in = [], None
        while self._headings and self._headings[-1][0] >= block.level:
            self._headings.pop()
        self._name_heading()
        view = VisibleText(self._text, block.start, block.end, shown=self._masked.shown)
        clauses = [self._clause(*span, "heading", None) for span in _cut(view, 0, len(view.text))]
        if clauses and clauses[0].text.casefold() != (self._title or "").casefold():
            self._headings.append((block.level, clauses[0].text[:_LONGEST_TITLE]))
            self._name_heading()
        return clauses

    def _name_heading(self) -> None:
        self._heading = HEADING_SEPARATOR.join(words for _, words in self._headings) or None

    def _enter_item(self, block: Block) -> str | None:
        """Closes the items that this one is not under, and gives its lead-in."""
        items, style = self._items, self._style(block.mark)
        while items and items[-1].indent > block.indent + 1:
            items.pop()
        level = [at for at, item in enumerate(items) if item.indent >= block.indent - 1]
        if siblings := [at for at in level if items[at].style == style]:
            del items[siblings[0] :]
        elif level and not items[-1].introduces:
            items.pop()
        del items[_DEEPEST_LIST:]
        self._is_lead_in_used = True
        return items[-1].passes_on if items else self._lead_in

    def _enter_body(self, block: Block) -> str | None:
        """The lead-in of a paragraph or a row, which may be indented under an item."""
        items = self._items
        if block.kind == "row" and items and items[-1].introduces:
            return items[-1].passes_on
        was_in_a_list = bool(items)
        while items and items[-1].indent >= block.indent:
            items.pop()
        if items:
            return items[-1].passes_on if items[-1].introduces else items[-1].lead_in
        if was_in_a_list or (self._is_lead_in_used and block.follows_a_gap):
            self._lead_in = None
        self._is_lead_in_used = True
        return self._lead_in

    def _leave(self, block: Block, clauses: list[Clause], introduces: bool) -> None:
        last = clauses[-1]
        if block.kind == "item":
            style, own = self._style(block.mark), clauses[0].lead_in
            passes_on = _joined(last.lead_in, last.text)
            self._items.append(
                _OpenItem(block.indent, style, block.mark, own, passes_on, introduces)
            )
        elif introduces and self._items:
            passes_on = _joined(self._items[-1].lead_in, last.text)
            self._items[-1] = self._items[-1]._replace(passes_on=passes_on, introduces=True)
        elif introduces:
            self._lead_in, self._is_lead_in_used = _joined(None, last.text), False

    def _style(self, mark: str) -> str:
        """What the marks of one list have in common: "(b)" and "(c)" both give "(a)"."""
        core = mark.strip("(.)")
        if core[:1].isdigit():
            return re.sub(r"\d+", "1", mark.rstrip("."))
        if not core.isalpha():
            return mark
        letter_before = mark.replace(core, chr(ord(core[0]) - 1))
        is_a_letter = any(
            item.mark in (letter_before, mark) and "a" in item.style for item in self._items
        )
        if _ROMAN.fullmatch(core) and not is_a_letter:
            return mark.replace(core, "i")
        return mark.replace(core, "a" if core.islower() else "A")

    def _is_a_run_in_heading(self, clause: Clause) -> bool:
        return len(clause.text) <= _LONGEST_RUN_IN and bool(_BOLD_RUN_IN.fullmatch(clause.stored))

    def _split_row(self, row: Row, lead_in: str | None) -> list[Clause]:
        shown = self._masked.shown
        cells = [
            (cell, words) for cell in row.cells if (words := plain(shown[cell.start : cell.end]))
        ]
        named = [f"{cell.header}: {words}" if cell.header else words for cell, words in cells]
        if len(text := "; ".join(named)) <= LONGEST_CLAUSE:
            kind: ClauseKind = "lead_in" if row.is_header else "row"
            return [self._clause(row.start, row.end, text, kind, lead_in)] if cells else []
        subject = _joined(lead_in, f"{named[0][:_LONGEST_TITLE]};")
        return [
            self._clause(*span, "row", _joined(subject if at else lead_in, label))
            for at, (cell, _) in enumerate(cells)
            for label in [cell.header and f"{cell.header}:"]
            for span in self._sentences(cell.start, cell.end)
            if cell.start >= row.start
        ]

    def _sentences(self, start: int, end: int) -> Iterator[tuple[int, int, str]]:
        view = VisibleText(self._text, start, end, shown=self._masked.shown)
        for first, last in sentence_spans(view.text.replace("\n", " ")):
            yield from _cut(view, first, last)

    def _clause(
        self,
        start: int,
        end: int,
        text: str,
        kind: ClauseKind,
        lead_in: str | None,
        number: str | None = None,
    ) -> Clause:
        gap, self._last_end = self._text[self._last_end : start], end
        return Clause(
            position=next(self._positions),
            start=start,
            end=end,
            stored=self._text[start:end],
            gap=gap,
            utf16_shift=bisect_left(self._astral, start),
            text=text,
            kind=kind,
            title=self._title,
            heading=self._heading,
            lead_in=lead_in,
            number=number,
        )


def _cut(view: VisibleText, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    """The stored span and the words of each piece of a sentence: one, unless it is overlong."""
    while start < end:
        stop = min(start + LONGEST_CLAUSE, end)
        if stop < end:
            breaks = (each.match(view.text, start + LONGEST_CLAUSE // 2, stop) for each in _BREAKS)
            stop = next((found.end() for found in breaks if found), stop)
        piece = view.text[start:stop]
        if words := plain(piece):
            first, last = stop - len(piece.lstrip()), start + len(piece.rstrip())
            # The marks between two pieces that touch go to neither.
            is_whole = stop == end and not view.text[stop : stop + 1].strip()
            yield *view.stored_span(first, last, with_marks=is_whole), words
        start = stop


def _introduces(sentence: str, block: Block, after: Block) -> bool:
    """Whether a block's last sentence opens the list, table or lines that come after it."""
    if after.kind == "heading":
        return False
    if sentence.endswith((":", "：")):
        return True
    if after.kind == "paragraph":
        return False
    if ends_a_sentence(sentence):
        return bool(_POINTS_AHEAD.search(sentence))
    if block.kind == "item":
        return sentence.endswith(("—", "–"))
    return ": " not in sentence


def _joined(outer: str | None, inner: str) -> str | None:
    """Nested lead-ins as one. The middle of an overlong one goes, since its ends say most."""
    lead_in = f"{outer or ''} {inner}".strip()
    if len(lead_in) > _LONGEST_LEAD_IN:
        half = _LONGEST_LEAD_IN // 2
        return f"{lead_in[:half].rpartition(' ')[0]} … {lead_in[-half:].partition(' ')[2]}"
    return lead_in or None
