"""Runs jobs. One that is interrupted, by a shutdown or an outage, goes back to the queue."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from datetime import timedelta
from typing import cast

import msgspec
import structlog
from pgqueuer import AsyncpgDriver, Job, PgQueuer, Queries
from pgqueuer.errors import RetryRequested
from pgqueuer.types import JobId

from sentinel.db.jobs import LONGEST_RETRY_SECONDS, Handler, JobKind, RetryLaterError
from sentinel.db.route import OwnConnection, Route
from sentinel.shares import Party, working_for
from sentinel.telemetry.logs import fault_fields

# A killed worker's jobs are taken over after this long.
HEARTBEAT_TIMEOUT = timedelta(seconds=15)
LOG_KEPT_FOR = timedelta(hours=1)
SECONDS_TO_FINISH = 5
_STATEMENT_SECONDS = 15
_TIDY_EVERY_SECONDS = 60

_log = structlog.get_logger()


async def work_forever(route: Route, kinds: Mapping[str, JobKind]) -> None:
    """Runs jobs until cancelled, and starts afresh whenever the database goes away."""
    while True:
        try:
            connection = await route.connect(command_timeout=_STATEMENT_SECONDS)
            await _Shift(connection, is_pooled=route.is_pooled).work(kinds)
        except Exception as error:
            _log.warning("worker_restarting", cause=type(error).__name__)
        await asyncio.sleep(1)


class _PollingDriver(AsyncpgDriver):
    """A pooler would leave LISTEN behind on a connection that others use."""

    async def add_listener(self, channel: str, callback: object) -> None:
        pass

    async def remove_listener(self, channel: str, callback: object) -> None:
        pass


class _Shift:
    """The work done on one connection to the queue."""

    def __init__(self, connection: OwnConnection, *, is_pooled: bool) -> None:
        self._connection = connection
        self._driver = (_PollingDriver if is_pooled else AsyncpgDriver)(connection)
        self._poll_every = timedelta(seconds=0.5 if is_pooled else 2)
        self._deadlines: set[asyncio.Timeout] = set()
        self._ends_at: float | None = None

    async def work(self, kinds: Mapping[str, JobKind]) -> None:
        queue = PgQueuer(self._driver)
        for name, kind in kinds.items():
            register = queue.entrypoint(
                name, concurrency_limit=kind.most_at_once, on_failure="hold"
            )
            register(self._retrying(kind.handler))
        # With no heartbeat, the jobs will be given to others.
        self._connection.add_termination_listener(lambda _connection: self._interrupt_in(0))
        running = asyncio.create_task(
            queue.qm.run(
                dequeue_timeout=self._poll_every,
                heartbeat_timeout=HEARTBEAT_TIMEOUT,
                max_concurrent_tasks=20,
                log_aggregation_interval=timedelta(),
            )
        )
        try:
            while not running.done():
                await self._tidy()
                await asyncio.wait([running], timeout=_TIDY_EVERY_SECONDS)
            running.result()
        finally:
            # The queue deletes a job whose task is cancelled, so it is asked to stop instead.
            queue.qm.shutdown.set()
            self._interrupt_in(SECONDS_TO_FINISH)
            try:
                await asyncio.wait([running], timeout=2 * SECONDS_TO_FINISH)
            finally:
                self._connection.terminate()
                running.cancel()
                await asyncio.gather(running, return_exceptions=True)

    async def _tidy(self) -> None:
        sql = "DELETE FROM pgqueuer_log WHERE created < now() - $1::interval"
        await self._driver.execute(sql, LOG_KEPT_FOR)
        # A job is held only if the database failed just as it was being put back.
        sql = "UPDATE pgqueuer SET dedupe_key = NULL WHERE status = 'failed' RETURNING id"
        if held := await self._driver.fetch(sql):
            await Queries(self._driver).requeue_jobs([cast("JobId", row["id"]) for row in held])

    def _interrupt_in(self, seconds: float) -> None:
        self._ends_at = asyncio.get_running_loop().time() + seconds
        for deadline in self._deadlines:
            with suppress(RuntimeError):  # It has passed already.
                deadline.reschedule(self._ends_at)

    def _retrying(self, handler: Handler) -> Callable[[Job], Awaitable[None]]:
        async def run(job: Job) -> None:
            deadline = asyncio.timeout_at(self._ends_at)
            try:
                async with deadline:
                    self._deadlines.add(deadline)
                    payload = msgspec.json.decode(job.payload or b"{}")
                    with working_for(Party(payload.get("namespace", ""))):
                        await handler(payload)
            except RetryLaterError as later:
                seconds = later.seconds
            except Exception as error:
                seconds = 0
                if not deadline.expired():
                    _log.warning("job_failed", job=job.entrypoint, **fault_fields(error))
                    seconds = min(2 ** min(job.attempts, 10), LONGEST_RETRY_SECONDS)
            else:
                return
            finally:
                self._deadlines.discard(deadline)
            # Raised out here so that the queue's stored traceback can't quote a record's text.
            raise RetryRequested(delay=timedelta(seconds=seconds))

        return run
