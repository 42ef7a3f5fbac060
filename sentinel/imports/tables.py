"""Rows from any kind of file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from sentinel.errors import InvalidInputError
from sentinel.imports.cells import clean_cell
from sentinel.imports.files import InputFile
from sentinel.imports.options import Role
from sentinel.imports.source import Skipped
from sentinel.schemas.fields import Category

MAX_COLUMNS = 5_000

NumberedRow = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    """A file's rows. `read` starts from the top; `unit` is what a row's number counts."""

    file: InputFile
    format: str
    unit: str
    read: Callable[[], Iterator[NumberedRow]]
    sheet: str | None = None
    encoding: str | None = None
    headings: list[str] | None = None
    left_out: Callable[[], Iterator[Skipped]] = field(default=lambda: iter(()))
    notes: list[str] = field(default_factory=list)
    # By row, the first and last column of each cell that is merged across several.
    merged_across: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    # What the format itself settles, where it does.
    roles: dict[Role, str] = field(default_factory=dict)
    category: Category | None = None
    source: str | None = None

    @property
    def name(self) -> str:
        return f"{self.file.name}, sheet {self.sheet}" if self.sheet else self.file.name

    def where(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"

    def rows(self, after: int = 0, *, with_blanks: bool = False) -> Iterator[NumberedRow]:
        """The rows that hold anything, cleaned. `with_blanks` gives the others too, as no cells."""
        for number, raw in self.read():
            if len(raw) > MAX_COLUMNS:
                raise InvalidInputError(f"{self.where(number)}: More than {MAX_COLUMNS:,} columns.")
            if number > after:
                if any(cells := [cell and clean_cell(cell) for cell in raw]):
                    yield number, cells
                elif with_blanks:
                    yield number, []


def count_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")
