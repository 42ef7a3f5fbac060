"""Pair each new claim with the old one that it rewords, in time that grows with their number."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from sentinel.text.identifiers import Parts, compounds_in, is_identifier, parts_of
from sentinel.text.words import content_stems

MOST_CANDIDATES = 32
_MOST_ROUNDS = 3
_COMPARED_CHARACTERS = 1_000
# Of the shorter claim's words.
_LEAST_SHARED = 1 / 3


class _Traits(NamedTuple):
    """`features` are the words and their pairs. `names` are identifiers, such as a CVE's."""

    words: frozenset[str]
    features: frozenset[str]
    names: frozenset[Parts]


def pair_closest(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Map positions in `new` to positions in `old`, closest first. Unrelated claims stay apart."""
    if not old or not new:
        return {}
    free_old, free_new = (dict(enumerate(map(_traits, side))) for side in (old, new))
    pairs: dict[int, int] = {}
    for _ in range(_MOST_ROUNDS):
        scored = sorted(_scored(free_old, free_new))
        if not scored:
            break
        for _distance, new_at, old_at in scored:
            if new_at in free_new and old_at in free_old:
                pairs[new_at] = old_at
                del free_new[new_at], free_old[old_at]
    return pairs


def _traits(claim: str) -> _Traits:
    claim = claim[:_COMPARED_CHARACTERS]
    words = content_stems(claim)
    # With a dot it is a version, which may move while the finding stays.
    names = [one for one in compounds_in(claim) if is_identifier(one) and "." not in one]
    return _Traits(
        frozenset(words),
        frozenset([*words, *map(" ".join, pairwise(words))]),
        frozenset(map(parts_of, names)),
    )


def _scored(old: dict[int, _Traits], new: dict[int, _Traits]) -> list[tuple[float, int, int]]:
    holders: dict[str, list[int]] = {}
    for old_at, traits in old.items():
        for feature in traits.features:
            holders.setdefault(feature, []).append(old_at)
    return [
        (_distance(traits, old[old_at]), new_at, old_at)
        for new_at, traits in new.items()
        for old_at in _sharing_rarest(traits.features, holders)
        if _are_related(traits, old[old_at])
    ]


def _sharing_rarest(features: frozenset[str], holders: dict[str, list[int]]) -> set[int]:
    found: set[int] = set()
    for _count, feature in sorted((len(holders[one]), one) for one in features if one in holders):
        found.update(holders[feature][:MOST_CANDIDATES])
        if len(found) >= MOST_CANDIDATES:
            break
    return found


def _are_related(one: _Traits, other: _Traits) -> bool:
    name_other_things = one.names - other.names and other.names - one.names
    fewest = min(len(one.words), len(other.words))
    return not name_other_things and len(one.words & other.words) >= fewest * _LEAST_SHARED


def _distance(one: _Traits, other: _Traits) -> float:
    shared = len(one.features & other.features)
    return 1 - shared / (len(one.features) + len(other.features) - shared)
