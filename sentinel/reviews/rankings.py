"""The largest totals of a measure that a reader may see, however many there are."""

from typing import Literal

from sentinel.db.database import Transaction
from sentinel.decisions.rows import IN_SCOPE
from sentinel.schemas.caller import Caller

Measure = Literal["open", "silent", "overruled"]

_OF_MEASURE = "FROM rankings WHERE namespace = $1 AND measure = $3"
# It steps from one set of scopes to the next, and takes the largest totals of each that the reader
# holds. The first set counts every scope, so it only names candidates, which the rest then rank.
_TOP = f"""
    WITH RECURSIVE sets (scope_key, scopes) AS (
        SELECT ''::bytea, '{{}}'::text[]
        UNION ALL
        SELECT next.* FROM sets, LATERAL (
            SELECT scope_key, scopes {_OF_MEASURE} AND scope_key > sets.scope_key
            ORDER BY scope_key LIMIT 1
        ) AS next WHERE $2::text[] IS NOT NULL
    ), candidates AS (
        SELECT label FROM sets, LATERAL (
            SELECT label, total {_OF_MEASURE} AND scope_key = sets.scope_key AND total >= $4
            ORDER BY total DESC LIMIT $5
        ) AS largest WHERE {IN_SCOPE} GROUP BY label
    )
    SELECT label, seen.total FROM candidates, LATERAL (
        SELECT sum(total)::bigint AS total FROM (
            SELECT * {_OF_MEASURE} AND label = candidates.label OFFSET 0
        ) AS totals WHERE scope_key <> '' AND {IN_SCOPE}
    ) AS seen
    WHERE seen.total >= $4 ORDER BY seen.total DESC, label LIMIT $5
"""


async def top_labels(
    transaction: Transaction, caller: Caller, measure: Measure, most: int, *, at_least: int = 1
) -> dict[str, int]:
    """Return labels with their totals, the largest first."""
    rows = await transaction.rows(_TOP, caller.scope_limit, measure, at_least, most)
    return {row["label"]: row["total"] for row in rows}
