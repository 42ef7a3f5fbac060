"""Reads AsciiDoc's headings, lists and tables. Its inline marks are kept as they are written."""

import re

from sentinel.imports.formats.blocks import BULLET, ContentBlock, Grid, GridCell, Paragraph, numeral

_UNSEEN = re.compile(
    r"^////+\n(?s:.*?)(?:^////+$|\Z)|^//(?!/).*\n?|\[\.?line-through\](#{1,2})[^#]*+\1 ?", re.M
)
_TABLE = re.compile(r"^\|===+\n((?s:.*?))(?:^\|===+$|\Z)", re.MULTILINE)
_CELL = re.compile(r"(?:(?<!\S)(?:(\d{1,2})?(?:\.(\d{1,2}))?\+)?[<^>]?[adehlms]?)?(?<!\\)\|")
_OPENING = re.compile(r"(={1,6}|\.{1,5}|\*{1,5}|-) +(?=\S)")
_ATTRIBUTE = re.compile(r":([\w-]+): +(.+)")
# A block's fence, its options, or the plus that joins it to a list item.
_NOT_TEXT = re.compile(r"\[.*\]|([-=*_.])\1{3,}|\+|:[\w!-]+:|")
_NUMERALS = "1aiAI"


def asciidoc_blocks(text: str) -> tuple[list[ContentBlock], bool]:
    """A document's blocks, and whether it had comments or struck text."""
    text, unseen = _UNSEEN.subn("", text)
    blocks: list[ContentBlock] = []
    for at, piece in enumerate(_TABLE.split(text)):
        blocks += [_grid(piece)] if at % 2 else _paragraphs(piece)
    return blocks, unseen > 0


def _paragraphs(text: str) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    counts: dict[int, int] = {}
    # The marks of the open lists, outermost first.
    marks: list[str] = []
    lines: list[list[str]] = []
    is_open = False
    for line in map(str.strip, text.split("\n")):
        opening = _OPENING.match(line)
        if _NOT_TEXT.fullmatch(line):
            is_open = False
            continue
        if is_open and not opening:
            lines[-1].append(line)
            continue
        mark, paragraph = opening[1] if opening else "", Paragraph(text="")
        if not mark or mark[0] == "=":
            paragraph.level, marks, counts = len(mark), [], {}
        else:
            marks = marks[: marks.index(mark) + 1] if mark in marks else [*marks, mark]
            counts = {depth: count for depth, count in counts.items() if depth <= len(marks)}
            count = counts[len(marks)] = counts.get(len(marks), 0) + 1
            number = f"{numeral(count, _NUMERALS[len(mark) - 1])}."
            paragraph.marker, paragraph.indent = number if mark[0] == "." else BULLET, len(marks)
        attribute = _ATTRIBUTE.fullmatch(line)
        is_open = not (paragraph.level or attribute)
        paragraphs.append(paragraph)
        lines.append([line[1:] if attribute else line[opening.end() if opening else 0 :]])
    for paragraph, own in zip(paragraphs, lines, strict=True):
        paragraph.text = " ".join(own)
    return paragraphs


def _grid(text: str) -> Grid:
    """The first line, or else the first group of lines, shows how many cells make a row."""
    pieces = _CELL.split(text)[1:]
    cells = [
        GridCell(blocks=[Paragraph(text=words)], columns=int(columns or 1), rows=int(rows or 1))
        for columns, rows, words in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True)
    ]
    in_first = [len(_CELL.findall(text.strip().partition(end)[0])) for end in ("\n", "\n\n")]
    width = sum(cell.columns for cell in cells[: in_first[0] if in_first[0] > 1 else in_first[1]])
    rows: list[list[GridCell]] = []
    # How many places of each row are filled, by its own cells and by those merged from above.
    filled: dict[int, int] = {}
    for cell in cells:
        while not rows or filled.get(len(rows), 0) >= max(width, 1):
            rows.append([])
        rows[-1].append(cell)
        for number in range(len(rows), len(rows) + cell.rows):
            filled[number] = filled.get(number, 0) + cell.columns
    return Grid(rows)
