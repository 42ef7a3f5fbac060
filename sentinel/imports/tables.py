"""Rows from any kind of file, and where their header is."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from sentinel.errors import InvalidInputError
from sentinel.imports.cells import LETTER, clean_cell, number_in
from sentinel.imports.column_names import is_known_name
from sentinel.imports.files import InputFile
from sentinel.imports.options import Role
from sentinel.imports.source import Skipped
from sentinel.schemas.fields import Category
from sentinel.text.dates import is_date

MAX_COLUMNS = 5_000
_ROWS_SEARCHED = 100
_LONGEST_HEADING = 200
_TOTAL = re.compile(r"(?:grand |sub-?)?totals?:?|sum|summe|gesamt", re.IGNORECASE)
_UNIT = re.compile(r"\(.{0,30}\)|\[.{0,30}\]")

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    """`read` starts again from the top each time. `unit` is what a row's number counts."""

    file: InputFile
    format: str
    unit: str
    read: Callable[[], Iterator[Row]]
    sheet: str | None = None
    encoding: str | None = None
    headings: list[str] | None = None
    left_out: Callable[[], Iterator[Skipped]] = field(default=lambda: iter(()))
    # What the format itself settles, where it does.
    roles: dict[Role, str] = field(default_factory=dict)
    category: Category | None = None
    source: str | None = None

    @property
    def name(self) -> str:
        return f"{self.file.name}, sheet {self.sheet}" if self.sheet else self.file.name

    def where(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"

    def rows(self, after: int = 0) -> Iterator[Row]:
        """The rows that hold anything, cleaned."""
        for number, raw in self.read():
            if len(raw) > MAX_COLUMNS:
                raise InvalidInputError(f"{self.where(number)}: More than {MAX_COLUMNS:,} columns.")
            if number > after and any(cells := [cell and clean_cell(cell) for cell in raw]):
                yield number, cells


def find_header(table: Table, header_row: int | None = None) -> Row:
    """The header's number and cells. A table without one gets number 0 and blank names."""
    if table.headings is not None:
        return 0, table.headings
    if header_row:
        first = next(table.rows(after=header_row - 1), None)
        if not first or first[0] != header_row:
            raise InvalidInputError(f"{table.where(header_row)}: Empty, so it can't be the header.")
        return first

    top = list(islice(table.rows(), _ROWS_SEARCHED))
    widest = max((_filled(cells) for _, cells in top), default=0)
    best: Row | None = None
    best_known = 0
    for number, cells in top:
        known = known_names(cells)
        is_wide = _filled(cells) * 2 > widest or known >= 3 or known == len(cells)
        if is_wide and _could_be_header(cells, known):
            # A line of group names or export details may come first, but a row of data won't
            # name more columns than the header does.
            if not best or known > max(best_known, 1):
                best, best_known = (number, cells), known
        elif is_wide and (best_known > 1 or _filled(cells) == widest > 2):
            break
    return best or (0, [""] * max((len(cells) for _, cells in top), default=0))


def why_not_data(cells: list[str], headings: list[str]) -> str | None:
    width = len(headings)
    if any(cells[width:]):
        return (
            f"Has {len(cells)} cells where the header has {width}. "
            "Put quotes round a cell that holds the separator."
        )
    first = next(filter(None, cells))
    if cells == headings:
        return "Repeats the header"
    if _TOTAL.fullmatch(first) and sum(bool(LETTER.search(cell)) for cell in cells) == 1:
        return "A row of totals"
    if len(cells) == 1 and width > 2:
        return f"A line of text, not a row of the table: {first[:80]!r}"
    if _UNIT.fullmatch(first) and all(_UNIT.fullmatch(cell) for cell in cells if cell):
        return "A row of units or hints"
    return None


def known_names(cells: list[str]) -> int:
    return sum(map(is_known_name, {cell for cell in cells if 0 < len(cell) <= _LONGEST_HEADING}))


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _could_be_header(cells: list[str], known: int) -> bool:
    values = sum(
        len(cell) > _LONGEST_HEADING or number_in(cell) is not None or is_date(cell)
        for cell in cells
    )
    return not values or (known >= 2 and known * 2 > values)
