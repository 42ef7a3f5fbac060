"""Rulings that format 0007 stored open whole, and behave as today's do."""

import json
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from sentinel.operations.restore import restore
from sentinel.schemas.clock import utc_now
from sentinel.schemas.codec import leaves
from tests.db.test_stored_formats import as_known_then
from tests.support.harness import MovableClock, ok, refused, running_sentinel
from tests.support.ledger import MARKER, problems
from tests.support.rulings import end_user, rule_again, send_verdict, status_of

BACKUP = Path(__file__).parents[1] / "fixtures" / "rulings-0007.zip"
SAID = json.loads(BACKUP.with_suffix(".json").read_text())
THEN = SimpleNamespace(**SAID["decisions"])


@pytest.fixture
async def sentinel(new_database, encoder):
    url, clock = await new_database(empty=True), MovableClock()
    clock.advance(seconds=(datetime.fromisoformat(SAID["at"]) - utc_now()).total_seconds() + 1)
    await restore(url, BACKUP)
    async with running_sentinel(url, encoder, clock) as upgraded:
        yield upgraded


async def test_they_open_whole_and_behave(sentinel):
    admin, asker = sentinel.bearer(SAID["admin"]), sentinel.bearer(SAID["asker"])
    group = [THEN.group_A, THEN.group_B, THEN.group_C]

    async def statuses(*decisions):
        return [await status_of(admin, one) for one in decisions]

    async def edit(*replacements):
        text = SAID["texts"]["POL-1"]
        for old, new in replacements:
            text = text.replace(old, new)
        await admin.write({"id": "POL-1", "category": "policy", "text": text})

    for name, then in SAID["decisions"].items():
        assert as_known_then(await admin.decision(then["id"]), then) == then, name
    assert await problems(sentinel) == []

    again = await asker.ask(THEN.corrected["question"])
    assert (again["recommendation"], again["risk_level"]) == (
        "Keep two.\nTell finance too.",
        "CRITICAL",
    )
    assert [one["memory_id"] for one in again["citations"]] == ["POL-2"]
    critical = await admin.items("/decisions", risk_level="CRITICAL")
    assert [one["id"] for one in critical] == [again["id"], THEN.corrected["id"]]

    for one in group:
        assert (await admin.decision(one["id"]))["standing"]["recommendation"] == "B"
    await rule_again(admin, THEN.group_A, "reject")
    assert await statuses(*group) == ["rejected"] * 3

    assert "twelve" in refused(await send_verdict(admin, THEN.outdated), 409)
    await rule_again(admin, THEN.reopened)
    await rule_again(admin, THEN.approved)
    await edit(("frnot", "front"))
    assert await statuses(THEN.approved, THEN.second_hand, THEN.reopened) == ["approved"] * 3
    await edit(("48", "24"))
    assert await statuses(THEN.approved, THEN.second_hand) == ["reopened"] * 2
    ok(await admin.post("/memories/POL-2/retract", json={"reason": "A draft."}))
    assert await statuses(THEN.past, THEN.unfounded) == ["reopened", "approved"]
    sentinel.clock.advance(days=366)
    assert await statuses(THEN.unfounded) == ["reopened"]
    assert await problems(sentinel) == []


async def test_an_end_users_stored_decision_becomes_theirs_alone(sentinel):
    asker, other_key = sentinel.bearer(SAID["asker"]), await sentinel.user("asker", name="other")
    ana, bo = [await end_user(sentinel, asker, name) for name in ("ana", "bo")]
    assert MARKER in json.dumps(THEN.bos) and MARKER in json.dumps(THEN.tainted)

    seen = [await bo.items("/decisions"), await other_key.items("/memories")]
    seen += [await one.ask(THEN.tainted["question"]) for one in (bo, other_key)]

    assert [path for path, leaf in leaves(seen) if MARKER in str(leaf)] == []
    assert THEN.bos_repeat["recurrence"]["times_assessed"] == 1
    assert (await bo.decision(THEN.bos_repeat["id"]))["recurrence"]["times_assessed"] == 0
    assert (await ana.ask(THEN.anas["question"]))["ruling"]["decision_id"] == THEN.anas["id"]
    assert await problems(sentinel) == []


async def test_a_stored_approval_that_loses_its_ground_fails_to_verify(sentinel):
    rows = "decision_memories {} WHERE namespace = $1 AND decision_id = $2 AND part = 'ground'"

    await sentinel.sql("UPDATE " + rows.format("SET ground_version = NULL"), THEN.approved["id"])
    await sentinel.sql("DELETE FROM " + rows.format(""), THEN.corrected["id"])

    assert len([one for one in await problems(sentinel) if "rest on" in one]) == 2
