"""What a server does besides answering: jobs, the sweep's timer, and warming its indexes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

from sentinel import jobs
from sentinel.db.jobs import JobKind, work_forever
from sentinel.discovery import modules_in
from sentinel.errors import SentinelError
from sentinel.ttl.schedule import ask_for_sweeps
from sentinel.wiring import Services


def job_kinds(services: Services) -> dict[str, JobKind]:
    return {
        job.NAME: JobKind(partial(job.run, services), getattr(job, "MOST_AT_ONCE", 0))
        for job in modules_in(jobs)
    }


@asynccontextmanager
async def running_in_background(services: Services) -> AsyncIterator[None]:
    tasks = [
        asyncio.create_task(work_forever(services.direct_url, job_kinds(services))),
        asyncio.create_task(ask_for_sweeps(services.database, services.settings.sweep_seconds)),
        asyncio.create_task(_warm_indexes(services)),
    ]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def _warm_indexes(services: Services) -> None:
    """So that a namespace's first question doesn't wait. Half the budget is left for demand."""
    indexes = services.indexes
    with suppress(SentinelError):
        for namespace in await services.database.namespaces():
            if indexes.nbytes > indexes.budget_bytes / 2:
                return
            await indexes.catch_up(namespace, indexes.of(namespace))
