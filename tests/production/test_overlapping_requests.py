from sentinel.db.idempotency import once
from sentinel.errors import ConflictError
from sentinel.schemas.caller import Caller
from tests.support.harness import NAMESPACE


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
