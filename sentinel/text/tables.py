"""Reads pipe tables and HTML tables into rows whose cells know their headers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sentinel.text.markup import Masked, plain

_BAR = re.compile(r"\|")
_TAG = re.compile(r"<(/?)(table|tr|td|th)(\s[^<>]*+)?>", re.IGNORECASE)
_SPAN = re.compile(r"(col|row)span\s*=\s*[\"']?(\d{1,4})", re.IGNORECASE)
_BOLD = re.compile(r"\s*(?:<p>\s*)?(?:<(?:b|strong)>|\*\*)", re.IGNORECASE)
# These keep the rows' text in proportion to the table's.
_LONGEST_HEADER = 100
_MOST_COLUMNS = 64


class Cell(NamedTuple):
    start: int
    end: int
    header: str = ""


class Row(NamedTuple):
    start: int
    end: int
    cells: list[Cell]
    is_header: bool


class _HtmlCell(NamedTuple):
    start: int
    end: int
    is_header: bool
    columns: int
    rows: int


def pipe_rows(masked: Masked, lines: list[tuple[int, int]], *, has_header: bool) -> Iterator[Row]:
    """A row for each line. The rule under the header is not among the lines."""
    headers: list[str] = []
    for place, (start, end) in enumerate(lines):
        bars = [bar.start() for bar in _BAR.finditer(masked.outline, start, end)]
        edges = [start - 1] * (start not in bars[:1]) + bars + [end] * (end - 1 not in bars[-1:])
        cells = [
            Cell(edges[at] + 1, edges[at + 1], headers[at] if at < len(headers) else "")
            for at in range(len(edges) - 1)
        ]
        is_header = has_header and place == 0
        if is_header:
            headers = [_header(masked, cell.start, cell.end) for cell in cells]
        yield Row(start, end, cells, is_header)


def html_rows(masked: Masked, start: int) -> tuple[list[Row], int, int]:
    """The rows of the table that opens at `start`, where they end, and how far it was read."""
    table, end, read_to = _html_cells(masked.outline, start)
    rows: list[Row] = []
    headers: dict[int, str] = {}
    above: dict[int, tuple[_HtmlCell, int]] = {}
    for place, cells in enumerate(table):
        by_column = {column: cell for column, (cell, last) in above.items() if last >= place}
        column = 0
        for cell in cells:
            while column in by_column:
                column += 1
            for covered in range(
                column, max(min(column + cell.columns, _MOST_COLUMNS), column + 1)
            ):
                by_column[covered] = cell
                if cell.rows > 1 and covered < _MOST_COLUMNS:
                    above[covered] = cell, place + cell.rows - 1
        # Two unmarked columns are more often names and values than a header and its rows.
        is_header = (not rows or rows[-1].is_header) and (
            all(cell.is_header for cell in cells) or (not rows and len(cells) > 2)
        )
        named: dict[_HtmlCell, Cell] = {}
        for column, cell in sorted(by_column.items()):
            if is_header and cell.start >= cells[0].start:
                header = f"{headers.get(column, '')} {_header(masked, cell.start, cell.end)}"
                headers[column] = header.strip()[:_LONGEST_HEADER]
            # A cell that reaches down from an earlier row is repeated, so only its opening is.
            last = cell.end if cell.start >= cells[0].start else cell.start + 2 * _LONGEST_HEADER
            header = "" if is_header else headers.get(column, "")
            named.setdefault(cell, Cell(cell.start, min(cell.end, last), header))
        rows.append(Row(cells[0].start, cells[-1].end, list(named.values()), is_header))
    return rows, end, read_to


def _html_cells(outline: str, start: int) -> tuple[list[list[_HtmlCell]], int, int]:
    """Closing tags are optional. A table inside a cell is read as that cell's text."""
    rows: list[list[_HtmlCell]] = [[]]
    opened: re.Match[str] | None = None
    depth, end = 0, start
    for tag in _TAG.finditer(outline, start):
        is_closing, name = bool(tag[1]), tag[2].lower()
        if name == "table":
            depth += -1 if is_closing else 1
        if depth > 1 or (name == "table" and depth):
            continue
        if opened:
            rows[-1].append(_html_cell(outline, opened, tag.start()))
        opened = tag if name in ("td", "th") and not is_closing else None
        end = tag.start() if opened else tag.end()
        if name == "tr":
            rows.append([])
        if not depth:
            break
    return [row for row in rows if row], end, len(outline) if depth else end


def _html_cell(outline: str, tag: re.Match[str], end: int) -> _HtmlCell:
    spans = {kind.lower(): int(size) for kind, size in _SPAN.findall(tag[3] or "")}
    is_header = tag[2].lower() == "th" or bool(_BOLD.match(outline, tag.end(), end))
    is_empty = not outline[tag.end() : end].strip()
    return _HtmlCell(
        tag.end(), end, is_header or is_empty, spans.get("col", 1), spans.get("row", 1)
    )


def _header(masked: Masked, start: int, end: int) -> str:
    return plain(masked.shown[start:end]).rstrip(":")[:_LONGEST_HEADER]
