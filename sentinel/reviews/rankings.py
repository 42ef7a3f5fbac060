"""The largest totals of a measure that a reader may see, however many there are."""

from typing import Literal

from sentinel.db.database import Transaction
from sentinel.decisions.rows import IN_SCOPE
from sentinel.schemas.caller import Caller

Measure = Literal["open", "silent", "overruled"]

_MOST_CANDIDATES = 100
_OF_MEASURE = "FROM rankings WHERE namespace = $1 AND measure = $3"
# The totals over every scope only pick candidates; what the reader may see ranks them.
_TOP = f"""
    SELECT label, seen.total FROM (
        (SELECT label {_OF_MEASURE} AND scope_key = '' AND total >= $4
         ORDER BY total DESC LIMIT {_MOST_CANDIDATES})
        UNION
        (SELECT label {_OF_MEASURE} AND scope_key <> '' AND total >= $4
           AND $2::text[] IS NOT NULL AND {IN_SCOPE}
         ORDER BY total DESC LIMIT {_MOST_CANDIDATES})
    ) AS candidate, LATERAL (
        SELECT sum(total)::bigint AS total
        {_OF_MEASURE} AND label = candidate.label AND scope_key <> '' AND {IN_SCOPE}
    ) AS seen
    WHERE seen.total >= $4 ORDER BY seen.total DESC, label LIMIT $5
"""


async def top_labels(
    transaction: Transaction, caller: Caller, measure: Measure, most: int, *, at_least: int = 1
) -> dict[str, int]:
    """Return labels with their totals, the largest first."""
    rows = await transaction.rows(_TOP, caller.scope_limit, measure, at_least, most)
    return {row["label"]: row["total"] for row in rows}
