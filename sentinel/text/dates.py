"""Dates however they are written: `find_dates` finds them in prose, `parse_date` reads a cell.

The order of day and month is never guessed.
"""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

from dateutil import parser

DateOrder = Literal["day-first", "month-first", "year-first"]
DATE_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)

_ENGLISH = "january february march april may june july august september october november december"
_OTHER_SPELLINGS = (
    "jan feb mar apr may jun jul aug sep oct nov dec",
    "januar februar märz april mai juni juli august sept oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
)
ENGLISH_MONTHS = tuple(_ENGLISH.split())
MONTHS = {
    name: number
    for names in (_ENGLISH, *_OTHER_SPELLINGS)
    for number, name in enumerate(names.split(), 1)
}
_NAME = rf"(?P<name>{'|'.join(sorted(MONTHS, key=len, reverse=True))})(?![^\W\d])"
_DAY_NUMBER = r"(?:3[01]|[12]\d|0?[1-9])"
_ORDINAL = r"(?:st|nd|rd|th|er)?"
_DAY = rf"(?P<day>{_DAY_NUMBER}){_ORDINAL}"
_UNTIL = rf"(?:\s?(?:[-–]|to|and)\s?(?P<until>{_DAY_NUMBER}){_ORDINAL})?"
_MONTH = r"(?P<month>1[0-2]|0?[1-9])"
_YEAR = r"(?P<year>(?:1[89]|2[01])\d\d)"
_START = r"(?<![A-Za-z0-9])(?<![A-Za-z0-9][-./])"
_END = r"(?![0-9]|[.,:]\d\d\d|%)"
_GAP = r"\s{1,3}"
_COUNTED = "second|minute|hour|day|week|month|year|record|user|customer|people|case|byte|bit"
_NOT_A_COUNT = rf"(?!\s(?:{_COUNTED})s?\b)"
_AFTER_A_CUE = "|".join(
    rf"(?<=\b{cue})"
    for cue in ("in ", "since ", "until ", "during ", "last ", "early ", "late ", "mid-")
)
_EVENTS = "incident|breach|outage|audit|policy|decision|review|report|migration|finding"
_TITLED_MONTH = _ENGLISH.title().replace(" ", "|")
_IN_DIGITS = (
    rf"(?<!\d){_YEAR}(?P<mark>[-/.]){_MONTH}(?P=mark){_DAY}(?!\d)",
    rf"{_YEAR}\s?[年년]\s?(?:{_MONTH}\s?[月월]\s?(?:{_DAY}\s?[日일])?)?",
    rf"{_START}(?P<either>\d\d?)(?P<mark>[-/.])(?P<other>\d\d?)(?P=mark){_YEAR}(?!\d)",
    rf"{_START}(?P<either>\d\d?)/(?P<other>\d\d?)/(?P<year>\d\d)(?![\d/])",
    rf"{_START}{_YEAR}-(?P<month>1[0-2]|0[1-9])(?![\w-])",
)
_WITH_A_MONTH_NAME = (
    rf"{_START}{_DAY}[-/]{_NAME}[-/](?P<year>\d\d(?:\d\d)?)(?!\d)",
    rf"{_START}(?<!:){_DAY}{_UNTIL}\.?{_GAP}(?:of |de )?{_NAME}"
    rf"(?:\.?,?{_GAP}(?:de |of )?{_YEAR}{_END})?",
    rf"\b{_NAME}\.?{_GAP}(?:the )?{_DAY}{_UNTIL}\b{_END}(?!:\d){_NOT_A_COUNT}"
    rf"(?:,?{_GAP}{_YEAR}{_END})?",
    rf"\b{_NAME}\.?,?{_GAP}(?:of |de )?{_YEAR}{_END}",
    rf"\b(?:{_AFTER_A_CUE}|(?<=\bthe ))(?-i:(?P<name>{_TITLED_MONTH}))\b",
)
_YEAR_ALONE = (
    rf"\bQ(?P<quarter>[1-4])[ -](?:of )?{_YEAR}{_END}",
    rf"(?=[12])(?:{_AFTER_A_CUE}){_YEAR}\b(?!-){_END}{_NOT_A_COUNT}",
    rf"(?=[12])(?:(?<=\bthe )|(?<=\ba )){_YEAR}(?= (?:\w+ )?(?:{_EVENTS})\b)",
)
_WORD = re.compile(r"[^\W\d]+")
# The fuller forms come first, and take their characters from the rest. Each group is tried only
# on a text that passes its quick test.
_FORMS: list[tuple[Callable[[str], object], list[re.Pattern[str]]]] = [
    (may_hold, [re.compile(form, re.IGNORECASE) for form in forms])
    for may_hold, forms in (
        (re.compile(r"\d(?:[-/.]\d|\s?[年년])").search, _IN_DIGITS),
        (
            lambda text: not MONTHS.keys().isdisjoint(_WORD.findall(text.lower())),
            _WITH_A_MONTH_NAME,
        ),
        (re.compile(r"\d{4}").search, _YEAR_ALONE),
    )
]
_TAKEN = "\x00"

