"""Which versions were in force at another time, or by what we knew at another time."""

from datetime import datetime
from typing import Literal

from sentinel.db.database import Transaction
from sentinel.schemas.recall import RecallOptions

Standing = Literal["live", "evidence", "unreviewed", "missed"]

# $2 is the time in question, $3 the limit of our knowledge, $4 `as_of` if it was given.
_IN_FORCE = """
    WITH known AS (
        SELECT DISTINCT ON (id) id, serial, supersedes, written_expires_at, expires_at,
               review_status, grounds_end_at, starts_at, withdrawn_at,
               coalesce(occurred_at, recorded_at) AS happened_at
        FROM memories
        WHERE namespace = $1 AND recorded_at <= $3 AND (retracted_at IS NULL OR retracted_at > $3)
          AND ($4::timestamptz IS NULL OR coalesce(occurred_at, recorded_at) <= $4)
        ORDER BY id, version DESC
    ), in_force AS (
        SELECT serial, (review_status = 'pending' OR grounds_end_at <= $3) IS TRUE AS is_unreviewed
        FROM known
        WHERE id NOT IN (
                SELECT supersedes FROM known WHERE supersedes IS NOT NULL AND happened_at <= $2
                  AND (withdrawn_at < starts_at AND withdrawn_at <= $3) IS NOT TRUE)
          AND id NOT IN (
                SELECT id FROM memories WHERE namespace = $1 AND withdrawn_at <= least($2, $3)
                  AND (replaced_at <= least($2, $3)) IS NOT TRUE)
          AND (starts_at > $2) IS NOT TRUE
          AND (review_status = 'pending' AND grounds_end_at <= $2) IS NOT TRUE
          AND (expires_at IS NULL OR (coalesce((
                SELECT expires_at FROM reaffirmations
                WHERE namespace = $1 AND serial = known.serial AND at <= least($2, $3)
                ORDER BY at DESC LIMIT 1), written_expires_at) <= $2) IS NOT TRUE)
    )
    SELECT is_unreviewed, array_agg(serial) FROM in_force GROUP BY is_unreviewed
"""


async def serials_in_force(
    transaction: Transaction, options: RecallOptions, now: datetime
) -> dict[Standing, list[int]]:
    known_at = options.known_at or now
    rows = await transaction.rows(_IN_FORCE, options.as_of or known_at, known_at, options.as_of)
    found = {row[0]: row[1] for row in rows}
    evidence, unreviewed = found.get(False, []), found.get(True, [])
    return {"live": evidence + unreviewed, "evidence": evidence, "unreviewed": unreviewed}
