"""What a search index reads from PostgreSQL to catch up."""

import math
from collections.abc import AsyncIterator
from datetime import datetime

from sentinel.db.database import Database, Row
from sentinel.memory.rows import IS_CURRENT
from sentinel.recall.search.types import IndexEntry

PAGE_ROWS = 1_000
_PAGE_BYTES = 8 * 2**20

_STATE = f"""
    serial, id, category, tags, scopes, review_status, grounds_end_at, stands_until, expires_at,
    superseded_from, starts_at, audience, erased_at IS NOT NULL AS is_erased,
    {IS_CURRENT} AS is_current
"""
# `+ 0` keeps the planner on the index of changes.
_CHANGED = f"""
    SELECT {_STATE} FROM memories WHERE namespace = $1 AND changed > $2 AND serial + 0 <= $3
"""
_ADDED = f"""
    SELECT *, count(*) OVER () < listed OR listed = $5 AS has_more FROM (
        SELECT *, count(*) OVER () AS listed, sum(size) OVER (ORDER BY serial) - size AS before
        FROM (
            SELECT {_STATE}, encoded, coalesce(octet_length(encoded), 0) AS size
            FROM memories LEFT JOIN LATERAL (
                SELECT encoded FROM memory_encodings
                WHERE namespace = $1 AND serial = memories.serial AND encoder = $4 LIMIT 1
            ) AS stored ON true
            WHERE namespace = $1 AND serial > $2 AND serial <= $3 ORDER BY serial LIMIT $5
        ) AS added
    ) AS page WHERE before < {_PAGE_BYTES} ORDER BY serial
"""


async def entries_between(
    database: Database, encoder: str, namespace: str, after: int, until: int
) -> AsyncIterator[list[IndexEntry]]:
    """Pages of all that changed between two readings of the memory clock."""
    changed = await database.read(namespace, _CHANGED, after, after) if after else []
    while True:
        added = await database.read(namespace, _ADDED, after, until, encoder, PAGE_ROWS)
        yield [
            *(_entry(row, None) for row in changed),
            *(_entry(row, row["encoded"]) for row in added),
        ]
        if not (added and added[-1]["has_more"]):
            return
        changed, after = [], added[-1]["serial"]


def _entry(row: Row, encoded: bytes | None) -> IndexEntry:
    is_current = row["is_current"]
    can_be_missed = is_current and row["category"] == "policy"
    return IndexEntry(
        serial=row["serial"],
        memory_id=row["id"],
        category=row["category"],
        tags=row["tags"],
        scopes=row["scopes"],
        audience=row["audience"],
        live_from=row["starts_at"].timestamp() if row["starts_at"] else -math.inf,
        live_until=_seconds(row["stands_until"]) if is_current else -math.inf,
        unreviewed_from=(
            -math.inf if row["review_status"] == "pending" else _seconds(row["grounds_end_at"])
        ),
        missed_from=_seconds(
            row["expires_at"] if can_be_missed and not row["superseded_from"] else None
        ),
        encoded=b"" if row["is_erased"] else encoded,
    )


def _seconds(moment: datetime | None) -> float:
    return math.inf if moment is None else moment.timestamp()
