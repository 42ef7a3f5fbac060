"""Reads a text's lines into headings, paragraphs, list items and table rows.

Markdown and plain text go through the same rules, since a memory doesn't say which it is.
"""

import re
from typing import Literal

from msgspec import Struct

from sentinel.text.markup import CODE, HIDDEN, REMOVED, Masked, plain
from sentinel.text.tables import Row, html_rows, pipe_rows
from sentinel.text.words import STOP_WORDS

_SPACE = f" \t\r\xa0\ufeff{REMOVED}"
_HEADING = re.compile(r"(#{1,6})[ \t]+|<h([1-6])(?:\s[^<>]*+)?>", re.IGNORECASE)
_UNDERLINE = re.compile(r"={3,}+|-{3,}+")
_RULE = re.compile(r"(?:[-*_=~][ \t]*+){3,}+")
_TABLE_RULE = re.compile(r"(?=[^|]*+\|)(?=[^-]*+-)[-|: \t]++")
_HTML_TABLE = re.compile(r"<table(?:\s[^<>]*+)?>", re.IGNORECASE)
_HTML_BREAK = re.compile(r"(?<=[^\n])(?=<(?:li|h[1-6]|p|table)[\s>])|\n", re.IGNORECASE)
_ITEM = re.compile(
    r"(?:(?P<bullet>[-*+•◦▪‣·●○■–])|(?P<number>\d{1,3}(?:\.\d{1,3})++\.?(?=\s+[^\sa-z])"
    r"|\(?(?:\d{1,3}|[A-Za-z]|[ivx]{2,5})[.)]))[ \t\xa0]+|(?P<tag><li(?:\s[^<>]*+)?>)"
)
_SECTION_NUMBER = re.compile(r"\d{1,3}(?:\.\d{1,3})*+(?=\.?\s)")
_FIELD = re.compile(r"[^\W\d_][\w /()'-]{0,40}+:(?:\s|$)")
_ALL_BOLD = re.compile(r"(\*\*|__|<b>|<strong>)(?:(?!\*\*|__|</).)++(?:\1|</\w+>):?")
_FRONT_MATTER = re.compile(
    r"---\r?\n(?=\w[\w-]*+:).{0,5000}?\n(?=---\r?$)", re.DOTALL | re.MULTILINE
)
_SENTENCE_END = tuple(".!?。！？")
_CLOSERS = "\"'’”)]"
_LONGEST_HEADING = 120
_MOST_HEADING_WORDS = 8
# A line this far short of the page's width was ended on purpose.
_NARROW_AND_WIDE_PAGE = (40, 80)
_FULL_LINE = 0.75
# Headings that aren't marked as such rank below Markdown's six levels.
_CAPITALS_LEVEL, _NUMBERED_LEVEL, _BOLD_LEVEL, PLAIN_LEVEL = 7, 8, 20, 21


class Block(Struct, kw_only=True):
    """`start` is after the mark that opens a heading or an item."""

    kind: Literal["heading", "paragraph", "item", "row"]
    start: int
    end: int
    indent: int = 0
    follows_a_gap: bool = True
    level: int = 0
    # An item's bullet or number, as written.
    mark: str = ""
    row: Row | None = None


def read_blocks(masked: Masked) -> list[Block]:
    blocks = _BlockReader(masked).read()
    for at, block in enumerate(blocks[:-1]):
        before = blocks[at - 1] if at else None
        if level := _unmarked_heading_level(masked, before, block, blocks[at + 1]):
            start = masked.outline.rfind(block.mark, 0, block.start) if block.mark else block.start
            blocks[at] = Block(kind="heading", start=start, end=block.end, level=level)
    return blocks


def ends_a_sentence(words: str) -> bool:
    return words.rstrip(_CLOSERS).endswith(_SENTENCE_END)


def _is_unfinished(words: str) -> bool:
    last_word = words.rpartition(" ")[2]
    return words.endswith((",", "-", "/", "(", "&")) or last_word in STOP_WORDS


def _ends_inside_a_link(line: str) -> bool:
    return line.rfind("[") > line.rfind("]")


