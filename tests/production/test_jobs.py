import asyncio
from contextlib import asynccontextmanager

import pytest

from sentinel.db import worker
from sentinel.db.database import open_database
from sentinel.db.jobs import JobKind, enqueue, parked_jobs
from sentinel.errors import UnavailableError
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


@pytest.mark.parametrize(("error", "is_parked"), [(KeyError, True), (UnavailableError, False)])
async def test_a_job_that_always_fails_is_parked_unless_it_waits_on_an_outage(
    database, monkeypatch, error, is_parked
):
    monkeypatch.setattr(worker, "LONGEST_RETRY_SECONDS", 0)
    monkeypatch.setattr(worker, "FAILURES_TO_PARK", 3)
    monkeypatch.setattr(worker, "_TIDY_EVERY_SECONDS", 0.02)
    tries = []

    async def fail(payload):
        tries.append(payload)
        raise error("private words")

    async def parked():
        async with database.connection() as connection:
            return await parked_jobs(connection)

    async def has_settled():
        return len(tries) > 5 or await parked()

    await queue(database)
    async with running(worker.work_forever(database.route, {"job": JobKind(fail)})):
        await eventually(has_settled)
        await asyncio.sleep(0.2)

    assert (len(tries) == 3, await parked()) == (is_parked, {"job": 1} if is_parked else {})
    assert "private" not in await value(database, "SELECT json_agg(l)::text FROM pgqueuer_log l")
    async with (runs := Runs()).worker(database):
        await runs.next()


async def test_one_tenant_s_slow_jobs_leave_places_for_another_s(database):
    async with database.connection() as connection:
        await enqueue(connection, "job", *[{"namespace": "acme"}] * 12, {"namespace": "globex"})
    started, may_end = [], asyncio.Event()

    async def slow(payload):
        started.append(payload["namespace"])
        await may_end.wait()

    async def has_started(count):
        return len(started) >= count

    async with running(worker.work_forever(database.route, {"job": JobKind(slow, 4)})):
        await eventually(lambda: has_started(3))
        assert started == ["acme", "acme", "globex"]
        may_end.set()
        await eventually(lambda: has_started(13))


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
