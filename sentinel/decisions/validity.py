"""A decision lasts no longer, and is read no more widely, than the memories behind it.

`grounds_end_at` is when the first of its cited memories stops standing, or its approval ends. It
is stored on the decision and on its memory, so that reads enforce it without waiting for a sweep.
Once that time has passed it never moves: only a new verdict gives a decision new grounds.
"""

from sentinel.db.scopes import with_scopes
from sentinel.ledger.journal import SERVICE_ACTOR, Change, Journal
from sentinel.memory.rows import status_sql
from sentinel.memory.store import restrict_decision_versions, set_grounds_end

REOPENED_AT_ONCE = 500

_GROUNDS = """
    decision_memories AS ground JOIN memories
      ON memories.namespace = $1 AND memories.id = memory_id AND memories.version = ground_version
    WHERE ground.namespace = $1 AND ground.decision_id = decisions.id
"""
END_OF_GROUNDS = f"least(valid_until, (SELECT min(stands_until) FROM {_GROUNDS}))"
_REFRESH = f"""
    WITH fresh AS (
        SELECT id, {END_OF_GROUNDS} AS end_at FROM decisions
        WHERE namespace = $1 AND (grounds_end_at IS NULL OR grounds_end_at > $2)
          AND retention_reason IN ('high_risk', 'flagged', 'reviewed')
          AND id = ANY(ARRAY(
            SELECT decision_id FROM unnest($3::text[], $4::integer[]) AS shaken (id, version)
            JOIN decision_memories
              ON namespace = $1 AND memory_id = shaken.id AND ground_version = shaken.version))
    )
    UPDATE decisions SET grounds_end_at = CASE WHEN end_at < $2 THEN $2 ELSE end_at END
    FROM fresh
    WHERE namespace = $1 AND decisions.id = fresh.id AND grounds_end_at IS DISTINCT FROM end_at
    RETURNING decisions.id, grounds_end_at
"""
_DUE = "namespace = $1 AND review_status IN ('approved', 'corrected') AND grounds_end_at <= $2"
_REOPEN = f"""
    UPDATE decisions
    SET review_status = 'reopened', awaiting_since = grounds_end_at,
        reopened_because = concat_ws(' ',
            CASE WHEN valid_until <= $2 THEN 'Its end date has passed.' END,
            (SELECT string_agg(memory_id || CASE
                        WHEN coalesce(erased_at, retracted_at) IS NULL AND replaced_at IS NOT NULL
                        THEN ' has changed.'
                        WHEN {status_sql("$2")} = 'expired' THEN ' has expired.'
                        ELSE ' was ' || {status_sql("$2")} || '.' END, ' ' ORDER BY memory_id)
             FROM {_GROUNDS} AND stands_until <= $2))
    WHERE namespace = $1
      AND id = ANY(ARRAY(SELECT id FROM decisions WHERE {_DUE} LIMIT {REOPENED_AT_ONCE}))
    RETURNING id, reopened_because
"""


async def follow_memory_changes(change: Change) -> None:
    """A decision's memory may be another's ground, so this repeats until nothing moves."""
    effects = change.memory
    while effects.shaken or effects.restricted:
        shaken, restricted = list(effects.shaken), dict(effects.restricted)
        effects.shaken.clear()
        effects.restricted.clear()
        for memory_id, scopes in restricted.items():
            await _restrict_decisions_that_saw(change, memory_id, sorted(scopes))
        if shaken and (
            moved := await change.rows(_REFRESH, change.now, *zip(*shaken, strict=True))
        ):
            await set_grounds_end(change, {row[0]: row[1] for row in moved})
            await record_reopenings(change)


async def record_reopenings(change: Change) -> int:
    rows = await change.rows(_REOPEN, change.now)
    for row in rows:
        change.record("decision.reopened", row["id"], because=row["reopened_because"])
    return len(rows)


async def reopen_due(journal: Journal, namespace: str) -> int:
    """Call it before reading review states: time alone may have ended an approval."""
    reopened = 0
    while True:
        async with journal.database.transaction(namespace) as transaction:
            sql = f"SELECT id FROM decisions WHERE {_DUE} ORDER BY grounds_end_at LIMIT 1"
            if not await transaction.value(sql, journal.clock()):
                return reopened
        async with journal.change(namespace, SERVICE_ACTOR) as change:
            reopened += await record_reopenings(change)


async def _restrict_decisions_that_saw(change: Change, memory_id: str, scopes: list[str]) -> None:
    widen = f"SET scopes = {with_scopes('$3')} WHERE namespace = $1 AND NOT scopes @> $3"
    await change.run(f"UPDATE model_attempts {widen} AND $2 = ANY(memory_ids)", memory_id, scopes)
    decision_ids = await change.column(
        f"""UPDATE decisions {widen} AND id = ANY(ARRAY(
                SELECT decision_id FROM decision_memories WHERE namespace = $1 AND memory_id = $2))
            RETURNING id""",
        *(memory_id, scopes),
    )
    await restrict_decision_versions(change, decision_ids, scopes)
