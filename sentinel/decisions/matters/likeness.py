"""Whether two questions are about one matter: alike in meaning, and agreed on what is exact.

A likeness only counts repeats and groups the queue. It never passes a ruling on.
"""

import re
from itertools import combinations, pairwise

from sentinel.text.figures import find_figures
from sentinel.text.identifiers import compounds_in, is_identifier
from sentinel.text.words import STOP_WORDS, WORD, split_words, stem

LEAST_SIMILARITY = 0.62
# One changed word that moves the meaning far is a new subject; ten may be a new way to say it.
MOST_DISTANCE_PER_WORD = 0.055

_NEGATION = re.compile(
    r"\b(?:no|not|never|cannot|without|non|un(?!der|i|less|til)\w{4,}|disabl\w+)\b|n['’]t\b",
    re.IGNORECASE,
)
_SENTENCE_OPENING = re.compile(r"(?:^|[.?!:]\s)\W*\w+")
_ARTICLES = frozenset(["a", "an", "the", "our", "my"])
_OPENING_WORDS = 2


def are_alike(one: str, other: str, similarity: float) -> bool:
    """Judge two questions, given the `similarity` of their embeddings."""
    changed = set(stem(split_words(one))) ^ set(stem(split_words(other)))
    most_distance = min(MOST_DISTANCE_PER_WORD * max(len(changed) - 1, 0.5), 1 - LEAST_SIMILARITY)
    return 1 - similarity <= most_distance and not disagree(one, other)


def disagree(one: str, other: str) -> bool:
    """Find a difference that embeddings barely see: in a name, a figure, a negation or a role."""
    return (
        (_has_own_name(one, other) and _has_own_name(other, one))
        or (_has_own_figure(one, other) and _has_own_figure(other, one))
        or len(_NEGATION.findall(one)) % 2 != len(_NEGATION.findall(other)) % 2
        or _names_change_places(one, other)
        or _is_rearranged(one, other)
    )


def _names(question: str) -> set[str]:
    """The identifiers, and the capitalised words that don't open a sentence, in lower case."""
    words = WORD.findall(_SENTENCE_OPENING.sub(" ", question))
    names = [word for word in words if word[0].isupper() and word not in ("I", "OK")]
    return {name.casefold() for name in [*names, *filter(is_identifier, compounds_in(question))]}


def _has_own_name(one: str, other: str) -> bool:
    return bool(_names(one) - _names(other) - set(split_words(other)))


def _has_own_figure(one: str, other: str) -> bool:
    given = find_figures(other)
    return not all(any(map(figure.is_given_by, given)) for figure in find_figures(one))


def _names_change_places(one: str, other: str) -> bool:
    """Detect "from AWS to Azure" against "from Azure to AWS", by the word before each name."""
    here, there = ({word: last for last, word in pairwise(split_words(q))} for q in (one, other))
    shared = _names(one) & _names(other) & here.keys() & there.keys()
    return any(here[a] == there[b] != here[b] == there[a] for a, b in combinations(shared, 2))


def _is_rearranged(one: str, other: str) -> bool:
    """Detect the same sentence with another small word or order: "to Russia", "from Russia"."""
    first, second = (
        [word for word in split_words(question)[_OPENING_WORDS:] if word not in _ARTICLES]
        for question in (one, other)
    )
    return len(first) == len(second) and first != second and _content(first) == _content(second)


def _content(words: list[str]) -> list[str]:
    return sorted(word for word in words if word not in STOP_WORDS)
