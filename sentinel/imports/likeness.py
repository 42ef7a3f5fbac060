"""How much two texts share, for telling an edition of a record from another record."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from datetime import datetime

from sentinel.text.words import content_stems

ALIKE = 0.5
NEARLY_SAME = 0.8


def words_of(text: str) -> frozenset[str]:
    return frozenset(content_stems(text))


def overlap(one: Set[str], other: Set[str]) -> float:
    """Return the share of all their words that both have, from 0 to 1."""
    shared = len(one & other)
    return shared and shared / (len(one) + len(other) - shared)


def likeness(one: str, other: str) -> float:
    return 1.0 if one == other else overlap(words_of(one), words_of(other))


def dates_differ(one: datetime | None, other: datetime | None) -> bool:
    return bool(one and other and one != other)


def likenesses(
    new: Mapping[str, str], old: Mapping[str, str], others: Sequence[str]
) -> dict[tuple[str, str], float]:
    """Score each pair of a new and an old text that are alike, by their keys.

    Words that most of `others` have too are their template, and don't count.
    """
    counts = Counter(word for text in others for word in words_of(text))
    template = {word for word, count in counts.items() if count > max(len(others) / 2, 1)}
    old_words = {key: words_of(text) - template for key, text in old.items()}
    scores = {}
    for key, text in new.items():
        words = words_of(text) - template
        for old_key, other in old_words.items():
            if (score := overlap(words, other)) >= ALIKE:
                scores[key, old_key] = score
    return scores
