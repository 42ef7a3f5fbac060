"""Finds a table's header, which may sit below a title and take several rows."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice, zip_longest
from typing import NamedTuple

from sentinel.errors import InvalidInputError
from sentinel.imports.cells import number_in
from sentinel.imports.column_names import is_known_name
from sentinel.imports.tables import NumberedRow, Table, count_filled
from sentinel.text.dates import is_date
from sentinel.text.severity import level_of_word

_ROWS_SEARCHED = 100
_LONGEST_HEADING = 200
_LONGEST_SUBHEADING = 60
_MOST_ROWS = 3


class Header(NamedTuple):
    """The numbers of its first and last rows, which are 0 if there is none, and its names."""

    first: int
    last: int
    names: list[str]


def find_header(table: Table, header_row: int | None = None) -> Header:
    if table.headings is not None:
        return Header(0, 0, table.headings)
    top = list(islice(table.rows(after=max((header_row or 0) - _MOST_ROWS, 0)), _ROWS_SEARCHED))
    rows = dict(top)
    if header_row and header_row not in rows:
        raise InvalidInputError(f"{table.where(header_row)}: Empty, so it can't be the header.")
    if not (first := header_row or _likeliest_row(top)):
        return Header(0, 0, [""] * max(map(len, rows.values()), default=0))

    last, names = first, rows[first]
    while last - first + 1 < _MOST_ROWS and _divides(rows[last], rows.get(last + 1, [])):
        names = _stacked(names, rows[last + 1], table.merged_across.get(last, ()))
        last += 1
    while last - first + 1 < _MOST_ROWS and _groups(rows.get(first - 1, []), rows[first], names):
        first -= 1
        names = _stacked(rows[first], names, table.merged_across.get(first, ()))
    return Header(first, last, names)


def known_names(cells: list[str]) -> int:
    return sum(map(is_known_name, {cell for cell in cells if 0 < len(cell) <= _LONGEST_HEADING}))


def _likeliest_row(top: list[NumberedRow]) -> int:
    widest = max((count_filled(cells) for _, cells in top), default=0)
    best = best_known = 0
    for number, cells in top:
        known = known_names(cells)
        is_wide = count_filled(cells) * 2 > widest or known >= 3 or known == len(cells)
        if is_wide and _could_be_header(cells, known):
            # A line of group names or export details may come first, but a row of data won't
            # name more columns than the header does.
            if not best or known > max(best_known, 1):
                best, best_known = number, known
        elif is_wide and (best_known > 1 or count_filled(cells) == widest > 2):
            break
    return best


def _could_be_header(cells: list[str], known: int) -> bool:
    values = sum(
        len(cell) > _LONGEST_HEADING or number_in(cell) is not None or is_date(cell)
        for cell in cells
    )
    return not values or (known >= 2 and known * 2 > values)


def _divides(upper: list[str], lower: list[str]) -> bool:
    """Whether the row under a header names the columns of its groups, and is no record."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    own = [below for above, below in pairs if below and below != above]
    first_above, first_below = next(pair for pair in pairs if any(pair))
    return (
        len(own) > 1
        and bool(first_above)
        and first_below in ("", first_above)
        and any(below and not above for above, below in pairs)
        and _could_be_header(own, 0)
        and not any(len(cell) > _LONGEST_SUBHEADING for cell in own)
        and not any(level_of_word(cell) for cell in own if len(cell) > 1)
    )


def _groups(upper: list[str], lower: list[str], names: list[str]) -> bool:
    """Whether the row over a header is needed to name its columns, and is no title."""
    if not any(upper[1:]) or not _could_be_header(upper, 0):
        return False
    spans_both_rows = any(
        above and below in ("", above) for above, below in zip(upper, lower, strict=False)
    )
    tells_apart = len(set(_stacked(upper, names)) - {""}) > len(set(names) - {""})
    return _divides(upper, lower) if spans_both_rows else tells_apart


def _stacked(
    upper: list[str], lower: list[str], merges: Iterable[tuple[int, int]] = ()
) -> list[str]:
    """Each column's name after its group's. A group ends with its merged cell, or at the next."""
    ends = {last + 1 for _, last in merges}
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    # Under a row that names every column, the groups are only needed to tell repeats apart.
    is_complete = not any(above and below in ("", above) for above, below in pairs)
    counts = Counter(lower)
    names, group = [], ""
    for at, (above, below) in enumerate(pairs):
        if above or not below or at in ends:
            group = above if below not in ("", above) else ""
        is_grouped = group and (counts[below] > 1 or not is_complete)
        names.append(f"{group} {below}" if is_grouped else below or above)
    return names
