"""How deep each profile searches, and how `pattern` spreads its results over time."""

from collections import defaultdict
from itertools import chain, zip_longest
from typing import TypeVar

from sentinel.schemas.fields import MAX_TOP_K
from sentinel.schemas.memory import Recalled
from sentinel.schemas.recall import RecallOptions

AnyRecalled = TypeVar("AnyRecalled", bound=Recalled)

PATTERN_CANDIDATES_PER_RESULT = 10


def depth(options: RecallOptions) -> int:
    if options.profile != "pattern":
        return options.top_k
    return min(options.top_k * PATTERN_CANDIDATES_PER_RESULT, 2 * MAX_TOP_K)


def spread_over_time(candidates: list[AnyRecalled], count: int) -> list[AnyRecalled]:
    """Cuts the candidates' span into `count` periods and takes the best of each in turn.

    So one busy week can't hide the same thing happening a year before. Best first, in and out.
    """
    times = [memory.occurred_at.timestamp() for memory in candidates if memory.occurred_at]
    if len(candidates) <= count or len(set(times)) < 2:
        return candidates[:count]
    start, period_seconds = min(times), (max(times) - min(times)) / count
    periods: defaultdict[int | None, list[int]] = defaultdict(list)
    for rank, memory in enumerate(candidates):
        when = memory.occurred_at
        period = min(int((when.timestamp() - start) / period_seconds), count - 1) if when else None
        periods[period].append(rank)
    turns = (
        sorted(rank for rank in turn if rank is not None) for turn in zip_longest(*periods.values())
    )
    return [candidates[rank] for rank in sorted(list(chain.from_iterable(turns))[:count])]
