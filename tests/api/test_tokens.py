from datetime import datetime, timedelta

import pytest

from tests.support.frontend import INCIDENT, QUESTION, token_for
from tests.support.harness import ok, refused


@pytest.fixture
def end_user(sentinel):
    async def signed_in(key_holder, subject="user-17", **more):
        return sentinel.bearer(await token_for(key_holder, subject, **more))

    return signed_in


async def test_an_end_user_asks_reads_and_gives_feedback_under_their_own_name(
    admin, asker, end_user
):
    await admin.write(INCIDENT)
    user = await end_user(asker)

    decision = await user.ask(QUESTION)

    assert (decision["asked_by"], decision["asked_via"]) == ("user-17", "web-app")
    assert [entry["excerpt"] for entry in decision["history"]] == [INCIDENT["text"]]
    assert await user.items("/decisions") == await asker.items("/decisions") == [decision]
    ok(await user.post(f"/decisions/{decision['id']}/feedback", json={"useful": False}))
    assert ok(await user.get("/retention"))["statements"]


async def test_even_an_admins_token_reaches_only_what_an_end_user_needs(sentinel, admin, end_user):
    await admin.write(INCIDENT)
    user = await end_user(admin)
    decision = await user.ask(QUESTION)
    document = ok(await sentinel.anonymous.get("/openapi.json"))
    answered = {}

    for path, methods in document["paths"].items():
        if not (path := path.partition("{namespace}"))[1]:
            continue
        url = path[2].replace("{decision_id}", decision["id"]).replace("{memory_id}", "INC-2041")
        for method, operation in methods.items():
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            response = await user.request(
                method, str(user.base_url).rstrip("/") + url, json=body.get("example")
            )
            answered[operation["operationId"]] = response.status_code

    allowed = {"ask", "reflect", "list_decisions", "get_decision", "give_feedback", "get_retention"}
    assert {name for name, status in answered.items() if status < 400} == allowed & answered.keys()
    closed = ("recall", "list_memories", "get_memory", "create_token", "review_decision")
    assert {answered[name] for name in closed} == {403}


async def test_end_users_see_no_decisions_but_their_own(sentinel, asker, end_user):
    decision = await (await end_user(asker)).ask(QUESTION)
    own = await asker.ask(QUESTION)
    other_app = await sentinel.user("asker", name="other-app")

    for key_holder, subject in [(asker, "user-18"), (other_app, "user-17"), (asker, "web-app")]:
        stranger = await end_user(key_holder, subject)
        assert await stranger.items("/decisions") == []
        for path in (f"/decisions/{decision['id']}", f"/decisions/{own['id']}"):
            refused(await stranger.get(path), 404)
            refused(await stranger.post(f"{path}/feedback", json={"useful": True}), 404)


async def test_a_token_holds_at_most_its_keys_scopes(sentinel, admin, end_user):
    await admin.write(*(INCIDENT | {"id": site, "scopes": [site]} for site in ("a", "b", "c")))
    key = await sentinel.user("asker", scopes=["a", "b"])

    async def seen(**token):
        decision = await (await end_user(key, **token)).ask(QUESTION, categories=["incident"])
        return {entry["id"] for entry in decision["history"]}

    assert await seen() == {"a", "b"}
    assert await seen(scopes=["a"]) == {"a"}
    assert await seen(scopes=[]) == set()
    for wider in ("c", "*"):
        refused(await key.post("/tokens", json={"subject": "u", "scopes": [wider]}), 403)
    narrow = await end_user(key, scopes=["a"])
    refused(await narrow.post("/decisions", json={"question": QUESTION, "scopes": ["b"]}), 403)


async def test_only_an_asker_issues_tokens_and_only_for_its_namespace(sentinel, asker, reviewer):
    refused(await reviewer.post("/tokens", json={"subject": "user-17"}), 403)
    await sentinel.user("asker", namespace="other")
    refused(await sentinel.bearer(await token_for(asker), "other").get("/decisions"), 403)


async def test_a_token_stops_with_its_key(admin, asker, end_user):
    user, unaffected = await end_user(asker), await end_user(admin)
    ok(await user.get("/decisions"))
    (key,) = [key for key in await admin.items("/keys") if key["name"] == "web-app"]

    ok(await admin.delete(f"/keys/{key['id']}"))

    refused(await user.get("/decisions"), 401)
    ok(await unaffected.get("/decisions"))


async def test_a_token_stops_when_it_says_it_will(sentinel, asker):
    issued = ok(await asker.post("/tokens", json={"subject": "u", "expires_in": 60}), 201)
    user = sentinel.bearer(issued["token"])
    left = datetime.fromisoformat(issued["expires_at"]) - sentinel.clock()
    assert timedelta(seconds=50) < left <= timedelta(seconds=60)

    sentinel.clock.advance(seconds=45)
    ok(await user.get("/decisions"))
    sentinel.clock.advance(seconds=15)
    response = await user.get("/decisions")

    assert "expired" in refused(response, 401)
    assert response.headers["www-authenticate"] == "Bearer"


async def test_a_bad_request_for_a_token_names_its_field(asker):
    for field, value in [
        *(("expires_in", seconds) for seconds in (0, -1, 86_401, 1.5, "60")),
        *(("subject", subject) for subject in (" ", "a\0", "x" * 201, None)),
        ("roles", ["admin"]),
    ]:
        response = await asker.post("/tokens", json={"subject": "user-17", field: value})
        assert field in refused(response, 422)


async def test_each_end_user_has_one_allowance_however_many_tokens(start):
    sentinel = await start(rate_limit=4)
    key = await sentinel.user("asker")
    first, again, other = [sentinel.bearer(await token_for(key, who)) for who in ("a", "a", "b")]
    for _ in range(4):
        ok(await first.get("/decisions"))

    limited = await again.get("/decisions")

    refused(limited, 429)
    assert 1 <= int(limited.headers["retry-after"]) <= 60
    ok(await other.get("/decisions"))
    ok(await key.get("/decisions"))


async def test_an_idempotency_key_belongs_to_one_end_user_across_their_tokens(asker, end_user):
    async def decided(user):
        request = {"json": {"question": QUESTION}, "headers": {"Idempotency-Key": "once"}}
        return ok(await user.post("/decisions", **request), 201)["id"]

    first = await decided(await end_user(asker))

    assert await decided(await end_user(asker)) == first
    others = [await end_user(asker, "user-18"), asker, await end_user(asker, "web-app")]
    assert len({first, *[await decided(other) for other in others]}) == 4


async def test_a_repeated_request_gets_the_same_token_although_none_is_stored(sentinel, asker):
    request = {"json": {"subject": "user-17"}, "headers": {"Idempotency-Key": "once"}}
    first = await asker.post("/tokens", **request)

    assert ok(await asker.post("/tokens", **request), 201) == ok(first, 201)
    assert first.headers["cache-control"] == "no-store"
    for table in ("credentials", "idempotency_keys"):
        rows = await sentinel.sql(f"SELECT kept::text FROM {table} kept WHERE namespace = $1")
        assert rows
        assert all(first.json()["token"][-64:] not in row[0] for row in rows)


async def test_nobody_reviews_what_they_asked_as_an_end_user(sentinel, asker, reviewer, end_user):
    decision = await (await end_user(asker, "Risk-Lead")).ask(QUESTION)
    verdict = {"verdict": "approve", "rationale": "It stands."}

    refused(await reviewer.post(f"/decisions/{decision['id']}/review", json=verdict), 403)

    second = await sentinel.user("reviewer", name="privacy-lead")
    assert (await second.review(decision["id"], "approve"))["review"]["by"] == "privacy-lead"
