"""What follows for decisions when a memory changes.

A decision lasts no longer than the clauses behind it, and is read no more widely than the memories
that it saw. Its end is stored on it and on its memory, so that reads enforce it without a sweep.
"""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

from sentinel.db.database import Transaction
from sentinel.decisions.attempts import add_attempt_scopes
from sentinel.decisions.clauses import Ground, SplitText
from sentinel.decisions.grounds import read_documents
from sentinel.decisions.reopening import reopen_lapsed
from sentinel.decisions.rows import READABLE, reader
from sentinel.decisions.store.decisions import add_scopes
from sentinel.decisions.store.grounds import carry_grounds, follow_memories
from sentinel.ledger.journal import Change
from sentinel.memory.store import restrict_decision_versions, set_grounds_end
from sentinel.schemas.caller import Caller

_RESTED_ON = """
    SELECT id, version FROM unnest((SELECT $2::text[])) AS shaken (memory), LATERAL (
        SELECT id, version FROM memories
        WHERE namespace = $1 AND id = memory AND replaced_at IS NULL AND decision_id IS NULL
          AND EXISTS (SELECT FROM decision_memories
                      WHERE namespace = $1 AND memory_id = memory AND part = 'ground' OFFSET 0)
        OFFSET 0) AS found
"""
_GROUNDS_AT = """
    SELECT DISTINCT memory_id, version, span_start, span_end FROM decision_memories
    WHERE namespace = $1 AND memory_id = $2 AND part = 'ground' AND ground_version = $3
      AND NOT is_historic
"""
_RULINGS_ON = f"""
    SELECT memory_id, version, span_start, span_end, decision_id FROM decision_memories AS ground
    WHERE namespace = $1 AND memory_id = ANY($5) AND is_ruling AND NOT is_historic AND EXISTS (
        SELECT FROM decisions WHERE {READABLE} AND id = ground.decision_id
          AND review_status IN ('approved', 'corrected') AND (grounds_end_at <= $6) IS NOT TRUE)
"""
# From memories to the decisions that saw them, and on to their memories, repeats and follow-ups.
# Each is visited once, and one that has the scopes has already passed them on.
_REACHED = """
    WITH RECURSIVE reached (is_decision, id) AS (
        SELECT false, unnest($2::text[]) COLLATE "C"
        UNION
        SELECT next.* FROM reached, LATERAL (
            SELECT true, id FROM decisions
            WHERE namespace = $1 AND NOT reached.is_decision AND NOT scopes @> $3
              AND id = ANY(ARRAY(SELECT decision_id FROM decision_memories
                                 WHERE namespace = $1 AND memory_id = reached.id))
            UNION ALL
            SELECT true, id FROM decisions
            WHERE namespace = $1 AND reached.is_decision AND NOT scopes @> $3
              AND (ruling_id = reached.id OR copied_from = reached.id OR follows = reached.id)
            UNION ALL
            SELECT false, id FROM memories
            WHERE namespace = $1 AND reached.is_decision AND decision_id = reached.id
        ) AS next
    )
    SELECT is_decision, array_agg(id) FROM reached GROUP BY is_decision
"""


async def follow_memory_changes(change: Change) -> None:
    """Bring decisions in line with what a change did to memories. It runs after every change."""
    effects = change.memory
    by_scopes: dict[frozenset[str], list[str]] = defaultdict(list)
    for memory_id, scopes in effects.restricted.items():
        by_scopes[frozenset(scopes)].append(memory_id)
    shaken = {memory_id for memory_id, _ in effects.shaken}
    for added, memory_ids in by_scopes.items():
        await _spread_scopes(change, memory_ids, sorted(added))
    if shaken and (rested_on := await change.rows(_RESTED_ON, shaken)):
        await _follow_sources(change, {row["id"]: row["version"] for row in rested_on})


async def rulings_to_reopen(
    transaction: Transaction, caller: Caller, new_texts: Mapping[str, str | None], now: datetime
) -> list[str]:
    """Return the readable rulings that would reopen if memories got these texts. None ends one."""
    resting: dict[str, dict[Ground, list[str]]] = defaultdict(lambda: defaultdict(list))
    for *ground, decision_id in await transaction.rows(
        _RULINGS_ON, *reader(caller), list(new_texts), now
    ):
        resting[ground[0]][Ground(*ground)].append(decision_id)
    reopened: set[str] = set()
    for memory_id, rulings in resting.items():
        text = new_texts[memory_id]
        kept = [] if text is None else await _kept_in(transaction, SplitText(text), rulings)
        reopened.update(one for ground in rulings.keys() - kept for one in rulings[ground])
    return sorted(reopened)


async def _follow_sources(change: Change, current_versions: Mapping[str, int]) -> None:
    written = {event.subject for event in change.events if event.kind == "memory.written"}
    rewritten = written & current_versions.keys()
    for memory_id in rewritten:
        version = current_versions[memory_id]
        if rows := await change.rows(_GROUNDS_AT, memory_id, version - 1):
            (document,) = (await read_documents(change, [(memory_id, version)])).values()
            kept = await _kept_in(change, document, [Ground(*row) for row in rows])
            await carry_grounds(change, memory_id, version - 1, kept)
    if ends := await follow_memories(change, list(current_versions), rewritten):
        await set_grounds_end(change, ends)
        while await reopen_lapsed(change):
            pass


async def _kept_in(
    transaction: Transaction, document: SplitText, grounds: Iterable[Ground]
) -> list[Ground]:
    """Return those of one memory's grounds whose clauses are all in `document`."""
    by_version: dict[tuple[str, int], list[Ground]] = defaultdict(list)
    for ground in grounds:
        by_version[ground.memory_id, ground.version].append(ground)

    def kept_of(earlier: SplitText, cited: Collection[Ground]) -> list[Ground]:
        return [ground for ground in cited if document.keeps(earlier, ground.span)]

    kept = []
    for version, cited in by_version.items():
        earlier = (await read_documents(transaction, [version]))[version]
        kept += await asyncio.to_thread(kept_of, earlier, cited)
    return kept


async def _spread_scopes(change: Change, memory_ids: list[str], scopes: list[str]) -> None:
    reached = {row[0]: row[1] for row in await change.rows(_REACHED, memory_ids, scopes)}
    decision_ids = reached.get(True, [])
    await add_attempt_scopes(change, decision_ids, reached[False], scopes)
    if decision_ids:
        await add_scopes(change, decision_ids, scopes)
        await restrict_decision_versions(change, decision_ids, scopes)
