"""PostgreSQL's record of what a bank should hold, and of what it is known to hold.

The plan follows the memory clock rather than a list of jobs, so it also takes in what was written
before Hindsight was configured, or by a process that doesn't know of it.
"""

import secrets
from collections.abc import Mapping
from datetime import datetime

from sentinel.db.database import Database, Row, Transaction
from sentinel.memory.rows import IS_CURRENT

BATCH_MEMORIES = 32
BATCH_CHARACTERS = 200_000

# An edition that starts later is sent now, since the index filters what Hindsight proposes.
_CHANGED = f"""
    SELECT id, max(serial) FILTER (WHERE stands) AS serial,
           max(stands_until) FILTER (WHERE stands) AS ends_at
    FROM (
        SELECT id, serial, stands_until,
               {IS_CURRENT} AND (stands_until <= $3) IS NOT TRUE AS stands
        FROM memories WHERE namespace = $1 AND id = ANY(ARRAY(
            SELECT id FROM memories WHERE namespace = $1 AND changed > $2))
    ) AS versions GROUP BY id
"""
_PLAN = f"""
    INSERT INTO hindsight_documents AS planned (namespace, memory_id, serial, ends_at)
    SELECT $1, * FROM ({_CHANGED}) AS changed
    ON CONFLICT (namespace, memory_id) DO UPDATE
    SET serial = excluded.serial, ends_at = excluded.ends_at, refusals = 0,
        is_settled = planned.is_settled AND planned.serial IS NOT DISTINCT FROM excluded.serial
"""
_LAPSE = """
    UPDATE hindsight_documents SET serial = NULL, ends_at = NULL, is_settled = false, refusals = 0
    WHERE namespace = $1 AND ends_at <= $2
"""
_UNSETTLED = f"""
    SELECT memory_id, serial, refusals FROM hindsight_documents
    WHERE namespace = $1 AND NOT is_settled AND memory_id <> ALL($2)
    ORDER BY refusals, serial NULLS FIRST LIMIT {BATCH_MEMORIES}
"""
_VERSIONS = f"""
    SELECT id, serial, text, occurred_at, context, tags FROM (
        SELECT *, sum(octet_length(text)) OVER (ORDER BY serial) - octet_length(text) AS before
        FROM memories WHERE namespace = $1 AND serial = ANY($2) AND erased_at IS NULL
    ) AS versions WHERE before < {BATCH_CHARACTERS}
"""
_UNHELD = """
    SELECT bank, planned_clock, ARRAY(
        SELECT serial FROM hindsight_documents
        WHERE namespace = $1 AND NOT is_settled AND serial IS NOT NULL
        UNION ALL
        SELECT serial FROM memories WHERE namespace = $1 AND changed > planned_clock
    ) AS serials FROM hindsight_banks WHERE namespace = $1
"""
_UNSETTLE_WHAT_DIFFERS = """
    WITH held AS (SELECT * FROM unnest($2::text[], $3::bigint[]) AS held (memory_id, serial))
    INSERT INTO hindsight_documents (namespace, memory_id)
    SELECT $1, memory_id
    FROM held FULL JOIN (SELECT * FROM hindsight_documents WHERE namespace = $1) AS planned
    USING (memory_id) WHERE held.serial IS DISTINCT FROM planned.serial
    ON CONFLICT (namespace, memory_id) DO UPDATE SET is_settled = false
"""


async def bank_of(transaction: Transaction) -> Row | None:
    """None if the namespace is gone. A name is never used twice, so nothing erased comes back."""
    await transaction.run(
        """INSERT INTO hindsight_banks (namespace, bank)
           SELECT name, $2 FROM namespaces WHERE name = $1 ON CONFLICT DO NOTHING""",
        f"sentinel-{transaction.namespace}-{secrets.token_hex(8)}",
    )
    return await transaction.row(
        """SELECT bank, doubted_until, counts.*,
                  compared_at < least(doubted_until, now() - interval '30 seconds') AS is_doubted
           FROM hindsight_banks, (
               SELECT count(*) FILTER (WHERE is_settled) AS fewest, count(*) AS most
               FROM hindsight_documents WHERE namespace = $1
           ) AS counts WHERE namespace = $1"""
    )


