"""Dates however they are written, so that 2026-03-04 and "4 March" can be compared."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

_ENGLISH = "january february march april may june july august september october november december"
_OTHER_SPELLINGS = (
    "jan feb mar apr may jun jul aug sep oct nov dec",
    "januar februar märz april mai juni juli august sept oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
)
_MONTHS = {
    name: number
    for names in (_ENGLISH, *_OTHER_SPELLINGS)
    for number, name in enumerate(names.split(), 1)
}
_NAME = rf"(?P<name>{'|'.join(sorted(_MONTHS, key=len, reverse=True))})(?![^\W\d])"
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
            lambda text: not _MONTHS.keys().isdisjoint(_WORD.findall(text.lower())),
            _WITH_A_MONTH_NAME,
        ),
        (re.compile(r"\d{4}").search, _YEAR_ALONE),
    )
]
_TAKEN = "\x00"
_ANY_YEAR = 0


class Day(NamedTuple):
    """A date with the parts that were given."""

    year: int | None
    month: int | None
    day: int | None

    def agrees_with(self, other: "Day") -> bool:
        return all(a is None or b is None or a == b for a, b in zip(self, other, strict=True))


class WrittenDate(NamedTuple):
    """`readings` holds both for 03/04/2026, and each month for a quarter."""

    start: int
    end: int
    readings: tuple[Day, ...]


def find_dates(text: str) -> list[WrittenDate]:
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
    if year is not None and year < 100:
        year += 2000 if year < 70 else 1900
    if name in ("may", "mar", "march", "mars") and not year:
        return
    if "either" in given:
        orders = ((given["either"], given["other"]), (given["other"], given["either"]))
        if readings := tuple(Day(year, m, d) for m, d in orders if 1 <= m <= 12 and 1 <= d <= 31):
            yield readings
    elif quarter := given.get("quarter"):
        yield tuple(Day(year, 3 * quarter - back, None) for back in range(3))
    else:
        month = _MONTHS.get(name.casefold()) if name else given.get("month")
        yield (Day(year, month, given.get("day")),)
        if "until" in given:
            yield (Day(year, month, given["until"]),)


class Calendar:
    """The dates that some evidence gives."""

    def __init__(self) -> None:
        self._days: set[Day] = set()

    def add(self, readings: tuple[Day, ...]) -> None:
        for year, month, day in readings:
            for parts in ((month, day), (month, None), (None, None)):
                self._days.update((Day(year, *parts), Day(None, *parts)))
            if year is None:
                self._days.update((Day(_ANY_YEAR, month, day), Day(_ANY_YEAR, month, None)))

    def holds(self, readings: tuple[Day, ...], others: Iterable["Calendar"] = ()) -> bool:
        """A date written without its year may take any year that this or other evidence gives."""
        if not self._days.isdisjoint(readings):
            return True
        years = [Day(day.year, None, None) for day in readings if self._lacks_only_the_year(day)]
        return bool(years) and any(not one._days.isdisjoint(years) for one in (self, *others))

    def _lacks_only_the_year(self, day: Day) -> bool:
        return day._replace(year=_ANY_YEAR) in self._days
