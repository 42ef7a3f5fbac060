"""Joins the parts of a table that runs over several pages."""

from sentinel.imports.formats.pdf.shapes import PlacedCell, PlacedTable, runs_on


def extend_table(table: PlacedTable, rest: PlacedTable) -> bool:
    """Add the rows on a new page to the table that the last page ended with, if they fit it."""
    columns = max(table.rows, key=len)
    places = [[_column_of(cell, columns) for cell in row] for row in rest.rows]
    if any(None in row or len(set(row)) < len(row) for row in places) or (
        max(map(len, places)) * 2 <= len(columns)
    ):
        return False
    if max(map(len, places)) < len(columns) and all(c.columns == 1 for r in rest.rows for c in r):
        # Without rules, a column that is empty on this page can't be seen.
        for row, own in zip(rest.rows, places, strict=True):
            by_place = dict(zip(own, row, strict=True))
            row[:] = [
                by_place.get(at) or PlacedCell([], cell.box) for at, cell in enumerate(columns)
            ]

    def texts(row: list[PlacedCell]) -> list[str]:
        return [" ".join(line.text for line in cell.lines) for cell in row]

    rows = rest.rows
    repeated = next(
        (
            at
            for at, row in enumerate(rows[: len(table.rows)])
            if texts(row) != texts(table.rows[at])
        ),
        0,
    )
    if not repeated and _is_bold(rows[0]) and _is_bold(table.rows[0]):
        return False
    rows = rows[repeated:]
    last = table.rows[-1]
    if len(rows[0]) == len(last) and all(cell.rows == 1 for cell in rows[0]):
        pairs = list(zip(texts(last), texts(rows[0]), strict=True))
        if any(runs_on(*pair) for pair in pairs) and (not pairs[0][1] or runs_on(*pairs[0])):
            for cell, more in zip(last, rows.pop(0), strict=True):
                cell.lines += more.lines
    table.rows += rows
    return True


def _column_of(cell: PlacedCell, columns: list[PlacedCell]) -> int | None:
    for at, column in enumerate(columns):
        if min(
            abs(cell.box.left - column.box.left), abs(cell.box.right - column.box.right)
        ) < 4 or (abs(cell.box.left + cell.box.right - column.box.left - column.box.right) < 8):
            return at
    return None


def _is_bold(row: list[PlacedCell]) -> bool:
    lines = [line for cell in row for line in cell.lines]
    return len(lines) > 1 and all(line.is_bold for line in lines)
