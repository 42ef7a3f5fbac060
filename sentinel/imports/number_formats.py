"""Writes a number as a spreadsheet's format displays it."""

import re
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

# The formats that a workbook refers to by number, without writing them out.
BUILT_IN_FORMATS = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%"},
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
}
_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^\]-]*)[^\]]*\]|(?P<space>_.)'
    r"|(?P<digits>[#0?][#0?,]*(?:\.[#0?]*)?,*|\.[#0?]+|General)|\[[A-Za-z]+\d*\]|\*.|(?P<sign>.)",
    re.IGNORECASE,
)
# Conditions, fractions, exponents, dates and text.
_OTHER_KINDS = frozenset("[/@EeDdMmYyHhSs")
_LARGEST = 1e15
_LONGEST_FORMAT = 255

# What stands before the digits, their pattern, what stands after, and whether it is a percentage.
Section = tuple[str, str, str, bool]


def displayed(number: float, number_format: str = "General") -> str:
    """A number in its format, or in full where the format is of a kind that isn't read."""
    sections = _sections(number_format[:_LONGEST_FORMAT])
    at = 1 if number < 0 else 2 if number == 0 else 0
    at = at if at < len(sections) else 0
    if (section := sections[at]) is None or not abs(number) < _LARGEST:
        return f"{number:.15g}"
    before, pattern, after, is_a_percentage = section
    digits = _digits(Decimal(f"{abs(number):.15g}") * (100 if is_a_percentage else 1), pattern)
    # A format may show a negative number by its colour alone.
    is_signed = number >= 0 or (at == 1 and bool({"-", "(", "−"} & {*before, *after}))
    return " ".join(f"{'' if is_signed else '-'}{before.lstrip()}{digits}{after}".split())


@lru_cache(maxsize=256)
def _sections(number_format: str) -> list[Section | None]:
    """A format's parts for positive numbers, negative numbers and zero."""
    parts: list[list[re.Match[str]]] = [[]]
    for token in _TOKEN.finditer(number_format or "General"):
        if token["sign"] == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    return [_section(tokens) for tokens in parts[:3]]


def _section(tokens: list[re.Match[str]]) -> Section | None:
    signs = {token["sign"] for token in tokens}
    patterns = [at for at, token in enumerate(tokens) if token["digits"]]
    if len(patterns) > 1 or signs & _OTHER_KINDS:
        return None
    texts = [
        " "
        if token["space"]
        else "".join(filter(None, token.group("quoted", "escaped", "currency", "sign")))
        for token in tokens
    ]
    if not patterns:
        return "".join(texts), "", "", False
    at = patterns[0]
    return "".join(texts[:at]), tokens[at]["digits"], "".join(texts[at:]), "%" in signs


def _digits(number: Decimal, pattern: str) -> str:
    if pattern.lower() == "general":
        return f"{float(number):.15g}"
    if not pattern:
        return ""
    # Each comma after the digits divides by a thousand.
    number /= 1000 ** (len(pattern) - len(pattern := pattern.rstrip(",")))
    whole_pattern, _, fraction_pattern = pattern.partition(".")
    rounded = number.quantize(Decimal(10) ** -min(len(fraction_pattern), 10), ROUND_HALF_UP)
    whole, _, fraction = f"{rounded:f}".partition(".")
    whole = whole.lstrip("0").zfill(whole_pattern.count("0"))
    if "," in whole_pattern and len(whole) > 3:
        whole = f"{int(whole):,}"
    fraction = fraction.rstrip("0").ljust(fraction_pattern.count("0"), "0")
    return f"{whole}.{fraction}" if fraction else whole
