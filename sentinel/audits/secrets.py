"""Hide the secrets that a scanner reports, so that a finding never stores what it found."""

import re
from collections.abc import Iterable

HIDDEN = "[hidden]"

_KEY = r"(?:api|access|private|secret)[ _-]?key"
_NAME = rf"(?:pass(?:word|wd|phrase)|pwd|secret|token|credential|{_KEY})s?"
# A quote inside a value, as in 'it's', doesn't end it.
_QUOTED = r"(?P<quote>['\"`])(?P<quoted>.{1,4000}?)(?P=quote)(?!\w)"
# Without quotes, only a value with a digit: `token=required` is a setting.
_BARE = r"(?<==)(?P<bare>(?=[^\s,;&]{0,200}\d)[^\s,;&'\"`]{6,4000}+)"
_ASSIGNED = re.compile(
    rf"{_NAME}['\"\]]{{0,2}} ?(?:[:=]>? ?)(?:[rbu]?{_QUOTED}|{_BARE})", re.IGNORECASE
)
_IN_ADDRESS = re.compile(r"://[^\s/:@]{1,200}+:(?P<bare>[^\s/@]{1,200}+)@")
_LITERAL = re.compile(_QUOTED)
_SHORTEST_UNMISTAKABLE = 6
_MOST_SOUGHT = 200


def secrets_in(text: str) -> list[str]:
    """List the values that the text gives for a password, a token or a key."""
    found = [*_ASSIGNED.finditer(text), *_IN_ADDRESS.finditer(text)]
    return [match[_value_group(match)] for match in found]


def literals_in(code: str) -> list[str]:
    """List the string literals in a line of code or, with none, the line itself."""
    return [match["quoted"] for match in _LITERAL.finditer(code)] or [code.strip()]


def without_secrets(text: str, known: Iterable[str] = ()) -> str:
    """Hide the text's own secrets, and those `known` from elsewhere, wherever they come."""
    values = list(dict.fromkeys([*known, *secrets_in(text)]))[:_MOST_SOUGHT]
    for value in sorted(filter(None, values), key=len, reverse=True):
        # A password such as "admin" is also a word, so it is hidden only between quotes.
        is_unmistakable = len(value) >= _SHORTEST_UNMISTAKABLE and not value.isalpha()
        for quote in [""] if is_unmistakable else "'\"`":
            text = text.replace(f"{quote}{value}{quote}", f"{quote}{HIDDEN}{quote}")
    return _IN_ADDRESS.sub(_hide_value, _ASSIGNED.sub(_hide_value, text))


def _value_group(match: re.Match[str]) -> str:
    return "bare" if match["bare"] else "quoted"


def _hide_value(match: re.Match[str]) -> str:
    start, end = match.span(_value_group(match))
    return f"{match.string[match.start() : start]}{HIDDEN}{match.string[end : match.end()]}"
