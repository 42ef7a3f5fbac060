import asyncio

import pytest

from tests.support.frontend import token_for
from tests.support.harness import eventually, ok, refused
from tests.support.model import MODEL_SETTINGS, assessment
from tests.support.servers import Redis


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


async def statuses(users):
    return sorted(
        one.status_code for one in await asyncio.gather(*(user.get("/retention") for user in users))
    )


async def test_each_key_has_a_limit_of_its_own_and_is_told_how_long_to_wait(start):
    sentinel = await start(rate_limit=3)
    first, second = await sentinel.user("asker"), await sentinel.user("writer")

    assert await statuses([first] * 3 + [second] * 3) == [200] * 6

    response = await first.get("/retention")
    refused(response, 429)
    assert 1 <= int(response.headers["retry-after"]) <= 60


async def test_a_window_ends(start, monkeypatch):
    monkeypatch.setattr("sentinel.access.limits.WINDOW_SECONDS", 0)
    user = await (await start(rate_limit=1)).user("asker")

    assert await statuses([user] * 3) == [200] * 3


async def test_replicas_share_one_limit_through_redis(start, redis):
    one, other = [await start(rate_limit=10, redis_url=redis.url) for _ in range(2)]
    user = await one.user("asker")

    assert await statuses([user, other.bearer(user.key)] * 15) == [200] * 10 + [429] * 20


@pytest.mark.parametrize("fault", ["kill", "stall"])
async def test_without_redis_a_replica_limits_by_itself_and_says_so(start, redis, fault):
    sentinel = await start(rate_limit=3, redis_url=redis.url)
    user = await sentinel.user("asker")
    await statuses([user])

    getattr(redis, fault)()

    assert await statuses([user] * 4) == [200, 200, 429, 429]
    health = ok(await sentinel.anonymous.get("/readyz"))
    assert (health["status"], health["checks"]["rate_limits"]) == (
        "degraded",
        "redis_down_limiting_locally",
    )

    redis.start() if fault == "kill" else redis.resume()

    async def is_shared_again():
        return ok(await sentinel.anonymous.get("/readyz"))["status"] == "ok"

    await eventually(is_shared_again)


async def test_a_namespace_has_a_budget_of_model_calls(model, start):
    sentinel = await start(**MODEL_SETTINGS, model_calls_per_minute=1)
    await (await sentinel.user("asker")).ask("Why?")

    response = await (await sentinel.user("admin")).post("/decisions", json={"question": "Why?"})

    assert "model calls" in refused(response, 429)
    await (await sentinel.user("asker", namespace="other")).ask("Why?")


async def test_one_end_user_cannot_spend_the_namespace_s_model_calls(model, start):
    sentinel = await start(**MODEL_SETTINGS, model_calls_per_minute=5)
    key = await sentinel.user("asker")
    ann, ben = [sentinel.bearer(await token_for(key, name)) for name in ("ann", "ben")]

    sent = [await ann.post("/decisions", json={"question": "Why?"}) for _ in range(6)]

    assert [response.status_code for response in sent] == [201, *[429] * 5]
    await ben.ask("Why?")


async def test_past_the_bound_on_requests_in_flight_the_rest_are_refused(model, start):
    user = await (await start(**MODEL_SETTINGS, max_requests_in_flight=1)).user("asker")

    async def while_thinking(_request):
        assert "in flight" in refused(await user.get("/retention"), 503)
        return assessment()

    model.says(while_thinking)

    await user.ask("Why?")
    ok(await user.get("/retention"))
