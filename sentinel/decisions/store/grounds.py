"""Writes to the memories that a decision saw, and to the clauses that it rests on.

A ground keeps the `version` and span that were cited. Its `ground_version` moves on to each later
version that keeps those clauses, and the decision rests on that one. `watched_until` is when the
memory's latest version stops standing, and `moves` counts what has happened to it before that.
"""

from collections.abc import Collection
from datetime import datetime
from typing import Literal

from sentinel.decisions.clauses import Ground
from sentinel.decisions.grounds import END_OF_GROUNDS, GROUND_ENDS_AT, TrackedGround
from sentinel.ledger.journal import Change

# `missed` is expired policy that it would have been shown; `quoted` is by a verdict alone.
MemoryPart = Literal["shown", "cited", "missed", "quoted"]

_INSERT = """
    INSERT INTO decision_memories (
        namespace, decision_id, memory_id, version, part, span_start, span_end, ground_version,
        watched_until, is_historic, is_ruling)
    SELECT $1, $2, * FROM unnest(
        $3::text[], $4::integer[], $5::text[], $6::integer[], $7::integer[], $8::integer[],
        $9::timestamptz[], $10::boolean[], $11::boolean[])
    ON CONFLICT DO NOTHING
"""
_CARRY = """
    UPDATE decision_memories SET ground_version = ground_version + 1
    FROM unnest($4::integer[], $5::integer[], $6::integer[]) AS kept (cited, first, last)
    WHERE namespace = $1 AND memory_id = $2 AND part = 'ground' AND ground_version = $3
      AND NOT is_historic AND (version, span_start, span_end) = (cited, first, last)
"""
_IS_LEFT_BEHIND = "memories.id = ANY($3) AND ground_version < memories.version AND NOT is_historic"
_WATCH = f"""
    UPDATE decision_memories AS ground
    SET watched_until = {GROUND_ENDS_AT},
        moves = moves + ({_IS_LEFT_BEHIND})::integer
            + ((watched_until <= $4) IS TRUE AND ({GROUND_ENDS_AT} <= $4) IS NOT TRUE)::integer
    FROM memories
    WHERE memories.namespace = $1 AND memories.id = ANY($2) AND replaced_at IS NULL
      AND ground.namespace = $1 AND memory_id = memories.id AND part = 'ground'
      AND (watched_until IS DISTINCT FROM {GROUND_ENDS_AT} OR ({_IS_LEFT_BEHIND}))
"""
# An end that has passed never moves: only a new verdict gives a decision new grounds.
_REFRESH_ENDS = f"""
    WITH fresh AS (
        SELECT id, {END_OF_GROUNDS} AS end_at FROM decisions
        WHERE namespace = $1 AND (grounds_end_at IS NULL OR grounds_end_at > $3)
          AND ruling_id IS NULL
          AND (review_status IN ('approved', 'corrected')
               OR retention_reason IN ('high_risk', 'flagged'))
          AND id = ANY(ARRAY(SELECT decision_id FROM decision_memories
                             WHERE namespace = $1 AND memory_id = ANY($2) AND part = 'ground'))
    )
    UPDATE decisions SET grounds_end_at = CASE WHEN end_at < $3 THEN $3 ELSE end_at END
    FROM fresh
    WHERE namespace = $1 AND decisions.id = fresh.id AND grounds_end_at IS DISTINCT FROM end_at
    RETURNING decisions.id, grounds_end_at
"""


async def insert_memories(
    change: Change,
    decision_id: str,
    seen: Collection[tuple[str, int, MemoryPart]],
    grounds: Collection[TrackedGround],
    *,
    is_ruling: bool = False,
) -> None:
    """Record the memory versions that a decision saw, and the clauses that it rests on."""
    rows: list[tuple[object, ...]] = [(*one, 0, 0, None, None, False, False) for one in seen]
    for one in grounds:
        memory_id, version, start, end = one.ground
        watched = (one.ground_version, one.ends_at, one.historic, is_ruling)
        rows.append((memory_id, version, "ground", start, end, *watched))
    if rows:
        await change.run(_INSERT, decision_id, *zip(*rows, strict=True))


async def clear_grounds(change: Change, decision_id: str, repeat_ids: Collection[str]) -> None:
    """Make way for a verdict's grounds. Its repeats keep their own, which bear no ruling."""
    await change.run(
        """WITH own AS (DELETE FROM decision_memories
                        WHERE namespace = $1 AND decision_id = $2 AND part = 'ground')
           UPDATE decision_memories SET is_ruling = false
           WHERE namespace = $1 AND decision_id = ANY($3) AND is_ruling""",
        *(decision_id, repeat_ids),
    )


async def carry_grounds(
    change: Change, memory_id: str, from_version: int, kept: Collection[Ground]
) -> None:
    """Move the grounds that a memory's next version keeps on to that version."""
    if kept:
        _, *spans = zip(*kept, strict=True)
        await change.run(_CARRY, memory_id, from_version, *spans)


async def follow_memories(
    change: Change, memory_ids: Collection[str], rewritten_ids: Collection[str]
) -> dict[str, datetime | None]:
    """Note what has become of these memories, and return each decision's end that it moved."""
    await change.run(_WATCH, memory_ids, rewritten_ids, change.now)
    return {row[0]: row[1] for row in await change.rows(_REFRESH_ENDS, memory_ids, change.now)}
