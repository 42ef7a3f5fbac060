import asyncio
from datetime import datetime, timedelta, timezone

from structlog.testing import capture_logs

from sentinel.background import running_in_background
from sentinel.ttl.sweeper import Swept, sweep
from tests.support.harness import ok, refused

POLICY = {"id": "POL-1", "text": "Staff may book business class flights.", "category": "policy"}
QUESTION = "Should staff book business class flights?"


def lifetime(memory):
    return datetime.fromisoformat(memory["expires_at"]) - datetime.fromisoformat(
        memory["recorded_at"]
    )


async def notices(sentinel):
    sql = "SELECT kind, subject FROM events WHERE namespace = $1 AND kind LIKE 'memory.expir%'"
    return [tuple(row) for row in await sentinel.sql(sql)]


async def test_only_policy_expires_by_default_and_an_explicit_date_wins(admin):
    await admin.write(
        POLICY | {"occurred_at": "2001-01-01"},
        {"id": "note", "text": "x"},
        POLICY | {"id": "dated", "expires_at": "2099-01-01"},
    )

    assert lifetime(await admin.memory("POL-1")) == timedelta(days=365)
    assert (await admin.memory("note"))["expires_at"] is None
    assert (await admin.memory("dated"))["expires_at"] == "2099-01-01T00:00:00Z"


async def test_one_instant_in_three_spellings_lapses_together_before_any_sweep(sentinel, admin):
    instant = sentinel.clock() + timedelta(hours=1)
    spellings = [instant.astimezone(timezone(timedelta(hours=h))).isoformat() for h in (0, -7, 8)]
    await admin.write(
        *(
            {"text": f"Rule {n}.", "expires_at": at.replace("+00:00", "Z")}
            for n, at in enumerate(spellings)
        )
    )

    sentinel.clock.advance(minutes=59)
    assert len(await admin.recall("rule")) == 3
    sentinel.clock.advance(minutes=1)
    assert await admin.recall("rule") == []
    assert len(await admin.items("/memories", status="expired")) == 3


async def test_an_expired_policy_is_left_out_and_missed_until_it_is_reaffirmed(
    sentinel, admin, reviewer
):
    await admin.write(POLICY)
    sentinel.clock.advance(days=366)
    assert (await admin.write(POLICY))["unchanged"] == 1

    decision = await admin.ask(QUESTION)
    assert decision["history"] == []
    assert ("policy_expired", "POL-1") in [
        (one["code"], one["memory_id"]) for one in decision["warnings"]
    ]

    assert ok(await reviewer.post("/memories/POL-1/reaffirm"))["status"] == "active"
    assert [one["id"] for one in (await admin.ask(QUESTION))["history"]] == ["POL-1"]


async def test_a_policy_with_a_successor_or_out_of_scope_is_not_missed(admin, asker):
    expired = POLICY | {"expires_at": "2020-01-01"}
    await admin.write(
        expired,
        {"text": "Economy only.", "supersedes": "POL-1"},
        expired | {"id": "hr", "scopes": ["hr"]},
    )

    assert "policy_expired" not in str((await asker.ask(QUESTION))["warnings"])
    refused(await admin.post("/memories/POL-1/reaffirm"), 409)


async def test_sweepers_at_once_record_each_notice_once(start, sentinel, admin, monkeypatch):
    monkeypatch.setattr("sentinel.ttl.sweeper.BATCH_MEMORIES", 3)
    other = await start(clock=sentinel.clock)
    await admin.write(*(POLICY | {"id": f"P{n}"} for n in range(10)))

    for days in (340, 30):
        sentinel.clock.advance(days=days)
        await asyncio.gather(*(sweep(one.services.journal) for one in (sentinel, other) * 2))

    expected = [
        (kind, f"P{n}") for kind in ("memory.expired", "memory.expiring") for n in range(10)
    ]
    assert sorted(await notices(sentinel)) == expected
    assert await sweep(sentinel.services.journal) == Swept()


async def test_a_reaffirmed_policy_is_swept_again_when_its_new_term_ends(sentinel, admin):
    await admin.write(POLICY | {"expires_at": "2020-01-01"})
    assert await sweep(sentinel.services.journal) == Swept(expired=1)
    ok(await admin.post("/memories/POL-1/reaffirm"))
    assert await sweep(sentinel.services.journal) == Swept()

    sentinel.clock.advance(days=366)

    assert await sweep(sentinel.services.journal) == Swept(expired=1)


async def test_the_server_sweeps_by_itself(start, sentinel, admin):
    server = await start(sweep_seconds=0.1)

    async with running_in_background(server.services), asyncio.timeout(30):
        await admin.write(POLICY | {"expires_at": sentinel.clock.iso(seconds=0.5)})
        while ("memory.expired", "POL-1") not in await notices(sentinel):  # noqa: ASYNC110
            await asyncio.sleep(0.05)


async def test_a_namespaces_ttls_are_applied_and_explained(admin, asker):
    ok(await admin.patch("/settings", json={"ttl_days": {"note": 30}}))
    ok(await admin.patch("/settings", json={"ttl_days": {"policy": None}}))
    await admin.write(POLICY, {"id": "note", "text": "x"})

    assert lifetime(await admin.memory("note")) == timedelta(days=30)
    assert (await admin.memory("POL-1"))["expires_at"] is None
    retention = ok(await asker.get("/retention"))
    assert (retention["ttl_days"]["note"], retention["retain_min_risk"]) == (30, "HIGH")
    assert "Note memories expire 30 days after" in retention["summary"]


async def test_a_namespace_whose_sweep_fails_is_logged_and_the_rest_are_swept(sentinel, admin):
    broken = await sentinel.user("admin", namespace="aaa")
    for user in (broken, admin):
        await user.write(POLICY | {"expires_at": sentinel.clock.iso(days=1)})
    await sentinel.sql("UPDATE namespaces SET settings = '[' WHERE name = $1", namespace="aaa")
    sentinel.clock.advance(days=2)

    with capture_logs() as lines:
        swept = await sweep(sentinel.services.journal)

    assert (swept.expired, swept.failed) == (1, ["aaa"])
    assert [(line["event"], line["namespace"]) for line in lines] == [("sweep_failed", "aaa")]
