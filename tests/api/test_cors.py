import httpx
import pytest

from sentinel.api.cors import cors_config
from sentinel.errors import SetupError
from sentinel.settings import Settings
from tests.support.frontend import QUESTION
from tests.support.model import MODEL_SETTINGS

APP = "https://app.example"
ALLOWED = "access-control-allow-origin"
DECISIONS = "/v1/namespaces/acme/decisions"


async def preflight(sentinel, origin):
    headers = {
        "Origin": origin,
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type,idempotency-key",
    }
    return await sentinel.anonymous.options(DECISIONS, headers=headers)


async def allows(sentinel, origin):
    answers = [
        await preflight(sentinel, origin),
        await sentinel.anonymous.get(DECISIONS, headers={"Origin": origin}),
    ]
    (is_allowed,) = {answer.headers.get(ALLOWED) in (origin, "*") for answer in answers}
    return is_allowed


async def test_no_origin_is_allowed_by_default(sentinel):
    assert not await allows(sentinel, APP)


async def test_only_the_listed_origins_are_allowed(start):
    sentinel = await start(cors_origins="HTTPS://App.example:443/, http://localhost:5173")

    assert await allows(sentinel, APP)
    assert await allows(sentinel, "http://localhost:5173")
    near_misses = (
        f"{APP}.other.example",
        f"{APP}:8443",
        "http://app.example",
        "https://app-example",
    )
    for origin in (*near_misses, "http://localhost:51730", "null"):
        assert not await allows(sentinel, origin), origin
    answer = await preflight(sentinel, APP)
    assert answer.status_code == 204
    assert "Origin" in answer.headers["vary"]
    assert "access-control-allow-credentials" not in answer.headers


async def test_a_star_alone_allows_every_origin(start):
    assert await allows(await start(cors_origins="*"), APP)


@pytest.mark.parametrize(
    "written",
    [
        "https://*",
        "https://*.example",
        "*example",
        f"{APP},*",
        "app.example",
        f"{APP}/page",
        "null",
    ],
)
def test_what_is_not_a_whole_origin_is_refused(written):
    with pytest.raises(SetupError, match="SENTINEL_CORS_ORIGINS"):
        cors_config(Settings(cors_origins=written))


async def test_a_page_can_read_every_error_and_the_headers_it_needs(start, model, monkeypatch):
    sentinel = await start(cors_origins=APP, rate_limit=7, **MODEL_SETTINGS)
    asker = await sentinel.user("asker")
    asker.headers["Origin"] = APP
    model.says(httpx.Response(400))
    monkeypatch.setattr(sentinel.services.decisions, "page", None)
    question = {"question": QUESTION}

    answers = [
        await asker.post("/decisions", json=question, headers={"Accept": "text/event-stream"}),
        await asker.post("/decisions", content="{"),
        await asker.get("/decisions", headers={"Authorization": "Bearer wrong"}),
        await asker.get("/keys"),
        await asker.get("/no-such-route"),
        await asker.put("/decisions"),
        await asker.post("/decisions", content=b" " * (16 * 2**20 + 1)),
        await asker.post("/decisions", json={}),
        await asker.get("/decisions"),
        await asker.post("/decisions", json=question),
        await asker.get("/retention"),
    ]

    statuses = [answer.status_code for answer in answers]
    assert statuses == [200, 400, 401, 403, 404, 405, 413, 422, 500, 502, 429]
    for answer in answers:
        assert answer.headers[ALLOWED] == APP
        exposed = answer.headers["access-control-expose-headers"].lower().split(", ")
        assert {"retry-after", "x-request-id"} <= set(exposed)


@pytest.mark.parametrize("origins", ["", APP])
async def test_any_page_may_load_the_modules_with_no_key(start, origins):
    sentinel = await start(cors_origins=origins)

    for path in ("/v1/client.js", "/v1/decision.js"):
        module = await sentinel.anonymous.get(path, headers={"Origin": "https://other.example"})
        assert (module.status_code, module.headers[ALLOWED]) == (200, "*")
        assert module.headers["content-type"].startswith("text/javascript")