_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?)(?:[-/.月] ?(\d\d?)日?|月|$)(?!\d)(.*)")
_NUMERIC = re.compile(r"(?:[A-Za-z]{3,9},? )?(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)(.*)")
# The commonest forms are read here: dateutil takes longer than all the rest of a row.
_DAY_MONTH_YEAR = re.compile(
    rf"(\d\d?)(?:[-/ ]|(?:\.|er| de) ){_NAME}\.?(?:[-/ ]| de )(\d{{4}}|\d\d)(?![\d:])(.*)",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)?", re.IGNORECASE)
MONTH_NAME = re.compile(rf"(?<![^\W\d]){_NAME}", re.IGNORECASE)
COUNTED_DATE = re.compile(r"\d{5,13}(?:\.\d+)?")
# dateutil reads "UTC+2" as POSIX does, with the sign turned round.
_ZONE_BEFORE_OFFSET = re.compile(r"(?:UTC|GMT)(?=[-+]\d)")
_ZONE_HOURS = {
    **{"UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AEST": 10},
}
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_PLAUSIBLE_YEARS = range(1901, 2200)
_LONGEST_DATE = 60


class Day(NamedTuple):
    """A date with the parts that were given."""

    year: int | None
    month: int | None
    day: int | None

    def agrees_with(self, other: "Day") -> bool:
        return all(a is None or b is None or a == b for a, b in zip(self, other, strict=True))


class WrittenDate(NamedTuple):
    """A date's place in a text. `readings` holds both for 03/04/2026, and a quarter's months."""

    start: int
    end: int
    readings: tuple[Day, ...]


def find_dates(text: str) -> list[WrittenDate]:
    """Every date in a text, in reading order, down to a month or a year that stands alone."""
    found: list[WrittenDate] = []

    def take(match: re.Match[str]) -> str:
        dates = [WrittenDate(*match.span(), readings) for readings in _read(match.groupdict())]
        found.extend(dates)
        return _TAKEN * len(match[0]) if dates else match[0]

    for may_hold, forms in _FORMS:
        for form in forms if may_hold(text) else ():
            text = form.sub(take, text)
    return sorted(found, key=lambda date: date.start)


def _read(parts: dict[str, str | None]) -> Iterator[tuple[Day, ...]]:
    name = parts.pop("name", None)
    parts.pop("mark", None)
    given = {part: int(digits) for part, digits in parts.items() if digits}
    year = given.get("year")
    if year is not None:
        year = _full_year(year)
    if name in ("may", "mar", "march", "mars") and not year:
        return
    if "either" in given:
        orders = ((given["either"], given["other"]), (given["other"], given["either"]))
        if readings := tuple(Day(year, m, d) for m, d in orders if 1 <= m <= 12 and 1 <= d <= 31):
            yield readings
    elif quarter := given.get("quarter"):
        yield tuple(Day(year, 3 * quarter - back, None) for back in range(3))
    else:
        month = MONTHS.get(name.casefold()) if name else given.get("month")
        yield (Day(year, month, given.get("day")),)
        if "until" in given:
            yield (Day(year, month, given["until"]),)


def first_date(text: str) -> str | None:
    """The first date in a text that gives its year and month, as it is written."""
    if is_date(text):
        return text
    written = (text[found.start : found.end] for found in find_dates(text))
    return next(filter(is_date, written), None)


def parse_date(written: str, order: DateOrder | None) -> datetime | None:
    """Read a text that is one date: in UTC if it states a zone, else as written."""
    try:
        moment = _parse(written, order) if len(written) <= _LONGEST_DATE else None
    except (ValueError, OverflowError):
        return None
    if not moment or moment.year not in _PLAUSIBLE_YEARS:
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment


def is_date(written: str, *, counts_too: bool = False) -> bool:
    """Whether a text is one date. `counts_too` admits serial numbers and Unix times."""
    if not counts_too and COUNTED_DATE.fullmatch(written):
        return False
    return any(parse_date(written, order) for order in DATE_ORDERS)


def numeric_readings(written: str) -> dict[DateOrder, date]:
    """The day that a date such as 03/04/26 stands for, in each order that fits it."""
    found = _NUMERIC.fullmatch(written) if len(written) <= _LONGEST_DATE else None
    return _readings(found) if found else {}


@lru_cache(maxsize=1024)
def _parse(written: str, order: DateOrder | None) -> datetime | None:
    if _ISO.match(written):
        try:
            return datetime.fromisoformat(written)
        except ValueError:
            pass
    if COUNTED_DATE.fullmatch(written):
        return _from_count(written)
    if found := _YEAR_FIRST.fullmatch(written):
        day = date(int(found[1]), int(found[2]), int(found[3] or 1))
        return _at_time(day, found[4])
    if found := _NUMERIC.fullmatch(written):
        readings = _readings(found)
        days = {readings[order]} if order in readings else set() if order else {*readings.values()}
        return _at_time(days.pop(), found[5]) if len(days) == 1 else None
    if found := _DAY_MONTH_YEAR.fullmatch(written):
        month = MONTHS.get(found[2].casefold(), 0)
        return _at_time(date(_full_year(int(found[3])), month, int(found[1])), found[4])
    if MONTH_NAME.search(written):
        # With no year of its own, a date gets the implausible year of the default.
        return _by_dateutil(written, date(4, 1, 1))
    return None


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
