"""Writes a table as Markdown, with every value under its header."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from sentinel.imports.field_names import is_field_name
from sentinel.imports.formats.blocks import (
    BULLET,
    ContentBlock,
    Grid,
    GridCell,
    as_text,
    paragraphs_in,
    refuse_long_text,
)

_LONGEST_LABEL = 60
_MOST_HEADER_ROWS = 3


def unboxed(blocks: Iterable[ContentBlock]) -> Iterator[ContentBlock]:
    """Open each table that only frames or arranges its contents."""
    for block in blocks:
        if isinstance(block, Grid) and _is_layout(block):
            yield from unboxed(b for row in block.rows for cell in row for b in cell.blocks)
        else:
            yield block


def _is_layout(grid: Grid) -> bool:
    if all(len(row) <= 1 and not any(cell.rows > 1 for cell in row) for row in grid.rows):
        return True
    return len(grid.rows) == 1 and any(
        len(cell.blocks) > 1 or any(isinstance(block, Grid) for block in cell.blocks)
        for cell in grid.rows[0]
    )


def area_of(grid: Grid) -> int:
    """At least how many places a table has, once its merged cells are spread out."""
    covered = sum(c.columns * min(c.rows, len(grid.rows)) for row in grid.rows for c in row)
    widest = max(sum(cell.columns for cell in row) for row in grid.rows)
    return max(covered, widest * len(grid.rows))


def table_pieces(grid: Grid) -> Iterator[str]:
    """Pipe tables, and lines for a form or caption. A merged cell stands in each of its places."""
    texts = {id(cell): _cell_text(cell) for row in grid.rows for cell in row}
    rows = [row for row in _laid_out(grid, texts) if any(texts.get(id(cell)) for cell in row)]

    def words(row: list[GridCell]) -> list[str]:
        return [texts.get(id(cell), "") for cell in row]

    def is_one_cell(row: list[GridCell]) -> bool:
        return len(row) > 1 and all(cell is row[0] for cell in row)

    while rows and is_one_cell(rows[0]):
        yield words(rows.pop(0))[0]
    if not rows:
        return
    if all(words(row)[0].endswith(":") or is_one_cell(row) for row in rows):
        yield from (" ".join(filter(None, words(_distinct(row)))) for row in rows)
        return
    if _is_a_form([row for row in rows if not is_one_cell(row)], texts):
        for row in rows:
            yield from _labelled(words(_distinct(row)))
        return

    _spread_groups(rows)
    depth = _header_depth(rows)
    header = [
        " ".join(dict.fromkeys(filter(None, words([row[at] for row in rows[:depth]]))))
        for at in range(len(rows[0]))
    ]
    opening = [_pipe_row(header), _pipe_row(["---"] * len(header))]
    repeats = [words(row) for row in rows[:depth]]
    lines: list[str] = []
    repeated = 0
    for row in rows[depth:]:
        if is_one_cell(row):
            # A row across the whole table is a note, or heads the rows below it.
            if lines:
                yield "\n".join([*opening, *lines])
                repeated += len(opening[0])
                refuse_long_text(repeated)
            text, lines = words(row)[0], []
            yield text if text.endswith((".", ":")) or row is rows[-1] else f"{text}:"
        elif words(row) not in repeats:
            lines.append(_pipe_row(words(row)))
    if lines or not is_one_cell(rows[-1]):
        yield "\n".join([*opening, *lines])


def _laid_out(grid: Grid, texts: dict[int, str]) -> list[list[GridCell]]:
    """The cell at each place of the table, with rows of one length."""
    places: list[dict[int, GridCell]] = [{} for _ in grid.rows]
    width = characters = 0
    for number, row in enumerate(grid.rows):
        column = 0
        for cell in row:
            while column in places[number]:
                column += 1
            covered = places[number : number + cell.rows]
            width = max(width, column + cell.columns)
            characters += (
                len(texts[id(cell)]) * len(covered) * (cell.columns if len(row) > 1 else 1)
            )
            refuse_long_text(max(characters, width * len(places)))
            for taken in covered:
                taken.update(dict.fromkeys(range(column, column + cell.columns), cell))
    # Word and PDF often have grid lines at which no cell starts.
    starts = sorted({at for row in places for at in row if row[at] is not row.get(at - 1)})
    return [[row.get(at) or GridCell(blocks=[]) for at in starts] for row in places]


def _cell_text(cell: GridCell) -> str:
    """A cell on one line, with its paragraphs and items kept apart by punctuation."""
    text = ""
    for block in unboxed(cell.blocks):
        if isinstance(block, Grid):
            lines = [", ".join(filter(None, map(_cell_text, row))) for row in block.rows]
        else:
            marker = "" if block.marker == BULLET else block.marker
            lines = (
                [as_text(f"{marker} {block.text}").replace("\n", " ")] if block.text.strip() else []
            )
        for line in filter(None, lines):
            is_closed = text.endswith((".", ":", ";", ",", "!", "?")) or cell.is_header
            text += f"{' ' if is_closed else '; '}{line}" if text else line
    return text


def _distinct(row: list[GridCell]) -> list[GridCell]:
    return list({id(cell): cell for cell in row}.values())


def _stands_out(cell: GridCell) -> bool:
    paragraphs = paragraphs_in(cell.blocks)
    return cell.is_header or (bool(paragraphs) and all(each.is_bold for each in paragraphs))


def _is_a_form(rows: list[list[GridCell]], texts: dict[int, str]) -> bool:
    """Whether labels stand beside their values, as on a cover, and not above them."""
    rows = [_distinct(row) for row in rows]
    if any(len(row) not in (2, 4) for row in rows):
        return False
    labels = [texts.get(id(cell), "") for row in rows for cell in row[::2]]
    first_value = rows[0][1]
    if (
        not labels[0]
        or max(map(len, labels)) > _LONGEST_LABEL
        or first_value.is_header
        or is_field_name(texts.get(id(first_value), ""))
    ):
        return False
    if len(rows[0]) == 2 and _stands_out(rows[0][0]) and not _stands_out(first_value):
        return True
    if len(rows[0]) == 2 and not _could_name_columns(rows[0]):
        return True
    known = [label.endswith(":") or is_field_name(label) for label in labels]
    return sum(known) * 2 > len(known) or (sum(known) >= 2 and not _stands_out(first_value))


def _labelled(cells: list[str]) -> Iterator[str]:
    if len(cells) == 1:
        yield cells[0]
    for label, value in zip(cells[::2], cells[1::2], strict=False):
        if label or value:
            yield f"{label.rstrip(': ')}: {value}".strip() if label else value


def _could_name_columns(row: list[GridCell]) -> bool:
    """Whether a first row may be the header: not if it holds a sentence in plain type."""
    texts = [
        each.text.strip()
        for cell in row
        if not _stands_out(cell)
        for each in paragraphs_in(cell.blocks)
    ]
    return not any(text.endswith(".") and text.count(" ") > 3 for text in texts)


def _spread_groups(rows: list[list[GridCell]]) -> None:
    """Merge a group's name with the empty cells to its right, where the next row divides it."""
    if len(rows) > 2 and not paragraphs_in(rows[1][0].blocks):
        top, under = ([bool(paragraphs_in(cell.blocks)) for cell in row] for row in rows[:2])
        for at in range(2, len(top)):
            if under[at] and under[at - 1] and not top[at]:
                rows[0][at] = rows[0][at - 1]


def _header_depth(rows: list[list[GridCell]]) -> int:
    """How many rows name the columns: the first, and those that divide its merged cells."""
    if len(rows) == 1 or not _could_name_columns(rows[0]):
        return 0
    depth = 1
    while depth < min(len(rows) - 1, _MOST_HEADER_ROWS):
        above, row = rows[depth - 1], rows[depth]
        divides = any(
            above[left] is above[right] and row[left] is not row[right]
            for left, right in pairwise(range(len(row)))
        )
        opens_no_record = row[0] is above[0] or not paragraphs_in(row[0].blocks)
        is_marked = all(_stands_out(cell) for cell in row if paragraphs_in(cell.blocks))
        is_declared = all(cell.is_header for cell in row)
        if not (is_declared or (divides and (opens_no_record or is_marked))):
            break
        depth += 1
    return depth


def _pipe_row(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
