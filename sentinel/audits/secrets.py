"""Hide the secrets that a scanner reports, so that a finding never stores what it found."""

import re
from collections.abc import Iterable

HIDDEN = "[hidden]"

# A person chooses these, so one may be any word.
_CHOSEN = r"(?:pass(?:word|wd|phrase)|pwd|secret|credential)"
_KEY = r"(?:api|access|private|secret)[ _-]?key"
_NAME = rf"(?:{_CHOSEN}|{_KEY}|token)s?"
_GAP = r"[ \t]{0,40}+"
_NAME_END = rf"['\"\]]{{0,2}}{_GAP}"
_EQUALS = rf"{_NAME_END}(?::=|=>|={{1,3}}+){_GAP}"
_COLON = rf"{_NAME_END}:(?!=){_GAP}"
_FLAG = r"(?<![\w-])--?(?:\w{1,40}-){0,4}"
_ARGUMENT = rf"[ \t]{_GAP}(?!-)"
_SCHEME = rf"(?:authorization(?:{_COLON}|{_EQUALS})['\"]?+(?:[a-z]{{1,20}}+ )?+|\bbearer )"

# A quote inside a value, as in 'it's', doesn't end it.
_INSIDE = r"(?:(?!(?P=quote)).){1,4000}+"
_QUOTED = rf"(?P<quote>['\"`])(?P<quoted>{_INSIDE}(?:(?P=quote)(?=\w){_INSIDE}){{0,8}}+)(?P=quote)"
# Punctuation ends a bare value only before a space, a closing quote or the next `name=`.
_END = r"(?:[.,;)]{0,4}+(?:\s|['\"`](?!\w)|$)|[,;&]\w{1,100}=)"
_IS_LABEL = rf"[\w.-]{{0,100}}?(?:{_NAME}|authorization){_NAME_END}[:=]|{_FLAG}{_NAME}\s"
_BARE = rf"(?!{re.escape(HIDDEN)}|{_IS_LABEL})(?P<bare>(?:(?!{_END})\S){{1,4000}}+)"
# What prose would have there: a short word, in one case or capitalised, or a small number.
_WORD = r"\(?(?-i:[^\W\d_][^\W\dA-Z_]{0,14}+|[A-Z]{1,15}+)"
_NO_WORD = rf"(?!(?:{_WORD}(?:[-/']{_WORD}){{0,3}}|\d{{1,3}}+):?{_END})"
_ENDS_CLAUSE = rf"(?=\S{{1,200}}+(?:(?<=[.,;])|{_GAP}(?:[\r\n(]|$)))"

# Each label, with what must hold of the unquoted value after it.
_LABELS = [
    (rf"(?:{_CHOSEN}|{_KEY})s?{_EQUALS}|{_FLAG}(?:{_CHOSEN}|{_KEY}){_ARGUMENT}", ""),
    (rf"{_CHOSEN}{_COLON}", _ENDS_CLAUSE),
    (rf"{_NAME}(?:{_EQUALS}|{_COLON})|{_FLAG}{_NAME}{_ARGUMENT}|{_SCHEME}", _NO_WORD),
]
_LABELLED = [
    re.compile(rf"(?:{label})(?:[rbu]?{_QUOTED}|['\"`]?+{condition}{_BARE})", re.IGNORECASE)
    for label, condition in _LABELS
]
_ANY_NAME = re.compile(rf"{_NAME}|authorization|bearer")
_IN_ADDRESS = re.compile(r"://[^\s/:@]{1,200}+:(?P<bare>[^\s/@]{1,200}+)@")
_LITERAL = re.compile(_QUOTED)
_SHORTEST_UNMISTAKABLE = 6
_MOST_SOUGHT = 200


def secrets_in(text: str) -> list[str]:
    """List the values that the text gives for a password, a token or a key."""
    found = [match for pattern in _patterns_for(text) for match in pattern.finditer(text)]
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
    for pattern in _patterns_for(text):
        text = pattern.sub(_hide_value, text)
    return text


def _patterns_for(text: str) -> list[re.Pattern[str]]:
    """Skip the slower patterns for a text with no label, as most have none."""
    return [*_LABELLED, _IN_ADDRESS] if _ANY_NAME.search(text.lower()) else [_IN_ADDRESS]


def _value_group(match: re.Match[str]) -> str:
    return "bare" if match["bare"] else "quoted"


def _hide_value(match: re.Match[str]) -> str:
    start, end = match.span(_value_group(match))
    return f"{match.string[match.start() : start]}{HIDDEN}{match.string[end : match.end()]}"
