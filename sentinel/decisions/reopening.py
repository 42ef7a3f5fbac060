"""Reopening a ruling, with the repeats that were closed with it."""

from collections.abc import Collection, Mapping
from datetime import datetime

from sentinel.db.database import Database, Transaction
from sentinel.decisions.grounds import read_grounds, what_gave_way
from sentinel.decisions.life_cycle import Reopened
from sentinel.decisions.store.decisions import record_reopenings
from sentinel.ledger.journal import Change
from sentinel.memory.store import set_grounds_end

REOPENED_AT_ONCE = 500

_UPHELD = "namespace = $1 AND review_status IN ('approved', 'corrected')"
_DUE = f"""
    SELECT id, grounds_end_at, valid_until FROM decisions
    WHERE {_UPHELD} AND grounds_end_at <= $2 ORDER BY grounds_end_at LIMIT {{}}
"""


async def any_due(database: Database, namespace: str, now: datetime) -> bool:
    return bool(await database.read(namespace, _DUE.format(1), now))


async def rulings_among(transaction: Transaction, decision_ids: Collection[str]) -> list[str]:
    """Return those of these decisions that are approved or corrected by a verdict of their own."""
    sql = f"SELECT id FROM decisions WHERE {_UPHELD} AND id = ANY($2) AND ruling_id IS NULL"
    return await transaction.column(f"{sql} ORDER BY id", list(decision_ids))


async def reopen_lapsed(change: Change) -> int:
    """Reopen one batch of the rulings whose grounds have ended, and return how many decisions."""
    rows = await change.rows(_DUE.format(REOPENED_AT_ONCE), change.now)
    if not rows:
        return 0
    grounds = await read_grounds(change, [row["id"] for row in rows], change.now)
    events = {}
    for decision_id, since, valid_until in rows:
        gave_way = what_gave_way(grounds[decision_id], change.now)
        ended = ["Its end date has passed."] if valid_until and valid_until <= change.now else []
        because = " ".join([*ended, *gave_way.values()]) or "A clause that it rests on lapsed."
        events[decision_id] = Reopened(because=because, since=since, memory_ids=list(gave_way))
    return await reopen(change, events)


async def reopen(change: Change, events: Mapping[str, Reopened]) -> int:
    """Reopen these decisions and the repeats closed with them, and return how many in all."""
    repeats = await change.rows(
        f"SELECT id, ruling_id FROM decisions WHERE {_UPHELD} AND ruling_id = ANY($2) ORDER BY id",
        list(events),
    )
    every = {**events, **{repeat_id: events[ruling_id] for repeat_id, ruling_id in repeats}}
    await record_reopenings(change, every)
    await set_grounds_end(change, dict.fromkeys(events, change.now))
    return len(every)