class _BlockReader:
    def __init__(self, masked: Masked) -> None:
        self._masked = masked
        self._outline = masked.outline
        self._blocks: list[Block] = []
        # The block that the next line may continue, that block's last line, and its widest.
        self._open: Block | None = None
        self._last_line = (0, 0)
        self._width = 0
        self._follows_a_gap = True
        # Past a table that is never closed, the text is not searched for its end again.
        self._tables_read_to = 0
        front_matter = _FRONT_MATTER.match(self._outline)
        self._body_start = front_matter.end() if front_matter else 0

    def read(self) -> list[Block]:
        position = 0
        while position < len(self._outline):
            position = self._read_line(position)
        return self._blocks

    def _line(self, position: int) -> tuple[int, int, int]:
        """Where the line's words start and end, and where the next line starts."""
        found = _HTML_BREAK.search(self._outline, position)
        if found and found.end() == position:
            found = _HTML_BREAK.search(self._outline, position + 1)
        stop, following = found.span() if found else (len(self._outline),) * 2
        line = self._outline[position:stop]
        start = stop - len(line.lstrip(_SPACE))
        return start, max(start, position + len(line.rstrip(_SPACE))), following

    def _read_line(self, position: int) -> int:
        start, end, following = self._line(position)
        line = self._outline[start:end]
        indent = len(self._outline[position:start].replace(REMOVED, "").expandtabs(4))
        is_a_new_table = start >= self._tables_read_to and _HTML_TABLE.match(line)
        if is_a_new_table and (after_table := self._read_html_table(start, indent)):
            return after_table
        if "|" in line and (after_table := self._read_pipe_table(position, indent)):
            return after_table
        words = plain(self._masked.shown[start:end])
        if self._underlines_a_heading(line, position):
            self._blocks[-1].kind, self._blocks[-1].level = "heading", 1 if "=" in line else 2
            self._open = None
        elif not words or _RULE.fullmatch(line):
            self._open, self._follows_a_gap = None, True
        elif heading := _HEADING.match(line):
            end = (
                start + len(line.rstrip("#")) if line.endswith(" #") or " ##" in line[-7:] else end
            )
            level = len(heading[1]) if heading[1] else int(heading[2])
            self._add(Block(kind="heading", start=start + heading.end(), end=end, level=level))
        elif (item := _ITEM.match(line)) and not self._is_a_wrapped_figure(item, line):
            # Markdown spells a number that it has no list for as "- (a)" or "- 2.1".
            item = (item["bullet"] and _ITEM.match(line, item.end())) or item
            mark = item["number"] or item["bullet"] or "-"
            self._add(
                Block(kind="item", start=start + item.end(), end=end, indent=indent, mark=mark)
            )
        elif self._open and position > self._body_start and self._continues(line, words):
            self._open.end = end
        else:
            self._add(Block(kind="paragraph", start=start, end=end, indent=indent))
        self._last_line = (position, end)
        self._width = max(self._width, end - position)
        return following

    def _add(self, block: Block) -> None:
        block.follows_a_gap, self._follows_a_gap = self._follows_a_gap, block.kind == "heading"
        self._blocks.append(block)
        self._open = block if block.kind in ("paragraph", "item") else None
        self._width = 0

    def _underlines_a_heading(self, line: str, position: int) -> bool:
        block = self._open
        return bool(
            block
            and block.kind == "paragraph"
            and position > self._body_start
            and _UNDERLINE.fullmatch(line)
            and block.start >= self._last_line[0]
            and block.end - block.start <= _LONGEST_HEADING
        )

    def _continues(self, line: str, words: str) -> bool:
        """Whether the line break before this line is only a wrap."""
        start, end = self._last_line
        before = plain(self._masked.shown[start:end])
        if line[:3].lower() in ("<p>", "<p "):
            return False
        if _is_unfinished(before) or _ends_inside_a_link(self._outline[start:end]):
            return True
        if before.endswith(":"):
            return words[0].islower() and self._was_full(line)
        is_field = _FIELD.match(words)
        if is_field and (_FIELD.match(before) or ends_a_sentence(before)):
            return False
        if words[0].islower() or line[0] in "[(":
            return True
        if _ALL_BOLD.fullmatch(self._outline[start:end].strip()) or _ALL_BOLD.fullmatch(line):
            return False
        return not is_field and not line.startswith(CODE) and self._was_full(line)

    def _was_full(self, line: str) -> bool:
        """Whether this line's first word would not have fitted on the line before."""
        narrow, wide = _NARROW_AND_WIDE_PAGE
        width = min(max(self._width, len(line), narrow), wide)
        start, end = self._last_line
        return end - start + len(line.partition(" ")[0]) >= _FULL_LINE * width

    def _is_a_wrapped_figure(self, item: re.Match[str], line: str) -> bool:
        """As in "within a period of\\n30. After that"."""
        if not (item["number"] and self._open and self._open.kind == "paragraph"):
            return False
        before = plain(self._masked.shown[slice(*self._last_line)])
        is_first = item["number"].strip("(.)") in ("1", "a", "A", "i")
        is_closed = ends_a_sentence(before) or before.endswith(":")
        return not is_first and not is_closed and self._was_full(line)

    def _read_html_table(self, start: int, indent: int) -> int | None:
        rows, end, self._tables_read_to = html_rows(self._masked, start)
        if not rows:
            return None
        if plain(self._masked.shown[start : rows[0].start]):
            self._add(Block(kind="paragraph", start=start, end=rows[0].start, indent=indent))
        self._add_rows(rows, indent)
        return end

    def _read_pipe_table(self, position: int, indent: int) -> int | None:
        """Where the table that starts on this line ends, if one does."""
        start, end, following = self._line(position)
        rule_start, rule_end, after_rule = self._line(following)
        has_header = bool(_TABLE_RULE.fullmatch(self._outline, rule_start, rule_end))
        if not has_header and not self._outline[start] == self._outline[end - 1] == "|":
            return None
        lines, position = [(start, end)], after_rule if has_header else following
        while position < len(self._outline):
            start, end, following = self._line(position)
            if "|" not in self._outline[start:end]:
                break
            if not _TABLE_RULE.fullmatch(self._outline, start, end):
                lines.append((start, end))
            position = following
        self._add_rows(list(pipe_rows(self._masked, lines, has_header=has_header)), indent)
        return position

    def _add_rows(self, rows: list[Row], indent: int) -> None:
        for row in rows:
            self._add(Block(kind="row", start=row.start, end=row.end, indent=indent, row=row))


