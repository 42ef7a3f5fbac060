import asyncio
from contextlib import asynccontextmanager

import pytest

from sentinel.db import worker
from sentinel.db.database import open_database
from sentinel.db.jobs import JobKind, enqueue
from sentinel.ttl.schedule import SWEEP_JOB, ask_for_sweeps
from tests.support.harness import eventually


@pytest.fixture
async def database(database_url):
    async with open_database(database_url, 2) as opened:
        yield opened


async def value(database, sql):
    async with database.connection() as connection:
        return await connection.fetchval(sql)


async def queue(database, name="job", **options):
    async with database.connection() as connection:
        await enqueue(connection, name, {}, **options)


@asynccontextmanager
async def running(work):
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


class Runs(asyncio.Queue):
    """A handler that notes each run, and then takes as long as it is told."""

    def __init__(self, seconds=0):
        super().__init__()
        self.seconds = seconds

    async def __call__(self, payload):
        self.put_nowait(payload)
        await asyncio.sleep(self.seconds)

    def worker(self, database, name="job"):
        return running(worker.work_forever(database.route, {name: JobKind(self)}))

    async def next(self):
        return await asyncio.wait_for(self.get(), 30)


async def test_a_job_cut_short_by_a_shutdown_goes_back_to_the_queue(database, monkeypatch):
    monkeypatch.setattr(worker, "SECONDS_TO_FINISH", 0.5)
    await queue(database)
    async with (runs := Runs(seconds=600)).worker(database):
        await runs.next()

    assert await value(database, "SELECT status::text FROM pgqueuer") == "queued"


async def test_sweeps_go_on_after_their_worker_is_killed(database):
    await queue(database, SWEEP_JOB, unless_waiting=SWEEP_JOB)
    await value(
        database,
        f"""UPDATE pgqueuer SET status = 'picked', queue_manager_id = gen_random_uuid(),
                   heartbeat = now() - interval '{worker.HEARTBEAT_TIMEOUT}'""",
    )

    async with (runs := Runs()).worker(database, SWEEP_JOB), running(ask_for_sweeps(database, 0.1)):
        assert [await runs.next(), await runs.next()] == [{}, {}]


async def test_a_held_job_is_run_again(database):
    await queue(database, unless_waiting="twin")
    await value(database, "UPDATE pgqueuer SET status = 'failed'")
    await queue(database, unless_waiting="twin")

    async with (runs := Runs()).worker(database):
        assert [await runs.next(), await runs.next()] == [{}, {}]


async def test_the_queues_own_tables_stay_small(database):
    async def is_empty(table):
        return await value(database, f"SELECT count(*) = 0 FROM {table}")

    await queue(database)
    async with Runs().worker(database):
        await eventually(lambda: is_empty("pgqueuer"))
    assert not await is_empty("pgqueuer_log")
    await value(database, "UPDATE pgqueuer_log SET created = created - interval '2 hours'")

    async with Runs().worker(database):
        await eventually(lambda: is_empty("pgqueuer_log"))
    assert await is_empty("pgqueuer_statistics")
