"""What a server does besides answering: jobs, the sweep's timer, and tending its indexes."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

import structlog

from sentinel.db.worker import work_forever
from sentinel.errors import SentinelError
from sentinel.jobs import job_kinds
from sentinel.telemetry.logs import fault_fields
from sentinel.telemetry.tracing import exporting_spans
from sentinel.ttl.schedule import ask_for_sweeps
from sentinel.wiring import Services

_log = structlog.get_logger()


@asynccontextmanager
async def running_in_background(services: Services) -> AsyncIterator[None]:
    work = _job_work(services) if services.settings.run_jobs else []
    following = services.indexes.follow_writes(), services.indexes.follow_other_processes()
    async with _running(_warm_indexes(services), *following, *work):
        yield


@asynccontextmanager
async def running_jobs(services: Services) -> AsyncIterator[None]:
    """Run jobs and the sweep's timer. A worker answers no questions, so it warms no index."""
    async with _running(*_job_work(services)):
        yield


def _job_work(services: Services) -> list[Coroutine[Any, Any, None]]:
    return [
        work_forever(services.database.route, job_kinds(services)),
        ask_for_sweeps(services.database, services.settings.sweep_seconds),
    ]


@asynccontextmanager
async def _running(*work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    with exporting_spans():
        tasks = [asyncio.create_task(one) for one in work]
        for task in tasks:
            task.add_done_callback(_log_failure)
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)


def _log_failure(task: asyncio.Task[None]) -> None:
    if not task.cancelled() and (error := task.exception()):
        _log.error("unexpected_error", **fault_fields(error))


async def _warm_indexes(services: Services) -> None:
    """Load indexes ahead of their first questions, up to half of the memory budget."""
    indexes = services.indexes
    with suppress(SentinelError):
        for namespace in await services.database.namespaces():
            if indexes.nbytes > indexes.budget_bytes / 2:
                return
            await indexes.catch_up(namespace, indexes.of(namespace))
