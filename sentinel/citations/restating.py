"""Claims that say their quote again, word for word, and so need no checker."""

from sentinel.citations.folding import fold
from sentinel.citations.wording.lexicon import words
from sentinel.citations.wording.quantities import SMALL_NUMBERS

# An opening made only of these points at the source and asserts nothing of its own.
_NEUTRAL = words(
    "according to per as in on it is this our that policy record records recorded incident memory "
    "entry report history finding note states stated shows says notes confirms reports"
)
_ENDS_AN_OPENING = (" that", ",", ":")
_MOST_OPENING_WORDS = 8
_IN_DIGITS = {word: str(number) for word, number in SMALL_NUMBERS.items()}


def restates(claim: str, quote: str, memory_id: str) -> bool:
    """Forgives "INC-1 states that", "the", the marks between words, and "11" for "eleven"."""
    if claim == quote:
        return True
    claim, quoted = fold(claim), _words(fold(quote))
    written = claim.split()
    for length in range(1, min(len(written), _MOST_OPENING_WORDS + 1)):
        opening = " ".join(written[:length])
        if not _NEUTRAL.issuperset(set(_words(opening)) - {memory_id.casefold()}):
            break
        if opening.endswith(_ENDS_AN_OPENING) and _words(" ".join(written[length:])) == quoted:
            return True
    return quoted == _words(claim)


def _words(folded: str) -> list[str]:
    bare = (word.rstrip(",.;:'").lstrip("'") for word in folded.split())
    return [_IN_DIGITS.get(word, word) for word in bare if word != "the"]
