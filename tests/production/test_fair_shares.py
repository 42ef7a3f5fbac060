"""No tenant and no end user can take what the others need."""

import asyncio
import json
from contextlib import AsyncExitStack

import httpx
import pytest

from sentinel.api import bodies, slow_readers
from sentinel.shares import Party, working_for
from tests.support.frontend import token_for
from tests.support.harness import NAMESPACE, User, eventually, ok, refused

RECALL = b'{"query": "backups"}'
QUESTION = b'{"question": "Should we?"}'


async def stalling(start, may_end=None):
    yield start
    await (may_end or asyncio.Event()).wait()


async def test_a_body_that_stops_or_trickles_times_out(admin, monkeypatch):
    monkeypatch.setattr(bodies, "LONGEST_PAUSE_SECONDS", 0.1)

    async def trickling():
        while True:
            yield b" "
            await asyncio.sleep(0.02)

    for body in (stalling(RECALL.ljust(900_000)), trickling()):
        response = await admin.post("/recall", content=body)
        assert "Nothing was done" in refused(response, 408)
        assert response.headers["connection"] == "close"


@pytest.mark.parametrize(("count", "size"), [(40, 900_000), (300, 100)])
async def test_one_token_s_stalled_bodies_leave_room_for_everyone_else(
    sentinel, asker, count, size, monkeypatch
):
    monkeypatch.setattr(bodies, "LONGEST_PAUSE_SECONDS", 120)
    greedy, colleague = [sentinel.bearer(await token_for(asker, name)) for name in ("ann", "ben")]
    other = await sentinel.user("admin", namespace="globex")
    stalled = [
        asyncio.create_task(greedy.post("/decisions", content=stalling(b" " * size)))
        for _ in range(count)
    ]

    async def all_have_arrived():
        return (
            sum(task.done() for task in stalled) + sentinel.app.state.admission.in_flight == count
        )

    await eventually(all_have_arrived)

    assert {task.result().status_code for task in stalled if task.done()} == {503}
    ok(await colleague.post("/decisions", content=QUESTION.ljust(900_000)), 201)
    ok(await other.post("/memories", content=b'{"memories": [{"text": "a"}]}'.ljust(16_000_000)))
    for task in stalled:
        task.cancel()
    await asyncio.wait(stalled)
    ok(await greedy.post("/decisions", content=QUESTION.ljust(900_000)), 201)


async def test_a_large_answer_arrives_whole_unless_its_client_stops_reading(
    sentinel, admin, monkeypatch
):
    monkeypatch.setattr(slow_readers, "LONGEST_WAIT_SECONDS", 0.2)
    monkeypatch.setattr(slow_readers, "_PART_BYTES", 100)
    await admin.write({"id": "N-1", "text": "Backups are kept. " * 20})
    parts = []

    async def deaf(scope, receive, _send):
        async def never_drains(message):
            parts.append(message)
            if len(parts) > 2:
                await asyncio.Event().wait()

        await sentinel.app(scope, receive, never_drains)
        raise ConnectionAbortedError

    assert (await admin.memory("N-1"))["text"].count("Backups") == 20
    stalled = User("http://testserver", NAMESPACE, admin.key, transport=httpx.ASGITransport(deaf))
    for path in ("/memories/N-1", "/decisions.csv"):
        parts.clear()
        with pytest.raises(ConnectionAbortedError):
            await asyncio.wait_for(stalled.get(path), 30)
        assert len(parts) == 3


async def test_a_body_past_its_route_s_limit_is_refused_unread(asker):
    body = json.dumps({"question": "Why?", "facts": {"rows": [[1]] * 3_000_000}}).encode()
    announced = {"content-length": str(len(body))}

    response = await asker.post("/decisions", content=stalling(b""), headers=announced)

    assert "1 MiB" in refused(response, 413)


@pytest.mark.parametrize("path", ["/memories", "/audits", "/imports?name=a.md"])
async def test_only_a_writer_s_large_body_is_read(asker, path):
    assert "writer" in refused(await asker.post(path, content=stalling(b"{")), 403)


@pytest.mark.parametrize(
    ("party", "share"), [(Party(NAMESPACE), 8), (Party(NAMESPACE, "ann", is_end_user=True), 2)]
)
async def test_nobody_can_take_the_whole_pool(sentinel, admin, party, share):
    database, other = sentinel.services.database, await sentinel.user("admin", namespace="globex")
    held, may_end = [], asyncio.Event()

    async def hold():
        async with database.transaction(NAMESPACE):
            held.append(1)
            await may_end.wait()

    async def has_its_share():
        return len(held) >= share

    with working_for(party):
        holders = [asyncio.create_task(hold()) for _ in range(20)]
    await eventually(has_its_share)

    await other.write({"text": "Backups are kept for 30 days."})
    await other.ask("How long are backups kept?")
    assert len(held) == share
    may_end.set()
    await asyncio.gather(*holders)


async def test_ten_verifies_take_turns_and_leave_the_pool_to_others(sentinel, admin):
    other = await sentinel.user("admin", namespace="globex")

    async def all_have_arrived():
        return sentinel.app.state.admission.in_flight == 10

    async with sentinel.services.database.heavy_work(NAMESPACE):
        verifies = asyncio.gather(*(admin.post("/verify") for _ in range(10)))
        await eventually(all_have_arrived)
        await admin.write({"text": "Their own writes go on too."})
        ok(await other.post("/verify"))
        assert await all_have_arrived()

    assert [response.status_code for response in await verifies] == [200] * 10


async def test_heavy_work_takes_turns_within_a_tenant_and_leaves_one_for_another(sentinel):
    database = sentinel.services.database

    async def enter(namespace):
        async with database.heavy_work(namespace):
            pass

    async with AsyncExitStack() as stack:
        for _ in range(2):
            await stack.enter_async_context(database.heavy_work("acme"))
        second = asyncio.create_task(enter("acme"))
        await asyncio.create_task(enter("globex"))
        assert not second.done()
    await second
