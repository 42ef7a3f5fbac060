"""Tells a table's records from what stands among and around them: totals, legends and footnotes."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice, pairwise

from sentinel.imports.cells import LETTER, TICKET_KEY, number_in
from sentinel.imports.headers import Header
from sentinel.imports.tables import Table, count_filled
from sentinel.text.dates import is_date
from sentinel.text.severity import level_of_word

_TOTAL = re.compile(r"(?:grand |sub-?)?totals?:?|sum|summe|gesamt", re.IGNORECASE)
_UNIT = re.compile(r"\(.{0,30}\)|\[.{0,30}\]")
_LEGEND = re.compile(r"(?:\w+ ){0,2}(?:legend|(?:foot)?notes?|scale|scoring)\W*|key\W*", re.I)
_FOOTNOTE = re.compile(r"[*†‡¹²³]|\(\d\) |(?:notes?|sources?|key|legend|n\.?b\.?) ?:", re.I)
_NOT_A_RECORD = "A legend, note or heading, not a record"
_SAMPLE_ROWS = 200
_LONGEST_ASIDE = 100

CellTest = Callable[[str], object]
# A row's number, its cells, and why it is no record, if it isn't.
SortedRow = tuple[int, list[str], str | None]


def _is_a_rating(cell: str) -> bool:
    return number_in(cell) is not None or bool(level_of_word(cell))


_KINDS: tuple[CellTest, ...] = (TICKET_KEY.fullmatch, is_date, _is_a_rating)


class TableBody:
    """The rows under a header. One is set aside only if it is unlike the rest and follows them."""

    def __init__(self, table: Table, header: Header) -> None:
        self._table, self._header = table, header
        sample = list(islice(table.rows(after=header.last, with_blanks=True), _SAMPLE_ROWS))
        rows = [cells for _, cells in sample if cells]
        # Where a legend beside the table begins, if there is one.
        self.legend_column = _legend_column([header.names, *rows]) if header.last else None
        self.headings = header.names[: self.legend_column]
        self._sample = [cells[: self.legend_column] for cells in rows]
        counts = sorted(map(count_filled, self._sample))
        self._usual_count = counts[len(counts) * 3 // 4] if counts else 0
        # Some exports put an empty line after every row.
        gaps = sum(bool(cells) and not after for (_, cells), (_, after) in pairwise(sample))
        self._gaps_count = gaps < 3 or gaps * 2 < len(rows)

    def rows(self) -> Iterator[SortedRow]:
        doubted: list[SortedRow] = []
        is_apart = in_a_legend = False
        last_record: list[str] = []
        for number, cells in self._table.rows(after=self._header.last, with_blanks=True):
            if not any(cells := cells[: self.legend_column]):
                is_apart = is_apart or (self._gaps_count and bool(last_record))
                continue
            reason = self._why_not_data(cells)
            if self._opens_a_legend(cells):
                is_apart = in_a_legend = True
            elif not reason and self._is_a_record(cells, last_record, is_apart, in_a_legend):
                yield from self._settled(doubted, at_the_end=False, is_apart=is_apart)
                yield number, cells, None
                doubted, is_apart, in_a_legend, last_record = [], False, False, cells
                continue
            doubted.append((number, cells, reason or (_aside(cells) if in_a_legend else None)))
            if len(doubted) > _LONGEST_ASIDE:
                yield from self._settled(doubted, at_the_end=False, is_apart=is_apart)
                doubted, in_a_legend = [], False
        yield from self._settled(doubted, at_the_end=True, is_apart=is_apart)

    def _settled(
        self, doubted: list[SortedRow], *, at_the_end: bool, is_apart: bool
    ) -> Iterator[SortedRow]:
        """A doubtful row between records is one too, unless it is a lone heading."""
        for number, cells, reason in doubted:
            if not reason:
                is_misfit = bool(self._fit(cells)[1])
                is_lone = count_filled(cells) == 1
                if (is_apart or is_misfit) if at_the_end else (is_lone and is_misfit):
                    reason = _aside(cells)
            yield number, cells, reason

    def _why_not_data(self, cells: list[str]) -> str | None:
        width = len(self.headings)
        if any(cells[width:]):
            return (
                f"Has {len(cells)} cells where the header has {width}. "
                "Put quotes round a cell that holds the separator."
            )
        first = next(filter(None, cells))
        if cells == self.headings:
            return "Repeats the header"
        if _TOTAL.fullmatch(first) and sum(bool(LETTER.search(cell)) for cell in cells) == 1:
            return "A row of totals"
        if len(cells) == 1 and width > 2:
            return f"A line of text, not a row of the table: {first[:80]!r}"
        if _UNIT.fullmatch(first) and all(_UNIT.fullmatch(cell) for cell in cells if cell):
            return "A row of units or hints"
        if self._is_sparse(cells) and count_filled(cells) == 1 and _FOOTNOTE.match(first):
            return _aside(cells)
        return None

    def _is_sparse(self, cells: list[str]) -> bool:
        # An object in JSON has only the fields that it needs.
        return self._table.headings is None and count_filled(cells) * 2 <= self._usual_count

    def _opens_a_legend(self, cells: list[str]) -> bool:
        return self._is_sparse(cells) and bool(_LEGEND.fullmatch(next(filter(None, cells))))

    def _is_a_record(
        self, cells: list[str], last_record: list[str], is_apart: bool, in_a_legend: bool
    ) -> bool:
        if self._table.headings is not None or not (is_apart or self._is_sparse(cells)):
            return True
        fitting, misfits = self._fit(cells)
        numbers = [number_in(next(filter(None, row), "")) for row in (last_record, cells)]
        is_next_number = numbers[0] is not None and numbers[1] == numbers[0] + 1
        if is_next_number or any(kind is not _is_a_rating for kind in fitting):
            return True
        is_full = (
            count_filled(cells) >= self._usual_count if in_a_legend else not self._is_sparse(cells)
        )
        return is_full and len(fitting) >= misfits

    def _fit(self, cells: list[str]) -> tuple[list[CellTest], int]:
        """The kind of each cell that is of its column's kind, and how many others there are."""
        typed = [
            (kind, cell) for kind, cell in zip(self._kinds, cells, strict=False) if kind and cell
        ]
        fitting = [kind for kind, cell in typed if kind(cell)]
        return fitting, len(typed) - len(fitting)

    @cached_property
    def _kinds(self) -> list[CellTest | None]:
        """For each column, what nearly all its cells are: keys, dates or ratings."""
        full = [cells for cells in self._sample if count_filled(cells) * 4 >= self._usual_count * 3]
        kinds: list[CellTest | None] = []
        for at in range(len(self.headings)):
            cells = [row[at] for row in full if at < len(row) and row[at]]
            fit = (k for k in _KINDS if sum(bool(k(cell)) for cell in cells) > 0.8 * len(cells))
            kinds.append(next(fit, None))
        return kinds


def _aside(cells: list[str]) -> str:
    return f"{_NOT_A_RECORD}: {', '.join(filter(None, cells))[:80]!r}"


def _legend_column(rows: list[list[str]]) -> int | None:
    """An empty column, to the right of which the first words are those of a legend."""
    for at in range(2, len(rows[0])):
        if not any(cell for row in rows for cell in row[at : at + 1]) and any(rows[0][:at]):
            first = next((cell for row in rows for cell in row[at:] if cell), "")
            if _LEGEND.fullmatch(first) and "note" not in first.lower():
                return at
    return None
