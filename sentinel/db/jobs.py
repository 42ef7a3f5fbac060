"""Background jobs on pgqueuer. A job holds ids only, and must be safe to run twice."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple, cast

import asyncpg
import msgspec

from sentinel.db.database import Connection, Row, Transaction

Handler = Callable[[dict[str, Any]], Awaitable[None]]

LONGEST_RETRY_SECONDS = 30
_OF_NAMESPACE = "convert_from(payload, 'UTF8')::json ->> 'namespace' = $1"


class JobKind(NamedTuple):
    """`most_at_once` spans every worker, so that slow jobs leave room for others; 0 is no limit."""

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
    """Joins the connection's transaction. `unless_waiting` skips a queued or running twin."""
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
            WHERE {_OF_NAMESPACE} ORDER BY id"""
    )
    return [(name, payload) for name, payload in rows]


async def delete_jobs(transaction: Transaction) -> None:
    """Delete every job of the namespace."""
    await transaction.run(f"DELETE FROM pgqueuer WHERE {_OF_NAMESPACE}")


async def backlog(connection: Connection) -> list[Row]:
    """Each kind of job, how many there are, and the seconds that one has been due and not begun."""
    return await connection.fetch(
        """SELECT entrypoint, count(*), greatest(0, date_part(
                      'epoch', now() - min(execute_after) FILTER (WHERE status = 'queued')))
           FROM pgqueuer GROUP BY entrypoint"""
    )
