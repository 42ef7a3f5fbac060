"""Background jobs on pgqueuer. A job holds ids only, and must be safe to run twice."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple, cast

import asyncpg
import msgspec

from sentinel.db.database import Connection, Row, Transaction

Handler = Callable[[dict[str, Any]], Awaitable[None]]

LONGEST_RETRY_SECONDS = 30
OF_NAMESPACE = "convert_from(payload, 'UTF8')::json ->> 'namespace' = $1"
# The queue also holds a job if the database fails just as it is put back; that one has no mark.
PARKED_MARK = "'parked ' || id"
IS_PARKED = f"dedupe_key IS NOT DISTINCT FROM {PARKED_MARK}"


class JobKind(NamedTuple):
    """A handler, and how many of its jobs may run at once over all workers; 0 is no limit.

    One namespace gets at most half of that number.
    """

    handler: Handler
    most_at_once: int = 0


class RetryLaterError(Exception):
    """Raised by a handler that knows when its job is worth running again."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


async def enqueue(
    connection: Connection,
    name: str,
    *payloads: Mapping[str, object],
    unless_waiting: str | None = None,
) -> None:
    """Queue jobs in the connection's transaction.

    `unless_waiting` is a key: a job is skipped if one with that key is queued or running.
    """
    # Imported here because it is slow to load and most commands have no jobs.
    from pgqueuer import Queries

    queries = Queries.from_asyncpg_connection(cast("asyncpg.Connection[Row]", connection))
    await queries.enqueue(
        [name] * len(payloads),
        [msgspec.json.encode(payload) for payload in payloads],
        [0] * len(payloads),
        dedupe_key=[unless_waiting] * len(payloads),
        on_conflict="skip",
    )


async def waiting_jobs(transaction: Transaction) -> list[tuple[str, str]]:
    """List the namespace's jobs, oldest first, each as its name and its JSON payload."""
    rows = await transaction.rows(
        f"""SELECT entrypoint, convert_from(payload, 'UTF8') FROM pgqueuer
            WHERE {OF_NAMESPACE} ORDER BY id"""
    )
    return [(name, payload) for name, payload in rows]


async def parked_payloads(transaction: Transaction, name: str) -> list[dict[str, Any]]:
    """List the payloads of the namespace's parked jobs of one name, but for any queued again."""
    payloads = await transaction.column(
        f"""SELECT payload FROM pgqueuer WHERE entrypoint = $2 AND {OF_NAMESPACE}
            GROUP BY payload HAVING bool_and({IS_PARKED})""",
        name,
    )
    return [msgspec.json.decode(payload) for payload in payloads]


async def delete_jobs(transaction: Transaction) -> None:
    """Delete every job of the namespace."""
    await transaction.run(f"DELETE FROM pgqueuer WHERE {OF_NAMESPACE}")


async def backlog(connection: Connection) -> list[Row]:
    """List each kind of job, its count, and the seconds that one has been due and not begun."""
    return await connection.fetch(
        """SELECT entrypoint, count(*), greatest(0, date_part(
                      'epoch', now() - min(execute_after) FILTER (WHERE status = 'queued')))
           FROM pgqueuer WHERE status <> 'failed' GROUP BY entrypoint"""
    )


async def parked_jobs(connection: Connection) -> dict[str, int]:
    """Count, by name, the jobs that were set aside because they kept failing."""
    sql = f"SELECT entrypoint, count(*) FROM pgqueuer WHERE {IS_PARKED} GROUP BY entrypoint"
    return {row[0]: row[1] for row in await connection.fetch(sql)}
