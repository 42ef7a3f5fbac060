"""Amounts however they are written, so that "eleven days" and "11-day" can be compared."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Literal, NamedTuple

Bound = Literal["at least", "at most", "about"]

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SMALL_NUMBERS = {word: value for value, word in enumerate(_ONES.split())}
SMALL_NUMBERS |= {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9, "bn": 10**9, "万": 10**4, "亿": 10**8}
# Each unit is a multiple of its dimension's first.
_UNIT_SIZES: dict[str, dict[str, int | Fraction]] = {
    "time": {
        "second|sec|秒": 1,
        "millisecond|ms": Fraction(1, 1000),
        "minute|min|分钟": 60,
        "hour|hr|h|小时": 3_600,
        "day|calendar day|天": 86_400,
        "week|wk|周": 604_800,
        "month|个月": 2_592_000,
        "quarter": 7_776_000,
        "year|yr": 31_104_000,
    },
    "working time": {"business day|working day|个工作日": 1},
    "size": {
        "byte": 1,
        "bit": Fraction(1, 8),
        "kilobyte|kb|kib": 10**3,
        "megabyte|mb|mib": 10**6,
        "gigabyte|gb|gib": 10**9,
        "terabyte|tb|tib": 10**12,
        "petabyte|pb": 10**15,
    },
    "speed": {"kbps": 1, "mbps": 10**3, "gbps": 10**6},
    "length": {"metre|meter": 1, "kilometre|kilometer|km": 1000, "mile": 1609},
    "weight": {"gram": 1, "kilogram|kg": 1000, "tonne|ton": 10**6},
    "share": {"%|percent|per cent": 1},
    "points": {"percentage point": 100, "basis point": 1},
    "dollars": {"$|usd|dollar|us dollar|us$": 1},
    "euros": {"€|eur|euro": 1},
    "pounds": {"£|gbp|pound": 1},
    "yen or yuan": {"¥|jpy|yen|cny|yuan|元": 1},
}
_UNITS = {
    name: (dimension, size)
    for dimension, sizes in _UNIT_SIZES.items()
    for names, size in sizes.items()
    for name in names.split("|")
}
_PERIODS = {
    "hourly": "hour",
    "daily": "day",
    "nightly": "day",
    "weekly": "week",
    "monthly": "month",
    "quarterly": "quarter",
    "yearly": "year",
    "annual": "year",
    "annually": "year",
}
_BOUND_PHRASES: dict[Bound, str] = {
    "at least": "at least|more than|greater than|longer than|over|above|exceeding|exceeds|exceed"
    "|exceeded|in excess of|minimum of|no less than|not less than|no fewer than",
    "at most": "at most|less than|fewer than|shorter than|under|below|up to|within|maximum of"
    "|no more than|not more than|no later than|not later than|no longer than|not to exceed",
    "about": "about|around|approximately|roughly|nearly|almost|some|close to|estimated",
}
_BOUNDS = {one: bound for bound, listed in _BOUND_PHRASES.items() for one in listed.split("|")}
_ROUNDING = Fraction(1, 10)


def _any_of(names: Iterable[str]) -> str:
    ordered = sorted(names, key=len, reverse=True)
    return "|".join(re.escape(name).replace(r"\ ", "[ -]") for name in ordered)


_NUMBER_WORD = rf"(?:{_any_of(SMALL_NUMBERS | _SCALES)})\b"
_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,8}(?!\d)|\d{1,30})(?:\.\d{1,30})?"
_ENDS = r"(?![A-Za-z0-9]|[.:]\d)"
QUANTITY = re.compile(
    rf"""
    (?:(?P<bound>{_any_of(_BOUNDS)})\s(?:an?\s(?=\d))?)?
    (?:
        (?P<hour>[012]?\d)(?::(?P<minute>[0-5]\d)(?::\d\d)?|(?=\s?[ap]\.?m\b))
        (?:\s?(?P<half>[ap])\.?m\b|Z)?
      | (?:once\s)?(?P<period>{_any_of(_PERIODS)})\b
      | (?:once\s)?(?P<each>half\san?|an?|every|each|per)\s
        (?P<span>minute|hour|day|business\sday|week|month|quarter|year)\b
      | (?P<twice>twice)\b
      | (?:(?P<currency>us\$|[$€£¥]|usd|eur|gbp)\s?)?
        (?:
            (?P<minus>(?<![\w%)])[-−])?(?P<digits>{_DIGITS})(?:st|nd|rd|th)?
            (?:(?P<short>bn|[kmb万亿]){_ENDS}|\s(?P<scale>{_any_of(_SCALES)})\b)?
          | (?P<words>{_NUMBER_WORD}(?:(?:[ -]|(?<=hundred)\sand\s){_NUMBER_WORD}){{0,8}})
            (?:\s\(\d+\))?
        )
        (?:[ -]?(?P<unit>{_any_of(_UNITS)})s?(?P<ago>\sago)?)?
    ){_ENDS}
    """,
    re.IGNORECASE | re.VERBOSE,
)
# The first words that QUANTITY can match, to spare it the rest.
OPENERS = frozenset(
    phrase.split()[0]
    for phrase in (
        *_BOUNDS,
        *SMALL_NUMBERS,
        *_SCALES,
        *_PERIODS,
        "once",
        "twice",
        "half",
        "every",
        "each",
    )
) | {"a", "an", "per", "us", "usd", "eur", "gbp"}


class Quantity(NamedTuple):
    """`size` is in the dimension's first unit; `figure` is the number as written."""

    figure: Fraction
    size: Fraction
    dimension: str | None = None
    bound: Bound | None = None

    def opposes(self, other: "Quantity") -> bool:
        return {self.bound, other.bound} == {"at least", "at most"}

    def is_given_by(self, given: "Quantity") -> bool:
        if self.dimension != given.dimension:
            return False
        return self.size == given.size or self._rounds(given) or _same_year(self, given)

    def _rounds(self, given: "Quantity") -> bool:
        """ "Over 5,000" is a fair way to say 5,257, but "within 40 days" isn't one to say 38."""
        if not self.bound or given.bound not in (None, "about"):
            return False
        is_rounder = _leading_digits(self.figure) < _leading_digits(given.figure)
        excess = given.size - self.size
        if self.bound == "about":
            return is_rounder and abs(excess) <= _ROUNDING * given.size
        return is_rounder and self.bound == "at least" and 0 < excess <= 2 * _ROUNDING * given.size


