import asyncio
from datetime import timedelta

import httpx

from tests.support.harness import ok, refused
from tests.support.model import MODEL_SETTINGS, assessment

KEY = {"Idempotency-Key": "try-1"}
QUESTION = {"question": "Should we close early?"}


async def slowly(_request):
    await asyncio.sleep(0.3)
    return assessment()


async def test_concurrent_repeats_on_two_replicas_get_the_one_decision(model, start, asker):
    other = (await start(**MODEL_SETTINGS)).bearer(asker.key)
    model.says(slowly)

    responses = await asyncio.gather(
        *(user.post("/decisions", json=QUESTION, headers=KEY) for user in [asker, other] * 3)
    )

    assert len({ok(response, 201)["id"] for response in responses}) == 1
    assert len(model.requests) == len(await asker.items("/decisions")) == 1


async def test_a_repeat_is_the_same_json_however_it_is_spelled_and_nothing_else(asker):
    async def send(body):
        return await asker.post("/decisions", content=body, headers=KEY)

    first = ok(await send('{"question": "Why?", "facts": {"a": 1, "b": 2}}'), 201)

    assert ok(await send('{"facts":{"b":2,"a":1},"question":"Why?"}'), 201)["id"] == first["id"]
    assert "Idempotency-Key" in refused(await send('{"question": "Why not?"}'), 422)


async def test_each_key_has_its_own_idempotency_keys(sentinel, asker):
    other = await sentinel.user("asker", name="other-app")

    responses = [
        await user.post("/decisions", json=QUESTION, headers=KEY) for user in (asker, other)
    ]

    assert len({ok(response, 201)["id"] for response in responses}) == 2


async def test_a_failure_is_not_stored(model, asker):
    model.says(httpx.Response(400), assessment())

    refused(await asker.post("/decisions", json=QUESTION, headers=KEY), 502)
    ok(await asker.post("/decisions", json=QUESTION, headers=KEY), 201)


async def test_a_holder_that_lost_its_lease_cant_make_a_second_decision(model, sentinel, asker):
    model.says(slowly, assessment())
    stalled = asyncio.create_task(asker.post("/decisions", json=QUESTION, headers=KEY))
    while not model.requests:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    await sentinel.sql("UPDATE idempotency_keys SET held_until = now() WHERE namespace = $1")

    retry = await asker.post("/decisions", json=QUESTION, headers=KEY)

    assert ok(await stalled, 201)["id"] == ok(retry, 201)["id"]
    assert len(await asker.items("/decisions")) == 1


async def test_a_key_is_forgotten_after_a_day(sentinel, asker):
    first = ok(await asker.post("/decisions", json=QUESTION, headers=KEY), 201)
    age = "UPDATE idempotency_keys SET expires_at = expires_at - $2::interval WHERE namespace = $1"
    await sentinel.sql(age, timedelta(hours=24))

    assert ok(await asker.post("/decisions", json=QUESTION, headers=KEY), 201)["id"] != first["id"]


async def test_a_replay_respects_access_as_it_is_now(admin, asker):
    memory = {"id": "m", "text": "We close early on Fridays."}
    await admin.write(memory)
    assert ok(await asker.post("/decisions", json=QUESTION, headers=KEY), 201)["history"]

    await admin.write(memory | {"scopes": ["hr"]})

    refused(await asker.post("/decisions", json=QUESTION, headers=KEY), 404)


async def test_memories_keys_and_reviews_replay_their_first_answer(admin, asker):
    decision = await asker.ask("Why?")
    for path, body in [
        ("/memories", {"memories": [{"text": "Once.", "expires_at": "2030-01-01"}]}),
        ("/keys", {"name": "app", "roles": ["asker"]}),
        (f"/decisions/{decision['id']}/review", {"verdict": "approve", "rationale": "Fine."}),
    ]:
        first, again = [
            await admin.post(path, json=body, headers={"Idempotency-Key": path}) for _ in "12"
        ]
        assert first.is_success
        assert (again.status_code, again.json()) == (first.status_code, first.json())
