"""Dates as exports write them. The order of day and month is never guessed."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import get_args
from zoneinfo import ZoneInfo

from dateutil import parser

from sentinel.errors import InvalidInputError
from sentinel.imports.options import DateOrder, ImportOptions

_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE_IN_PROSE = re.compile(
    r"(?<![\d.])(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    rf"|{_DAY}(?: of)?[-/ ]{_MONTH}[-/, ]{{1,2}}\d{{4}}|\b{_MONTH} (?:{_DAY},? )?\d{{4}})(?!\d)",
    re.IGNORECASE,
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?)(?:[-/.月] ?(\d\d?)日?|月|$)(?!\d)(.*)")
_NUMERIC = re.compile(r"(?:[A-Za-z]{3,9},? )?(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)(.*)")
# The commonest forms are read here: dateutil takes longer than all the rest of a row.
_DAY_MONTH_YEAR = re.compile(
    rf"(\d\d?)[-/ ]({_MONTH})[-/ ](\d{{4}}|\d\d)(?![\d:])(.*)", re.IGNORECASE
)
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)?", re.IGNORECASE)
_NAMED_MONTH = re.compile(_MONTH, re.IGNORECASE)
_PLAIN_WORDS = re.compile(rf"{_MONTH}|(?<=\d)(?:st|nd|rd|th|t|z)|[ap]m|utc|gmt", re.IGNORECASE)
_COUNT = re.compile(r"\d{5,13}(?:\.\d+)?")
# dateutil reads "UTC+2" as POSIX does, with the sign turned round.
_ZONE_BEFORE_OFFSET = re.compile(r"(?:UTC|GMT)(?=[-+]\d)")
_ZONE_HOURS = {
    **{"UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AEST": 10},
}
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_PLAUSIBLE_YEARS = range(1901, 2200)
_LONGEST_DATE = 60


@lru_cache(maxsize=1024)
def _parse(written: str, order: DateOrder | None) -> datetime | None:
    if _ISO.match(written):
        try:
            return datetime.fromisoformat(written)
        except ValueError:
            pass
    if _COUNT.fullmatch(written):
        return _from_count(written)
    if found := _YEAR_FIRST.fullmatch(written):
        day = date(int(found[1]), int(found[2]), int(found[3] or 1))
        return _at_time(day, found[4])
    if found := _NUMERIC.fullmatch(written):
        readings = _readings(found)
        days = {readings[order]} if order in readings else set() if order else {*readings.values()}
        return _at_time(days.pop(), found[5]) if len(days) == 1 else None
    if found := _DAY_MONTH_YEAR.fullmatch(written):
        month = _MONTHS.index(found[2][:3].lower()) + 1
        return _at_time(date(_full_year(int(found[3])), month, int(found[1])), found[4])
    if _NAMED_MONTH.search(written):
        # With no year of its own, a date gets the implausible year of the default.
        return _by_dateutil(written, date(4, 1, 1))
    return None


def parse_date(written: str, order: DateOrder | None) -> datetime | None:
    """In UTC if it states a zone, else as written. None if it isn't a date."""
    try:
        moment = _parse(written, order) if len(written) <= _LONGEST_DATE else None
    except (ValueError, OverflowError):
        return None
    if not moment or moment.year not in _PLAUSIBLE_YEARS:
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment


def is_date(written: str, *, counts_too: bool = False) -> bool:
    """`counts_too` admits serial numbers and Unix times, which look like any other number."""
    if not counts_too and _COUNT.fullmatch(written):
        return False
    return any(parse_date(written, order) for order in _ORDERS)


def date_in_prose(text: str) -> str | None:
    if is_date(text):
        return text
    found = _DATE_IN_PROSE.search(text)
    return found[0] if found and is_date(found[0]) else None


def in_zone(moment: datetime | None, options: ImportOptions) -> datetime | None:
    """A bare date stays that date in UTC, whatever the zone."""
    if moment and options.timezone and not moment.tzinfo and (moment.hour or moment.minute):
        return moment.replace(tzinfo=ZoneInfo(options.timezone))
    return moment


def restated(written: str, moment: datetime) -> str:
    """The date in one form for every file, and the cell too if it says more or less than that."""
    is_plain = _COUNT.fullmatch(written) or (
        not re.search(r"[^\W\d_]|\?", _PLAIN_WORDS.sub("", written))
        and len(_DATE_IN_PROSE.findall(written)) < 2
        and len(re.findall(rf"\d+|{_MONTH}", written, re.IGNORECASE)) > 2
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
        self._possible = {given} if given else set(_ORDERS)
        self._hinted = set(_ORDERS)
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
                choices = " or ".join(order for order in _ORDERS if order in possible)
                raise InvalidInputError(
                    f"{example} is ambiguous, and no other date shows whether the day or the "
                    f"month comes first. Give the date order: {choices}."
                )
        if len(possible) == len(_ORDERS):
            return None
        return next(order for order in _ORDERS if order in possible)

    def _readings_of(self, written: str) -> dict[DateOrder, date]:
        found = _NUMERIC.fullmatch(written) if len(written) <= _LONGEST_DATE else None
        readings = _readings(found) if found else {}
        # 24-03-14 may start with its year; by convention, 24/03/14 and 24.03.14 don't.
        if found and found[2] != "-" and self._given != "year-first":
            readings.pop("year-first", None)
        return readings


def _readings(found: re.Match[str]) -> dict[DateOrder, date]:
    first, middle, last = int(found[1]), int(found[3]), int(found[4])
    parts: dict[DateOrder, tuple[int, int, int]] = {
        "day-first": (last, middle, first),
        "month-first": (last, first, middle),
    }
    if len(found[4]) == len(found[1]) == len(found[3]) == 2:
        parts["year-first"] = (first, middle, last)
    readings = {}
    for order, (year, month, day) in parts.items():
        try:
            readings[order] = date(_full_year(year), month, day)
        except ValueError:
            continue
    return readings


def _full_year(year: int) -> int:
    return year if year > 99 else year + (2000 if year < 69 else 1900)


def _at_time(day: date, written_time: str) -> datetime:
    midnight = datetime(day.year, day.month, day.day)  # noqa: DTZ001
    if not (written_time := written_time.lstrip(" ,T-")):
        return midnight
    try:
        if clock := _CLOCK.fullmatch(written_time):
            hour = int(clock[1])
            if clock[4]:
                hour = hour % 12 + 12 * (clock[4].lower() == "pm")
            return midnight.replace(hour=hour, minute=int(clock[2]), second=int(clock[3] or 0))
        return datetime.combine(day, _by_dateutil(written_time, day).timetz())
    except (ValueError, OverflowError):
        return midnight


def _by_dateutil(written: str, default: date) -> datetime:
    return parser.parse(
        _ZONE_BEFORE_OFFSET.sub("", written),
        default=datetime(default.year, default.month, default.day),  # noqa: DTZ001
        tzinfos=_offset_seconds,
    )


def _offset_seconds(zone: str | None, offset: int | None) -> int | None:
    if offset is not None and abs(offset) >= 24 * 3600:
        raise ValueError("The offset is longer than a day")
    return _ZONE_HOURS[zone] * 3600 if offset is None and zone in _ZONE_HOURS else offset


def _from_count(written: str) -> datetime | None:
    count = float(written)
    if 20_000 < count < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(count * 86_400))
    if len(written) == 8:
        return datetime.fromisoformat(written)
    if 5e8 < count < 5e9 or 5e11 < count < 5e12:
        return datetime.fromtimestamp(count if count < 5e9 else count / 1000, UTC)
    return None
