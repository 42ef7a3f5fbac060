"""Every server asks for a sweep on its timer; the queue keeps one and gives it to one worker."""

import asyncio
from contextlib import suppress

from sentinel.db.database import Database
from sentinel.db.jobs import enqueue
from sentinel.errors import UnavailableError

SWEEP_JOB = "sweep"


async def ask_for_sweeps(database: Database, every_seconds: float) -> None:
    while True:
        with suppress(UnavailableError):
            async with database.connection() as connection:
                await enqueue(connection, SWEEP_JOB, {}, unless_waiting=SWEEP_JOB)
        await asyncio.sleep(every_seconds)