async def bank_name(transaction: Transaction) -> str | None:
    bank: str | None = await transaction.value(
        "SELECT bank FROM hindsight_banks WHERE namespace = $1"
    )
    return bank


async def drop(transaction: Transaction) -> Row | None:
    row = await transaction.row(
        "DELETE FROM hindsight_banks WHERE namespace = $1 RETURNING bank, doubted_until"
    )
    await transaction.run("DELETE FROM hindsight_documents WHERE namespace = $1")
    return row


async def catch_up(transaction: Transaction, bank: str, now: datetime) -> bool:
    """False once the bank is no longer this namespace's."""
    # The lock keeps writers out, so each of them is either planned here or queues another job.
    clock = await transaction.value("SELECT memory_clock FROM namespaces WHERE name = $1 FOR SHARE")
    planned = await transaction.value(
        "SELECT planned_clock FROM hindsight_banks WHERE namespace = $1 AND bank = $2", bank
    )
    if planned is None:
        return False
    if planned != clock:
        await transaction.run(_PLAN, planned, now)
        sql = "UPDATE hindsight_banks SET planned_clock = $2 WHERE namespace = $1"
        await transaction.run(sql, clock)
    await transaction.run(_LAPSE, now)
    return True


async def planned_clock(transaction: Transaction) -> int:
    sql = "SELECT planned_clock FROM hindsight_banks WHERE namespace = $1"
    return await transaction.value(sql) or 0


async def next_work(transaction: Transaction, skipped: list[str]) -> tuple[list[str], list[Row]]:
    """Ids to delete or, once there are none, versions to retain: erasure waits for no import."""
    rows = await transaction.rows(_UNSETTLED, skipped)
    if leaving := [row["memory_id"] for row in rows if row["serial"] is None]:
        return leaving, []
    return [], await transaction.rows(_VERSIONS, [row["serial"] for row in rows])


async def settle(transaction: Transaction, deleted: list[str], retained: list[Row]) -> None:
    documents = "namespace = $1 AND memory_id = ANY($2)"
    if deleted:
        sql = f"DELETE FROM hindsight_documents WHERE {documents} AND serial IS NULL"
        await transaction.run(sql, deleted)
    if retained:
        await transaction.run(
            f"""UPDATE hindsight_documents SET is_settled = true, refusals = 0
                WHERE {documents} AND serial = ANY($3)""",
            [version["id"] for version in retained],
            [version["serial"] for version in retained],
        )


async def note_refusal(transaction: Transaction, memory_id: str) -> None:
    await transaction.run(
        """UPDATE hindsight_documents SET refusals = refusals + 1
           WHERE namespace = $1 AND memory_id = $2""",
        memory_id,
    )


async def doubt(transaction: Transaction, bank: str) -> datetime | None:
    """Mark the bank as possibly out of step before a write. Gives the mark to restore after it."""
    until: datetime | None = await transaction.value(
        """UPDATE hindsight_banks SET doubted_until = now() + interval '1 hour'
           FROM (SELECT doubted_until FROM hindsight_banks WHERE namespace = $1) AS earlier
           WHERE namespace = $1 AND bank = $2 RETURNING earlier.doubted_until""",
        bank,
    )
    return until


async def restore_doubt(transaction: Transaction, bank: str, until: datetime) -> None:
    sql = "UPDATE hindsight_banks SET doubted_until = $3 WHERE namespace = $1 AND bank = $2"
    await transaction.run(sql, bank, until)


async def compare(transaction: Transaction, bank: str, held: Mapping[str, int]) -> None:
    sql = "UPDATE hindsight_banks SET compared_at = now() WHERE namespace = $1 AND bank = $2"
    if await transaction.value(f"{sql} RETURNING true", bank):
        await transaction.run(_UNSETTLE_WHAT_DIFFERS, list(held), list(held.values()))


async def unheld(database: Database, namespace: str) -> Row | None:
    """The bank, and the serials that it may lack. None if the namespace has no bank yet."""
    return next(iter(await database.read(namespace, _UNHELD)), None)


async def waiting(transaction: Transaction) -> int:
    """How many planned changes the bank has yet to take."""
    sql = "SELECT count(*) FROM hindsight_documents WHERE namespace = $1 AND NOT is_settled"
    return int(await transaction.value(sql))
