"""Two replicas and a worker, started together on an empty database, behind PgBouncer."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.harness import eventually, ok, refused
from tests.support.live import LiveServer, LiveWorker, together
from tests.support.servers import PgBouncer, Redis

pytestmark = pytest.mark.skipif(not PgBouncer.program, reason="pgbouncer is not installed")

RATE_LIMIT = 2_000
BREACH = {"category": "incident", "risk_level": "HIGH", "text": "Acme leaked payroll records."}


@pytest.fixture(scope="module")
def fleet(own_postgres):
    with PgBouncer(own_postgres) as pooler, Redis() as redis:
        settings = {"database_url": pooler.url_for(), "redis_url": redis.url, "sweep_seconds": 1}
        replicas = [
            LiveServer("serve", "--no-jobs", rate_limit=RATE_LIMIT, **settings) for _ in range(2)
        ]
        with together(*replicas, LiveWorker(**settings)) as servers:
            yield servers


@pytest.fixture(scope="module")
def admins(fleet):
    key = fleet[0].key("admin")
    return [replica.bearer(key) for replica in fleet[:2]]


async def test_a_write_is_recalled_by_the_other_replica_at_once(admins):
    for number in range(10):
        writer, reader = admins if number % 2 else reversed(admins)
        await writer.write({"id": f"NOTE-{number}", "text": f"Depot {number} lost power."})

        assert (await reader.recalled_ids(f"NOTE-{number}"))[0] == f"NOTE-{number}"


async def test_an_erasure_holds_on_both_at_once(admins):
    await admins[0].write({"id": "HR-1", "text": "The treasurer was on leave with shingles."})
    for admin in admins:
        assert "HR-1" in await admin.recalled_ids("shingles")

    ok(await admins[0].delete("/memories/HR-1"))

    for admin in reversed(admins):
        assert "HR-1" not in await admin.recalled_ids("shingles")


async def test_a_shortened_expiry_holds_on_both_and_the_worker_records_it(admins):
    policy = {"id": "POL-1", "category": "policy", "text": "Refunds need two approvers."}
    await admins[0].write(policy)
    for admin in admins:
        assert "POL-1" in await admin.recalled_ids("refund approvers")

    lapse = datetime.now(UTC) + timedelta(seconds=1)
    await admins[0].write(policy | {"expires_at": lapse.isoformat()})
    await asyncio.sleep((lapse - datetime.now(UTC)).total_seconds() + 0.01)

    for admin in reversed(admins):
        assert "POL-1" not in await admin.recalled_ids("refund approvers")

    async def is_recorded():
        return "memory.expired" in (await admins[1].get("/events?limit=200")).text

    await eventually(is_recorded)


async def test_a_revoked_key_is_refused_by_both_at_once(fleet, admins):
    made = ok(await admins[0].post("/keys", json={"name": "web-app", "roles": ["asker"]}), 201)
    askers = [replica.bearer(made["key"]) for replica in fleet[:2]]
    for asker in askers:
        await asker.recall("anything")

    ok(await admins[0].delete(f"/keys/{made['id']}"))

    for asker in reversed(askers):
        refused(await asker.post("/recall", json={"query": "anything"}), 401)


async def test_one_idempotency_key_sent_to_both_makes_one_decision(admins):
    await admins[0].write(BREACH)
    request = {"json": {"question": "Should we trust Acme?"}, "headers": {"Idempotency-Key": "k"}}

    answers = await asyncio.gather(*(admin.post("/decisions", **request) for admin in admins * 8))

    assert len({ok(answer, 201)["id"] for answer in answers}) == 1


async def test_only_the_worker_runs_jobs(fleet, admins):
    async def status():
        return ok(await admins[1].get(f"/imports/{upload['id']}"))["status"]

    async def is_done():
        return await status() == "done"

    fleet[2].stop()
    assert fleet[2].process.returncode == 0
    sent = await admins[0].post("/imports?name=a.jsonl", content=b'{"text": "A flood."}')
    upload = ok(sent, 202)
    await asyncio.sleep(1.5)
    assert await status() == "queued"

    fleet[2].start()

    await eventually(is_done)


def test_commands_work_through_the_pooler_and_nothing_went_wrong(fleet, admins, tmp_path):
    fleet[0].cli("verify")
    assert "verified" in fleet[0].cli("verify")
    assert "Backed up" in fleet[0].cli("backup", tmp_path / "backup.zip")
    for server in fleet:
        assert '"level": "error"' not in server.log
        assert "worker_restarting" not in server.log
