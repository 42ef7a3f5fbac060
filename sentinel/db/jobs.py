"""Background jobs on pgqueuer. A job holds ids only, and must be safe to run twice."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import asyncpg
import msgspec
import structlog

from sentinel.db.database import CONNECT_TIMEOUT_SECONDS, Connection, Row

if TYPE_CHECKING:
    from pgqueuer import Job

Handler = Callable[[dict[str, Any]], Awaitable[None]]

LONGEST_RETRY_SECONDS = 30
_log = structlog.get_logger()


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
    # Imported here, as in `_work`, because it is slow to load and most commands have no jobs.
    from pgqueuer import Queries

    queries = Queries.from_asyncpg_connection(cast("asyncpg.Connection[Row]", connection))
    await queries.enqueue(
        [name] * len(payloads),
        [msgspec.json.encode(payload) for payload in payloads],
        [0] * len(payloads),
        dedupe_key=[unless_waiting] * len(payloads),
        on_conflict="skip",
    )


async def work_forever(url: str, kinds: Mapping[str, JobKind]) -> None:
    """Runs jobs until cancelled, and starts afresh whenever the database goes away."""
    while True:
        try:
            await _work(url, kinds)
        except Exception as error:
            _log.warning("worker_restarting", cause=type(error).__name__)
        await asyncio.sleep(1)


async def _work(url: str, kinds: Mapping[str, JobKind]) -> None:
    from pgqueuer import PgQueuer

    connection = await asyncpg.connect(url, timeout=CONNECT_TIMEOUT_SECONDS)
    try:
        queue = PgQueuer.from_asyncpg_connection(connection)
        for name, kind in kinds.items():
            register = queue.entrypoint(
                name, concurrency_limit=kind.most_at_once, on_failure="hold"
            )
            register(_retrying(kind.handler))
        await queue.qm.run(
            dequeue_timeout=timedelta(seconds=2),
            heartbeat_timeout=timedelta(seconds=15),
            max_concurrent_tasks=20,
        )
    finally:
        connection.terminate()


def _retrying(handler: Handler) -> Callable[["Job"], Awaitable[None]]:
    from pgqueuer.errors import RetryRequested

    async def run(job: "Job") -> None:
        try:
            await handler(msgspec.json.decode(job.payload or b"{}"))
        except RetryLaterError as later:
            seconds = later.seconds
        except Exception as error:
            _log.warning("job_failed", job=job.entrypoint, cause=type(error).__name__)
            seconds = min(2 ** min(job.attempts, 10), LONGEST_RETRY_SECONDS)
        else:
            return
        # Raised out here so that the queue's stored traceback can't quote a record's text.
        raise RetryRequested(delay=timedelta(seconds=seconds))

    return run
