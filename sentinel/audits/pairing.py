"""Pairs each new claim with the closest old one, in time that grows with their number."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise

from sentinel.text.normalise import normalise
from sentinel.text.scripts import WORD_PATTERN

MOST_CANDIDATES = 32
_MOST_ROUNDS = 3
_COMPARED_WORDS = 100
# Scripts without spaces are compared a character at a time.
_WORD = re.compile(WORD_PATTERN)

Features = frozenset[str]


def pair_closest(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """From positions in `new` to positions in `old`. The shorter side is paired in full."""
    if not old or not new:
        return {}
    free_old, free_new = (dict(enumerate(map(_features, side))) for side in (old, new))
    pairs: dict[int, int] = {}
    for _ in range(_MOST_ROUNDS):
        for _distance, new_at, old_at in sorted(_scored(free_old, free_new)):
            if new_at in free_new and old_at in free_old:
                pairs[new_at] = old_at
                del free_new[new_at], free_old[old_at]
    return pairs | dict(zip(free_new, free_old, strict=False))


def _features(claim: str) -> Features:
    words = [word[0] for word in islice(_WORD.finditer(normalise(claim)), _COMPARED_WORDS)]
    return frozenset([*words, *map(" ".join, pairwise(words))])


def _scored(old: dict[int, Features], new: dict[int, Features]) -> list[tuple[float, int, int]]:
    holders: dict[str, list[int]] = {}
    for old_at, features in old.items():
        for feature in features:
            holders.setdefault(feature, []).append(old_at)
    return [
        (_distance(features, old[old_at]), new_at, old_at)
        for new_at, features in new.items()
        for old_at in _sharing_rarest(features, holders)
    ]


def _sharing_rarest(features: Features, holders: dict[str, list[int]]) -> set[int]:
    found: set[int] = set()
    for _count, feature in sorted((len(holders[one]), one) for one in features if one in holders):
        found.update(holders[feature][:MOST_CANDIDATES])
        if len(found) >= MOST_CANDIDATES:
            break
    return found


def _distance(one: Features, other: Features) -> float:
    shared = len(one & other)
    return 1 - shared / (len(one) + len(other) - shared)
