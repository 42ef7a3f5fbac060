"""What a search index reads from PostgreSQL to catch up."""

import math
from collections.abc import AsyncIterator
from datetime import datetime

from sentinel.db.database import Database, Row
from sentinel.recall.embedding_pool import EmbeddingPool
from sentinel.recall.search.types import IndexEntry

PAGE_ROWS = 4_000
_REENCODED_PER_PAGE = 256

_STATE = """
    serial, id, category, tags, scopes, review_status, grounds_end_at, stands_until, expires_at,
    superseded_from, erased_at IS NOT NULL AS is_erased,
    coalesce(replaced_at, retracted_at, erased_at) IS NULL AS is_current
"""
# `+ 0` keeps the planner on the index of changes.
_CHANGED = f"""
    SELECT {_STATE} FROM memories WHERE namespace = $1 AND changed > $2 AND serial + 0 <= $3
"""
_ADDED = f"""
    SELECT {_STATE}, (
        SELECT encoded FROM memory_encodings
        WHERE namespace = $1 AND serial = memories.serial AND encoder = $4
    ) AS encoded
    FROM memories WHERE namespace = $1 AND serial > $2 AND serial <= $3
    ORDER BY serial LIMIT $5
"""
# The row lock waits out an erasure in progress, so that it can't be undone here.
_STORE_ENCODING = """
    INSERT INTO memory_encodings (namespace, serial, encoder, encoded)
    SELECT $1, serial, $3, $4 FROM memories
    WHERE namespace = $1 AND serial = $2 AND erased_at IS NULL FOR SHARE
    ON CONFLICT DO NOTHING
"""


async def entries_between(
    database: Database, encoding: EmbeddingPool, namespace: str, after: int, until: int
) -> AsyncIterator[list[IndexEntry]]:
    """Pages of all that changed between two readings of the memory clock."""
    changed = await database.read(namespace, _CHANGED, after, after) if after else []
    while True:
        added = await database.read(namespace, _ADDED, after, until, encoding.name, PAGE_ROWS)
        unencoded = [row["serial"] for row in added if not (row["encoded"] or row["is_erased"])]
        fresh = await reencode(database, encoding, namespace, unencoded)
        yield [
            *(_entry(row, None) for row in changed),
            *(_entry(row, row["encoded"] or fresh.get(row["serial"], b"")) for row in added),
        ]
        if len(added) < PAGE_ROWS:
            return
        changed, after = [], added[-1]["serial"]


async def reencode(
    database: Database, encoding: EmbeddingPool, namespace: str, serials: list[int]
) -> dict[int, bytes]:
    """Versions that were written under another embedding model."""
    fresh: dict[int, bytes] = {}
    for start in range(0, len(serials), _REENCODED_PER_PAGE):
        async with database.transaction(namespace) as transaction:
            rows = await transaction.rows(
                """SELECT serial, id, text FROM memories
                   WHERE namespace = $1 AND serial = ANY($2) AND erased_at IS NULL""",
                serials[start : start + _REENCODED_PER_PAGE],
            )
        blobs = await encoding.memories((row["id"], row["text"]) for row in rows)
        page = {row["serial"]: blob for row, blob in zip(rows, blobs, strict=True)}
        async with database.transaction(namespace) as transaction:
            arguments = [(serial, encoding.name, blob) for serial, blob in page.items()]
            await transaction.run_each(_STORE_ENCODING, arguments)
        fresh |= page
    return fresh


def _entry(row: Row, encoded: bytes | None) -> IndexEntry:
    is_current = row["is_current"]
    can_be_missed = is_current and row["category"] == "policy"
    return IndexEntry(
        serial=row["serial"],
        memory_id=row["id"],
        category=row["category"],
        tags=row["tags"],
        scopes=row["scopes"],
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
