"""Writes blocks as the Markdown that is stored."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from sentinel.errors import TooLargeError
from sentinel.imports.field_names import is_field_name
from sentinel.imports.formats.blocks import BULLET, Block, Cell, Grid, paragraphs_in
from sentinel.schemas.fields import MAX_MEMORY_CHARACTERS

_MARKDOWN_NUMBER = re.compile(r"\d{1,3}[.)]")
# Text that Markdown would hide, or take for structure.
_MARKUP = re.compile(r"~(?=~)|(?<=~)~|`(?=``)|<(?=!--|/?[a-z][a-z\d]*[\s>/])|^(?=#+ )#", re.I)
_LONGEST_HEADING = 200
_LONGEST_LABEL = 60
_MOST_HEADER_ROWS = 3


def to_markdown(blocks: Iterable[Block]) -> str:
    pieces: list[str] = []
    # The open list items: how far each is indented in the document, and its text in the Markdown.
    items: list[tuple[float, int]] = []
    was_an_item = False
    for block in _unboxed(blocks):
        if isinstance(block, Grid):
            pieces += [f"\n\n{piece}" for piece in _table(block)]
            items, was_an_item = [], False
            continue
        if not (text := _words(block.text)):
            continue
        is_heading = block.level > 0 and _is_heading_length(text)
        while items and (is_heading or items[-1][0] >= block.indent):
            items.pop()
        margin = items[-1][1] if items else 0
        if is_heading:
            number = "" if block.marker == BULLET else block.marker
            pieces.append(f"\n\n{'#' * min(block.level, 6)} {_one_line(f'{number} {text}')}")
        elif block.marker:
            bullet = f"{block.marker} " if _MARKDOWN_NUMBER.fullmatch(block.marker) else "- "
            if bullet == "- " and block.marker != BULLET:
                text = f"{_words(block.marker)} {text}"
            items.append((block.indent, margin + len(bullet)))
            text = text.replace("\n", "\n" + " " * items[-1][1])
            pieces.append(("\n" if was_an_item else "\n\n") + " " * margin + bullet + text)
        else:
            is_a_label = block.is_bold and len(text) <= _LONGEST_HEADING and "\n" not in text
            text = f"**{text}**" if is_a_label else text
            pieces.append("\n" + f"\n{text}".replace("\n", "\n" + " " * margin))
        was_an_item = bool(block.marker) and not is_heading
    return "".join(pieces).strip()


def _is_heading_length(text: str) -> bool:
    """Contracts and policies often set whole numbered clauses in a heading's style."""
    is_a_sentence = text.endswith((".", ";")) and text.count(" ") > 5
    return len(text) <= _LONGEST_HEADING and not is_a_sentence


def _words(text: str) -> str:
    lines = (_MARKUP.sub(r"\\\g<0>", " ".join(line.split())) for line in text.split("\n"))
    return "\n".join(filter(None, lines))


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _unboxed(blocks: Iterable[Block]) -> Iterator[Block]:
    """Open each table that only frames or arranges its contents."""
    for block in blocks:
        if isinstance(block, Grid) and _is_layout(block):
            yield from _unboxed(b for row in block.rows for cell in row for b in cell.blocks)
        else:
            yield block


def _is_layout(grid: Grid) -> bool:
    if all(len(row) <= 1 and not any(cell.rows > 1 for cell in row) for row in grid.rows):
        return True
    return len(grid.rows) == 1 and any(
        len(cell.blocks) > 1 or any(isinstance(block, Grid) for block in cell.blocks)
        for cell in grid.rows[0]
    )


def _table(grid: Grid) -> Iterator[str]:
    """A pipe table in which a merged cell stands under each of its headers, and in each row."""
    texts = {id(cell): _cell_text(cell) for row in grid.rows for cell in row}
    rows = [row for row in _laid_out(grid, texts) if any(texts.get(id(cell)) for cell in row)]

    def words(row: list[Cell]) -> list[str]:
        return [texts.get(id(cell), "") for cell in row]

    def is_one_cell(row: list[Cell]) -> bool:
        return len(row) > 1 and all(cell is row[0] for cell in row)

    while rows and is_one_cell(rows[0]):
        yield words(rows.pop(0))[0]
    if not rows:
        return
    if _is_a_form([row for row in rows if not is_one_cell(row)], texts):
        for row in rows:
            yield from _labelled(words(_distinct(row)))
        return

    depth = _header_depth(rows)
    header = [
        " ".join(dict.fromkeys(filter(None, words([row[at] for row in rows[:depth]]))))
        for at in range(len(rows[0]))
    ]
    opening = [_pipe_row(header), _pipe_row(["---"] * len(header))]
    repeats = [words(row) for row in rows[:depth]]
    lines: list[str] = []
    for row in rows[depth:]:
        if is_one_cell(row):
            # A row across the whole table is a note, or heads the rows below it.
            yield from ["\n".join([*opening, *lines])] if lines else []
            text, lines = words(row)[0], []
            yield text if text.endswith((".", ":")) or row is rows[-1] else f"{text}:"
        elif words(row) not in repeats:
            lines.append(_pipe_row(words(row)))
    if lines or not is_one_cell(rows[-1]):
        yield "\n".join([*opening, *lines])


def _laid_out(grid: Grid, texts: dict[int, str]) -> list[list[Cell]]:
    """The cell at each place of the table, with rows of one length."""
    places: list[dict[int, Cell]] = [{} for _ in grid.rows]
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
            if max(characters, width * len(places)) > MAX_MEMORY_CHARACTERS:
                raise TooLargeError("One of its tables is too large for a memory. Split it.")
            for taken in covered:
                taken.update(dict.fromkeys(range(column, column + cell.columns), cell))
    # Word and PDF often have grid lines at which no cell starts.
    starts = sorted({at for row in places for at in row if row[at] is not row.get(at - 1)})
    return [[row.get(at) or Cell(blocks=[]) for at in starts] for row in places]


def _cell_text(cell: Cell) -> str:
    """A cell on one line, with its paragraphs and items kept apart by punctuation."""
    text = ""
    for block in _unboxed(cell.blocks):
        if isinstance(block, Grid):
            lines = [", ".join(filter(None, map(_cell_text, row))) for row in block.rows]
        else:
            marker = "" if block.marker == BULLET else block.marker
            lines = [_one_line(_words(f"{marker} {block.text}"))] if block.text.strip() else []
        for line in filter(None, lines):
            is_closed = text.endswith((".", ":", ";", ",", "!", "?")) or cell.is_header
            text += f"{' ' if is_closed else '; '}{line}" if text else line
    return text


def _distinct(row: list[Cell]) -> list[Cell]:
    return list({id(cell): cell for cell in row}.values())


def _stands_out(cell: Cell) -> bool:
    paragraphs = paragraphs_in(cell.blocks)
    return cell.is_header or (bool(paragraphs) and all(each.is_bold for each in paragraphs))


def _is_a_form(rows: list[list[Cell]], texts: dict[int, str]) -> bool:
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
    known = [label.endswith(":") or is_field_name(label) for label in labels]
    return sum(known) * 2 > len(known) or (sum(known) >= 2 and not _stands_out(first_value))


def _labelled(cells: list[str]) -> Iterator[str]:
    if len(cells) == 1:
        yield cells[0]
    for label, value in zip(cells[::2], cells[1::2], strict=False):
        if label or value:
            yield f"{label.rstrip(': ')}: {value}".strip() if label else value


def _header_depth(rows: list[list[Cell]]) -> int:
    """How many rows name the columns: the first, and those that divide its merged cells."""
    if len(rows) == 1:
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
