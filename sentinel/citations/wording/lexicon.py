"""What English words mean to the default check: their synonyms, opposites and rivals."""

import re
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

from sentinel.text.words import STOP_WORDS, stem


class Meaning(NamedTuple):
    """ "Rejected" is the opposite of the meaning whose key is "approve"."""

    key: str
    is_opposite: bool = False


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def _lines(name: str) -> list[str]:
    text = files(__package__).joinpath(name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


def _stem(word: str) -> str:
    return word if "_" in word else stem([word])[0]


# Their stems mean something else: "following" is "after", but "follow" is not.
_EXACT_FORMS = words("cleared following applicable acceptable accessible")


def _read_meanings() -> dict[str, Meaning]:
    meanings: dict[str, Meaning] = {}
    for line in _lines("meanings.txt"):
        alike, _, opposite = line.partition("/")
        key = _stem(alike.split()[0])
        for side, is_opposite in ((alike, False), (opposite, True)):
            for word in side.split():
                meanings[word] = Meaning(key, is_opposite)
                if word not in _EXACT_FORMS:
                    meanings.setdefault(_stem(word), meanings[word])
    return meanings


_MEANINGS = _read_meanings()
PHRASES = sorted((word.replace("_", " ") for word in _MEANINGS if "_" in word), reverse=True)
_NEGATIVE_PREFIX = re.compile(r"(?:un(?!der|i[tqvof]|less|til)|non)(?=\w{4})")
_BRITISH_ENDING = re.compile(r"(?<=\w{3}[iy])s(?=(?:e[ds]?|ing|ations?)$)")


@lru_cache(maxsize=50_000)
def meaning_of(word: str) -> Meaning:
    """`word` is in lower case."""
    root = _stem(word)
    if known := _MEANINGS.get(word) or _MEANINGS.get(root):
        return known
    if prefix := _NEGATIVE_PREFIX.match(word):
        key, is_opposite = meaning_of(word[prefix.end() :])
        return Meaning(key, not is_opposite)
    return Meaning(_stem(_BRITISH_ENDING.sub("z", word)))


def keys(listed: str) -> frozenset[str]:
    return frozenset(meaning_of(word).key for word in listed.split())


def _read_rivals() -> dict[Meaning, set[Meaning]]:
    rivals: dict[Meaning, set[Meaning]] = {}
    for line in _lines("contrasts.txt"):
        said, _, given = line.partition(">")
        for word in said.split():
            rivals.setdefault(meaning_of(word), set()).update(
                map(meaning_of, (given or said).split())
            )
    return rivals


RIVALS = _read_rivals()
SMALL_WORDS = (STOP_WORDS - {"before", "after"}) | words(
    """
    across against along already although among another around cannot currently did either else
    even ever every except furthermore hence however itself just many moreover much neither never
    nobody none nothing now nowhere off onto own per previously rather several since still
    themselves therefore though throughout thus toward towards under unless upon various via well
    whenever whereas whether whose within without yet always most least few
    """
)
# How a claim points at its source: "the policy states that...". These words assert nothing.
_REPORTING = words(
    """
    according confirm demonstrate describe entry establish explain history incident indicate
    memory mention note past policy precedent previous quote record report rule said say show shown
    specify state stipulate
    """
)
_REPORTING_STEMS = frozenset(map(_stem, _REPORTING))
_ORDINARY = frozenset(_stem(word) for line in _lines("ordinary.txt") for word in line.split())
_ORDINARY_ENDING = re.compile(r"\w{3}(?:ing|[ts]ion|ment|ial|ity|[ae]nce|ive|ure|ed|ly|ous|ble)s?$")
_PLACES = keys("usa eu uk")


def is_reporting(word: str) -> bool:
    return _stem(word) in _REPORTING_STEMS


def is_ordinary(word: str) -> bool:
    """Whether a capital is a poor sign that this word is a name."""
    root = _stem(word)
    if root in _MEANINGS or word in _MEANINGS:
        return meaning_of(word).key not in _PLACES
    return root in _ORDINARY or root in _REPORTING_STEMS


def has_ordinary_ending(word: str) -> bool:
    return bool(_ORDINARY_ENDING.search(word))
