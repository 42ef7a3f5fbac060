import asyncio

from sentinel.api import admission
from sentinel.db.idempotency import once
from sentinel.errors import ConflictError
from sentinel.schemas.caller import Caller
from tests.support.harness import NAMESPACE, refused


async def test_a_stalled_request_gets_the_answer_of_the_repeat_that_took_over(sentinel, admin):
    database, caller = sentinel.services.database, Caller.operator(NAMESPACE)

    async def replay(receipt):
        return receipt

    async def repeat(receipt):
        async with database.transaction(NAMESPACE) as transaction:
            await receipt.record(transaction, "done")

    async def stalled(_receipt):
        await sentinel.sql("UPDATE idempotency_keys SET held_until = now() WHERE namespace = $1")
        await once(database, caller, "key", b"", repeat, replay)
        raise ConflictError("It already has a verdict.")

    assert await once(database, caller, "key", b"", stalled, replay) == "done"


async def test_large_bodies_past_the_budget_are_refused_and_small_ones_go_on(
    sentinel, admin, monkeypatch
):
    monkeypatch.setattr(admission, "BODIES_IN_FLIGHT_BYTES", 2**20)
    large = b'{"query": "backups"}'.ljust(700_000)
    is_held, may_end = asyncio.Event(), asyncio.Event()

    async def slowly():
        yield large
        is_held.set()
        await may_end.wait()

    first = asyncio.create_task(admin.post("/recall", content=slowly()))
    await is_held.wait()
    second = await admin.post("/recall", content=large)
    await admin.recall("backups")
    may_end.set()

    assert (await first).is_success
    assert "busy" in refused(second, 503)
    assert (await admin.post("/recall", content=large)).is_success
