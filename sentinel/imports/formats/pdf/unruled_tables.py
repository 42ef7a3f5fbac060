"""Reads a table that only its alignment shows, keeping each value under its header."""

from itertools import pairwise

from sentinel.imports.formats.pdf.shapes import (
    Box,
    Extent,
    PageItem,
    PlacedCell,
    PlacedTable,
    TextLine,
)

# As shares of the font's size: between rows at most, and between columns at least.
_WIDEST_ROW_GAP = 3.5
_CLEAR_GAP = 1.5


def unruled_table(band: list[PageItem], gutters: list[Extent]) -> tuple[PlacedTable, int] | None:
    """The table that a band opens with, and how many of its lines that takes."""
    tables_at = (at for at, item in enumerate(band) if not isinstance(item, TextLine))
    lines = _own_lines([i for i in band[: next(tables_at, None)] if isinstance(i, TextLine)])
    lines = [_with_spread_groups(lines), *lines[1:]] if len(lines) > 2 else lines
    columns = _columns(lines)
    rows = _rows(lines, columns)
    paired = sum(len({_covered(p, columns)[0] for ln in row for p in ln.parts}) > 1 for row in rows)
    # Justified text leaves chance gaps, one under the other, but never wide ones for long.
    is_clear = any(right - left > _CLEAR_GAP * band[0].size for left, right in gutters)
    if len(columns) < 2 or paired < (2 if is_clear else 3) or _is_numbered_text(rows, columns):
        return None
    box = Box(columns[0][0], lines[0].top, columns[-1][1], lines[-1].baseline)
    return PlacedTable([_cells(row, columns) for row in rows], box), len(lines)


def _own_lines(lines: list[TextLine]) -> list[TextLine]:
    """The lines down to the first heading or paragraph."""
    own = lines[:1]
    for before, line in pairwise(lines):
        is_alone = len(line.parts) == 1 and line.left < own[0].parts[0].right
        if line.baseline - before.baseline > _WIDEST_ROW_GAP * line.size or (
            is_alone and (line.size > before.size + 0.5 or len(_covered(line, _columns(own))) > 1)
        ):
            break
        own.append(line)
    while len(own) > 1 and len(own[-1].parts) == 1 and own[-1].left < own[0].parts[0].right:
        if own[-1].text[0].islower() or own[-1].top < own[-2].baseline:
            break
        own.pop()
    return own


def _with_spread_groups(lines: list[TextLine]) -> TextLine:
    """The first line, with each name that is centred over two columns widened to cover them."""
    first, second = lines[:2]
    if len(first.parts) >= len(second.parts) or second.left <= first.parts[0].right:
        return first
    widened = TextLine(first.words)
    widened.parts = [TextLine(part.words) for part in first.parts]
    for part in widened.parts:
        for one, other in pairwise(second.parts):
            if one.right < (part.left + part.right) / 2 < other.left and part.left > one.left + 3:
                part.left, part.right = one.left, other.right
    return widened


def _columns(lines: list[TextLine]) -> list[Extent]:
    """Where the columns lie. The fullest lines say first, so that a merged cell joins none."""
    columns: list[Extent] = []
    for line in sorted(lines, key=lambda line: -len(line.parts)):
        for part in line.parts:
            covered = _covered(part, columns)
            if not covered:
                columns = sorted([*columns, (part.left, part.right)])
            elif len(covered) == 1:
                left, right = columns[covered[0]]
                columns[covered[0]] = min(left, part.left), max(right, part.right)
    # A header and its values may be aligned differently, and then don't overlap.
    used = [{at for part in line.parts for at in _covered(part, columns)} for line in lines]
    for at in reversed(range(len(columns))):
        if at in used[0] or len(lines[0].parts) < 2:
            continue
        headed = [
            other
            for other in (at - 1, at + 1)
            if other in used[0] and not any(other in each for each in used[1:])
        ]
        if headed:
            first = min(at, headed[0])
            columns[first : first + 2] = [(columns[first][0], columns[first + 1][1])]
            used = [{other - (other > first) for other in each} for each in used]
    return columns


def _covered(part: TextLine, columns: list[Extent]) -> list[int]:
    return [
        at for at, (left, right) in enumerate(columns) if part.left <= right and left <= part.right
    ]


def _rows(lines: list[TextLine], columns: list[Extent]) -> list[list[TextLine]]:
    """Group the lines of cells that wrap."""
    steps = [line.baseline - before.baseline for before, line in pairwise(lines)]
    rows = [lines[:1]]
    for line, step in zip(lines[1:], steps, strict=True):
        above = {at for each in rows[-1] for part in each.parts for at in _covered(part, columns)}
        own = {at for part in line.parts for at in _covered(part, columns)}
        wraps = [part.text[0].islower() for part in line.parts]
        is_tight = step < 1.6 * line.size and step < 0.9 * max(steps)
        is_centred_beside = step < 0.95 * line.size
        carries_on = (
            own <= above
            and (len(rows) > 1 or is_tight)
            and (
                (
                    all(wraps)
                    and step < 1.6 * line.size
                    and (0 not in own or not rows[-1][0].text[0].islower())
                )
                or (is_tight and (0 not in own or own == {0}))
            )
        )
        if is_centred_beside or carries_on:
            rows[-1].append(line)
        else:
            rows.append([line])
    return rows


def _is_numbered_text(rows: list[list[TextLine]], columns: list[Extent]) -> bool:
    """Whether the first column only holds the numbers of the clauses beside it."""
    return len(columns) == 2 and all(
        row[0].marker or row[0].words[0].text.isdigit() or row[0].left >= columns[1][0]
        for row in rows
    )


def _cells(row: list[TextLine], columns: list[Extent]) -> list[PlacedCell]:
    cells = [
        PlacedCell([], Box(left, row[0].top, right, row[-1].baseline)) for left, right in columns
    ]
    for part in (part for line in row for part in line.parts):
        covered = _covered(part, columns)
        cells[covered[0]].lines.append(part)
        cells[covered[0]].columns = max(cells[covered[0]].columns, len(covered))
    kept: list[PlacedCell] = []
    for at, cell in enumerate(cells):
        if at >= sum(each.columns for each in kept):
            kept.append(cell)
        else:
            kept[-1].lines += cell.lines
    return kept