def _leading_digits(figure: Fraction) -> int:
    return len(f"{float(figure):.6f}".replace(".", "").strip("-0"))


def _same_year(one: Quantity, other: Quantity) -> bool:
    days = {one.size / 86_400, other.size / 86_400}
    return one.dimension == "time" and days == {360, 365} and 1 in (one.figure, other.figure)


def unit_named(word: str) -> tuple[str, int | Fraction] | None:
    return _UNITS.get(word) or _UNITS.get(word.removesuffix("s"))


def read_quantity(match: re.Match[str]) -> Quantity:
    parts = {name: text.casefold() for name, text in match.groupdict().items() if text}
    bound = _BOUNDS.get(parts.get("bound", "").replace("-", " "))
    if "hour" in parts:
        hour = int(parts["hour"])
        if "half" in parts:
            hour = hour % 12 + 12 * (parts["half"] == "p")
        minutes = Fraction(60 * hour + int(parts.get("minute", 0)))
        return Quantity(minutes, minutes, "clock")
    figure = _figure(parts)
    unit = parts.get("currency") or parts.get("unit") or parts.get("span")
    unit = unit or _PERIODS.get(parts.get("period", ""), "")
    dimension, size = _UNITS.get(" ".join(unit.replace("-", " ").split()), (None, 1))
    return Quantity(figure, figure * size, "age" if "ago" in parts else dimension, bound)


def _figure(parts: dict[str, str]) -> Fraction:
    if "digits" in parts:
        scale = _SCALES.get(parts.get("scale", "")) or _SHORT_SCALES.get(parts.get("short", ""), 1)
        return Fraction(parts["digits"].replace(",", "")) * (-scale if "minus" in parts else scale)
    if "words" in parts:
        total = group = 0
        for word in re.findall(r"\w+", parts["words"]):
            if (scale := _SCALES.get(word, 0)) >= 1000:
                total, group = total + max(group, 1) * scale, 0
            else:
                group = max(group, 1) * scale if scale else group + SMALL_NUMBERS.get(word, 0)
        return Fraction(total + group)
    if "twice" in parts:
        return Fraction(2)
    return Fraction(1, 2) if parts.get("each", "").startswith("half") else Fraction(1)