def _unmarked_heading_level(
    masked: Masked, before: Block | None, block: Block, after: Block
) -> int:
    """The level of a short line that is set as a heading: bold, numbered, in capitals or alone."""
    if block.kind not in ("paragraph", "item") or block.end - block.start > _LONGEST_HEADING:
        return 0
    words = plain(masked.shown[block.start : block.end])
    outline = masked.outline[block.start : block.end].strip(HIDDEN)
    is_bold = bool(_ALL_BOLD.fullmatch(outline))
    is_short = words.count(" ") < _MOST_HEADING_WORDS and "\n" not in outline
    is_introduced = before and plain(masked.shown[before.start : before.end]).endswith(":")
    if (
        not (is_bold or (is_short and ": " not in words and CODE not in outline))
        or not (words[:1].isupper() or words[:1].isdigit())
        or words.endswith((".", "!", ":", ";", "。"))
        or _is_unfinished(words)
        or (is_introduced and not is_bold)
        or block.indent > 1
        or "](" in outline
    ):
        return 0
    number = _SECTION_NUMBER.match(f"{block.mark} {words}".lstrip())
    if block.kind == "item":
        is_in_a_list = before and before.kind == "item" and before.mark[0].isdigit()
        is_in_a_list = is_in_a_list and before and before.mark.count(".") == block.mark.count(".")
        is_subdivided = (
            number and after.mark.startswith(f"{number[0]}.") and after.mark != block.mark
        )
        has_a_body = after.kind != "heading" and not after.mark[:1].isdigit() and not after.indent
        if not number or not (is_subdivided or (has_a_body and not is_in_a_list)):
            return 0
    if number and (is_bold or block.kind == "item"):
        return _NUMBERED_LEVEL + number[0].count(".")
    if is_bold:
        return _BOLD_LEVEL
    if not block.follows_a_gap or after.kind == "heading" or not words[0].isupper():
        return 0
    return _CAPITALS_LEVEL if words.isupper() else PLAIN_LEVEL
