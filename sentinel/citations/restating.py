"""Claims that say their quote again, word for word, and so need no checker."""

import re

from sentinel.citations.folding import fold
from sentinel.citations.wording.quantities import SMALL_NUMBERS

_INTRODUCTION = re.compile(
    r"(?:according to )?(?:the |this )?(?P<source>\S+)"
    r"(?:,| (?:states|shows|says|notes|records|confirms|reports) that) "
)
_SOURCES = ("policy", "record", "incident", "memory", "entry", "report", "history")
_IN_DIGITS = {word: str(number) for word, number in SMALL_NUMBERS.items()}


def restates(claim: str, quote: str, memory_id: str) -> bool:
    """Forgives "INC-1 states that", "the", the marks between words, and "11" for "eleven"."""
    if claim == quote:
        return True
    claim, quoted = fold(claim), _words(fold(quote))
    opening = _INTRODUCTION.match(claim)
    if opening and opening["source"] in (*_SOURCES, memory_id.casefold()):
        return quoted in (_words(claim), _words(claim[opening.end() :]))
    return quoted == _words(claim)


def _words(folded: str) -> list[str]:
    words = (word.rstrip(",.;:'").lstrip("'") for word in folded.split())
    return [_IN_DIGITS.get(word, word) for word in words if word != "the"]
