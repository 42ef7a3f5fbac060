"""How good one ranked list of ids is, given the ids known to be relevant."""

import math
from collections.abc import Collection, Sequence


def ndcg(ranked: Sequence[str], relevant: Collection[str], k: int = 10) -> float:
    """Normalised discounted cumulative gain, 0 to 1. A repeated id earns nothing more."""
    top, wanted = list(ranked[:k]), set(relevant)
    gain = sum(_discount(top.index(found)) for found in sorted(wanted.intersection(top)))
    ideal = sum(map(_discount, range(min(len(wanted), k))))
    return min(gain / ideal, 1.0) if ideal else 0.0


def hit(ranked: Sequence[str], relevant: Collection[str], k: int = 5) -> bool:
    """Whether any of the first k is relevant."""
    return not set(relevant).isdisjoint(ranked[:k])


def _discount(place: int) -> float:
    return 1 / math.log2(place + 2)
