"""A file's dates: their order of day and month, their zone, and one way to write them."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from zoneinfo import ZoneInfo

from sentinel.errors import InvalidInputError
from sentinel.imports.options import ImportOptions
from sentinel.text.dates import (
    COUNTED_DATE,
    DATE_ORDERS,
    MONTH_NAME,
    DateOrder,
    find_dates,
    numeric_readings,
)

_CLOCK_WORDS = re.compile(r"(?<=\d)(?:st|nd|rd|th|t|z)|[ap]m|utc|gmt", re.IGNORECASE)
_DASHED = re.compile(r"\d-")


def in_zone(moment: datetime | None, options: ImportOptions) -> datetime | None:
    """Give a time that states no zone the import's zone. A bare date stays that date in UTC."""
    if moment and options.timezone and not moment.tzinfo and (moment.hour or moment.minute):
        return moment.replace(tzinfo=ZoneInfo(options.timezone))
    return moment


def restated(written: str, moment: datetime) -> str:
    """The date in one form for every file, and the cell too if it says more or less than that."""
    figures, months = MONTH_NAME.subn("", written)
    is_plain = COUNTED_DATE.fullmatch(written) or (
        not re.search(r"[^\W\d_]|\?", _CLOCK_WORDS.sub("", figures))
        and (parts := len(re.findall(r"\d+", figures)) + months) > 2
        and (parts < 6 or len(find_dates(written)) < 2)
    )
    return _written_out(moment) + ("" if is_plain else f" (written {written})")


def _written_out(moment: datetime) -> str:
    if not (moment.hour or moment.minute or moment.tzinfo):
        return moment.date().isoformat()
    return moment.isoformat(" ", "minutes").replace("+00:00", " UTC")


class OrderEvidence:
    """Works out the order of day and month from all the dates of a file."""

    def __init__(self, given: DateOrder | None) -> None:
        self._given = given
        self._possible = {given} if given else set(DATE_ORDERS)
        self._hinted = set(DATE_ORDERS)
        self._decided_by = "the date order that was given"
        self._first_doubt: dict[frozenset[DateOrder], str] = {}

    def add(self, written: str, place: str) -> None:
        if not (readings := self._readings_of(written)):
            return
        fitting = self._possible & readings.keys()
        if not fitting:
            raise InvalidInputError(
                f"{place}: The date {written!r} is {' or '.join(readings)}, unlike "
                f"{self._decided_by}. Write every date in one order, best as 2026-03-04."
            )
        if fitting != self._possible:
            self._possible, self._decided_by = fitting, f"{written!r} ({place})"
        for one in fitting:
            for other in fitting:
                if readings[one] != readings[other]:
                    self._first_doubt.setdefault(frozenset({one, other}), f"{place}: {written!r}")

    def add_hints(self, cells: Iterable[str]) -> None:
        """Dates from the file's other columns, which count only if they all agree."""
        for cell in cells:
            if readings := self._readings_of(cell):
                self._hinted &= readings.keys()

    def order(self) -> DateOrder | None:
        possible = self._possible & self._hinted or self._possible
        for orders, example in self._first_doubt.items():
            if orders <= possible:
                choices = " or ".join(order for order in DATE_ORDERS if order in possible)
                raise InvalidInputError(
                    f"{example} is ambiguous, and no other date shows whether the day or the "
                    f"month comes first. Give the date order: {choices}."
                )
        if len(possible) == len(DATE_ORDERS):
            return None
        return next(order for order in DATE_ORDERS if order in possible)

    def _readings_of(self, written: str) -> dict[DateOrder, date]:
        readings = numeric_readings(written)
        # 24-03-14 may start with its year; by convention, 24/03/14 and 24.03.14 don't.
        if not _DASHED.search(written[:12]) and self._given != "year-first":
            readings.pop("year-first", None)
        return readings
