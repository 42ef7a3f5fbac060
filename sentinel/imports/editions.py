"""Which of two editions of a document, or of a table's file, is the later."""

import re
from datetime import UTC, datetime
from pathlib import PurePath
from typing import NamedTuple

from sentinel.imports.ids import VERSION_MARK, YEAR
from sentinel.imports.origins import StoredRecord

_YEAR = re.compile(rf"(?<!\d){YEAR}(?!\d)")
_VERSION = re.compile(rf"(?<![a-z0-9]){VERSION_MARK}", re.IGNORECASE)
_YEAR_FIRST = re.compile(rf"(?<!\d)({YEAR})(?:[-_.]?([01]\d)(?:[-_.]?([0-3]\d))?)?(?!\d)")
_NEVER = datetime.min.replace(tzinfo=UTC)


class Edition(NamedTuple):
    """What places a document among its editions, strongest first. Any part may be unknown."""

    version: list[int]
    date: datetime | None
    year: int

    def compare(self, other: "Edition") -> int:
        """Return 1 if this is the later, -1 if it is the earlier, and 0 if nothing says."""
        if self.version and other.version and self.version != other.version:
            return 1 if self.version > other.version else -1
        if self.date and other.date and self.date != other.date:
            return 1 if self.date > other.date else -1
        if self.year and other.year and self.year != other.year:
            return 1 if self.year > other.year else -1
        return 0

    def sort_key(self, file_name: str) -> tuple[list[int], datetime, int, str, str]:
        """Order any editions. Where nothing else says, the name that sorts last is the latest."""
        stem = re.sub(r"\d+", lambda number: number[0].zfill(20), PurePath(file_name).stem)
        return self.version, self.date or _NEVER, self.year, stem, file_name


def edition_of(version: list[int], date: datetime | None, name: str) -> Edition:
    """Complete what a document states from `name`, its file's name and its title."""
    marked = _VERSION.search(name)
    years = map(int, _YEAR.findall(name))
    return Edition(
        version or version_numbers(marked[0] if marked else ""), date, max(years, default=0)
    )


def stored_edition(record: StoredRecord) -> Edition:
    version = record.origin.version_label if record.origin else []
    return edition_of(version, record.occurred_at, f"{record.source} {record.title}")


def export_label(file_name: str) -> list[int]:
    """Read the year-first date, the version, or both, that a table's file name carries.

    The first number says which, since only labels of one kind compare.
    """
    dated, marked = _YEAR_FIRST.search(file_name), _VERSION.search(file_name)
    date = [int(part) for part in dated.groups() if part] if dated else []
    version = version_numbers(marked[0]) if marked else []
    return [len(date) * 2 + bool(version), *date, *version] if date or version else []


def is_earlier_export(label: list[int], other: list[int]) -> bool:
    return label[:1] == other[:1] and label < other


def version_numbers(label: str) -> list[int]:
    """Read "2.10" as [2, 10], and "2.0" as [2]."""
    numbers = [int(number) for number in re.findall(r"\d{1,9}", label[:50])]
    while len(numbers) > 1 and not numbers[-1]:
        numbers.pop()
    return numbers
