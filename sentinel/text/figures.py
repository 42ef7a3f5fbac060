"""Figures however they are written, so that "eleven days" and "11-day" can be compared."""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Literal, NamedTuple

from sentinel.text.identifiers import IDENTIFIER

Bound = Literal["at least", "over", "at most", "about"]

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL_NUMBERS = {word: value for value, word in enumerate(_ONES.split())}
_SMALL_NUMBERS |= {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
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
    "at least": "at least|minimum of|no less than|not less than|no fewer than",
    "over": "more than|greater than|longer than|over|above|exceeding|exceeds|exceed|exceeded"
    "|in excess of",
    "at most": "at most|less than|fewer than|shorter than|under|below|up to|within|maximum of"
    "|no more than|not more than|no later than|not later than|no longer than|not to exceed",
    "about": "about|around|approximately|roughly|nearly|almost|some|close to|estimated",
}
_BOUNDS = {one: bound for bound, listed in _BOUND_PHRASES.items() for one in listed.split("|")}
_ROUNDING = Fraction(1, 10)


def _any_of(names: Iterable[str]) -> str:
    ordered = sorted(names, key=len, reverse=True)
    return "|".join(re.escape(name).replace(r"\ ", "[ -]") for name in ordered)


_NUMBER_WORD = rf"(?:{_any_of(_SMALL_NUMBERS | _SCALES)})\b"
_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,8}(?!\d)|\d{1,30})(?:\.\d{1,30})?"
_ENDS = r"(?![A-Za-z0-9]|[.:]\d)"
_FIGURE = re.compile(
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
        (?:[ -]?(?P<unit>{_any_of(_UNITS)})s?)?
    ){_ENDS}
    """,
    re.IGNORECASE | re.VERBOSE,
)
_TOKEN = re.compile(r"[A-Za-z0-9]+|[$€£¥]|[-−#](?=\d)")
# The first words that _FIGURE can match, to spare it the rest.
_OPENERS = frozenset(
    [phrase.split()[0] for phrase in (*_BOUNDS, *_SMALL_NUMBERS, *_SCALES, *_PERIODS)]
) | {"a", "an", "each", "eur", "every", "gbp", "half", "once", "per", "twice", "us", "usd"}
_RANGE = re.compile(r"\s?(?:[-–]|to|or|and)\s?", re.IGNORECASE)
_DIGIT = re.compile(r"\d")


class Figure(NamedTuple):
    """An amount in a text. `number` is as written, and `size` in the dimension's first unit."""

    start: int
    end: int
    text: str
    number: Fraction
    size: Fraction
    dimension: str | None = None
    bound: Bound | None = None

    def is_given_by(self, given: "Figure") -> bool:
        """Whether this is the same amount as `given`, or a fair rounding of it."""
        if self.dimension != given.dimension:
            return False
        return self.size == given.size or self._rounds(given) or _same_year(self, given)

    def _rounds(self, given: "Figure") -> bool:
        # "Over 5,000" is a fair way to say 5,257, but "within 40 days" isn't one to say 38.
        if not self.bound or given.bound not in (None, "about"):
            return False
        is_rounder = _leading_digits(self.number) < _leading_digits(given.number)
        excess = given.size - self.size
        if self.bound == "about":
            return is_rounder and abs(excess) <= _ROUNDING * given.size
        return is_rounder and self.bound != "at most" and 0 < excess <= 2 * _ROUNDING * given.size


def find_figures(text: str) -> list[Figure]:
    """A text's amounts and clock times, in order. The digits of an identifier are not among them.

    A date's day and year are read as bare numbers: blank the dates first where that matters.
    """
    figures = list(map(_read, _matches(text)))
    for at in reversed(range(len(figures) - 1)):
        first, last = figures[at : at + 2]
        is_range = _RANGE.fullmatch(text, first.end, last.start) and first.number < last.number
        if is_range and not first.dimension and last.number and last.dimension != "clock":
            size = first.number * last.size / last.number
            figures[at] = first._replace(size=size, dimension=last.dimension)
    return figures


def _matches(text: str) -> Iterator[re.Match[str]]:
    position = 0
    while token := _TOKEN.search(text, position):
        start, position = token.span()
        may_open = token[0].casefold() in _OPENERS or not token[0][0].isalpha()
        found = _FIGURE.match(text, start) if may_open else None
        compound = IDENTIFIER.match(text, start)
        end = compound.end() if compound else position
        if found and _is_all_of_the_amount(text, found.end(), end):
            position = found.end()
            yield found
        elif _DIGIT.search(text, start, end) and not _ends_in_an_amount(text, position, end):
            position = end


def _is_all_of_the_amount(text: str, end: int, compound_end: int) -> bool:
    """False if the digits go on into a code, as in 800-53A or 4f2a-11, rather than a range."""
    rest = text[end:compound_end]
    return not _DIGIT.search(rest) or bool(_FIGURE.match(rest, 1))


def _ends_in_an_amount(text: str, word_end: int, end: int) -> bool:
    """As "sub-5-minute" does."""
    return text[end - 1].isalpha() and bool(_FIGURE.fullmatch(text[word_end + 1 : end]))


def _leading_digits(number: Fraction) -> int:
    return len(f"{float(number):.6f}".replace(".", "").strip("-0"))


def _same_year(one: Figure, other: Figure) -> bool:
    days = {one.size / 86_400, other.size / 86_400}
    return one.dimension == "time" and days == {360, 365} and 1 in (one.number, other.number)


def _read(match: re.Match[str]) -> Figure:
    parts = {name: text.casefold() for name, text in match.groupdict().items() if text}
    bound = _BOUNDS.get(parts.get("bound", "").replace("-", " "))
    if "hour" in parts:
        hour = int(parts["hour"])
        if "half" in parts:
            hour = hour % 12 + 12 * (parts["half"] == "p")
        minutes = Fraction(60 * hour + int(parts.get("minute", 0)))
        return Figure(*match.span(), match[0], minutes, minutes, "clock")
    number = _number(parts)
    unit = parts.get("currency") or parts.get("unit") or parts.get("span")
    unit = unit or _PERIODS.get(parts.get("period", ""), "")
    dimension, size = _UNITS.get(" ".join(unit.replace("-", " ").split()), (None, 1))
    return Figure(*match.span(), match[0], number, number * size, dimension, bound)


def _number(parts: dict[str, str]) -> Fraction:
    if "digits" in parts:
        scale = _SCALES.get(parts.get("scale", "")) or _SHORT_SCALES.get(parts.get("short", ""), 1)
        return Fraction(parts["digits"].replace(",", "")) * (-scale if "minus" in parts else scale)
    if "words" in parts:
        total = group = 0
        for word in re.findall(r"\w+", parts["words"]):
            if (scale := _SCALES.get(word, 0)) >= 1000:
                total, group = total + max(group, 1) * scale, 0
            else:
                group = max(group, 1) * scale if scale else group + _SMALL_NUMBERS.get(word, 0)
        return Fraction(total + group)
    if "twice" in parts:
        return Fraction(2)
    return Fraction(1, 2) if parts.get("each", "").startswith("half") else Fraction(1)
