"""Runs jobs. One that is interrupted, by a shutdown or an outage, goes back to the queue.

One that keeps failing is parked until a worker next starts, as it will after an upgrade.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from datetime import timedelta
from typing import cast

import msgspec
import structlog
from pgqueuer import AsyncpgDriver, Job, PgQueuer, Queries
from pgqueuer.errors import RetryRequested
from pgqueuer.types import JobId

from sentinel.db.job_shares import wait_for_room
from sentinel.db.jobs import (
    IS_PARKED,
    LONGEST_RETRY_SECONDS,
    PARKED_MARK,
    JobKind,
    RetryLaterError,
)
from sentinel.db.route import OwnConnection, Route
from sentinel.errors import UnavailableError
from sentinel.shares import Party, working_for
from sentinel.telemetry.logs import fault_fields

# A killed worker's jobs are taken over after this long.
HEARTBEAT_TIMEOUT = timedelta(seconds=15)
LOG_KEPT_FOR = timedelta(hours=1)
SECONDS_TO_FINISH = 5
FAILURES_TO_PARK = 10
_STATEMENT_SECONDS = 15
_TIDY_EVERY_SECONDS = 60

_PARK = f"""
    WITH twins AS (
        DELETE FROM pgqueuer WHERE {IS_PARKED} AND entrypoint = $2 AND payload = $3
    )
    UPDATE pgqueuer SET dedupe_key = {PARKED_MARK} WHERE id = $1
"""

_log = structlog.get_logger()


async def work_forever(route: Route, kinds: Mapping[str, JobKind]) -> None:
    """Runs jobs until cancelled, and starts afresh whenever the database goes away."""
    is_first = True
    while True:
        try:
            connection = await route.connect(command_timeout=_STATEMENT_SECONDS)
            shift = _Shift(connection, is_pooled=route.is_pooled, unparks=is_first)
            is_first = False
            await shift.work(kinds)
        except Exception as error:
            _log.warning("worker_restarting", **fault_fields(error))
        await asyncio.sleep(1)


class _ParkedError(Exception):
    """Makes the queue hold a job."""


class _PollingDriver(AsyncpgDriver):
    """Never listens: a pooler would leave LISTEN behind on a connection that others use."""

    async def add_listener(self, channel: str, callback: object) -> None:
        pass

    async def remove_listener(self, channel: str, callback: object) -> None:
        pass


class _Shift:
    """The work done on one connection to the queue."""

    def __init__(self, connection: OwnConnection, *, is_pooled: bool, unparks: bool) -> None:
        self._connection = connection
        self._driver = (_PollingDriver if is_pooled else AsyncpgDriver)(connection)
        self._poll_every = timedelta(seconds=0.5 if is_pooled else 2)
        self._deadlines: set[asyncio.Timeout] = set()
        self._ends_at: float | None = None
        self._unparks = unparks
        self._failures: Counter[int] = Counter()

    async def work(self, kinds: Mapping[str, JobKind]) -> None:
        queue = PgQueuer(self._driver)
        for name, kind in kinds.items():
            register = queue.entrypoint(
                name, concurrency_limit=kind.most_at_once, on_failure="hold"
            )
            register(self._retrying(kind))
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
        sql = f"""UPDATE pgqueuer SET dedupe_key = NULL
                  WHERE status = 'failed' AND ($1 OR NOT {IS_PARKED}) RETURNING id"""
        held, self._unparks = await self._driver.fetch(sql, self._unparks), False
        if held:
            await Queries(self._driver).requeue_jobs([cast("JobId", row["id"]) for row in held])

    def _interrupt_in(self, seconds: float) -> None:
        self._ends_at = asyncio.get_running_loop().time() + seconds
        for deadline in self._deadlines:
            with suppress(RuntimeError):  # It has passed already.
                deadline.reschedule(self._ends_at)

    def _retrying(self, kind: JobKind) -> Callable[[Job], Awaitable[None]]:
        async def run(job: Job) -> None:
            deadline = asyncio.timeout_at(self._ends_at)
            try:
                async with deadline:
                    self._deadlines.add(deadline)
                    await self._run_in_share(kind, job)
            except RetryLaterError as later:
                seconds: float | None = later.seconds
            except Exception as error:
                seconds = 0 if deadline.expired() else self._seconds_after_failure(job, error)
            else:
                del self._failures[job.id]
                return
            finally:
                self._deadlines.discard(deadline)
            # Raised out here so that the queue's stored traceback can't quote a record's text.
            if seconds is None:
                await self._driver.execute(_PARK, job.id, job.entrypoint, job.payload)
                raise _ParkedError
            raise RetryRequested(delay=timedelta(seconds=seconds))

        return run

    async def _run_in_share(self, kind: JobKind, job: Job) -> None:
        payload = msgspec.json.decode(job.payload or b"{}")
        if (namespace := payload.get("namespace", "")) and kind.most_at_once > 1:
            await wait_for_room(self._driver, job, namespace, kind.most_at_once)
        with working_for(Party(namespace)):
            await kind.handler(payload)

    def _seconds_after_failure(self, job: Job, error: Exception) -> float | None:
        """Log a failure, and return the wait before the next try, or None to park the job."""
        if not isinstance(error, UnavailableError):
            self._failures[job.id] += 1
        if self._failures[job.id] >= FAILURES_TO_PARK:
            del self._failures[job.id]
            _log.error("job_parked", job=job.entrypoint, job_id=job.id, **fault_fields(error))
            return None
        _log.warning("job_failed", job=job.entrypoint, job_id=job.id, **fault_fields(error))
        return min(1 << min(job.attempts, 10), LONGEST_RETRY_SECONDS)
