import pytest

from sentinel.api.router import all_endpoints
from tests.support.harness import ok, refused

ACTIONS = {
    "recall": ("POST", "/recall", {"query": "x"}),
    "ask": ("POST", "/decisions", {"question": "x"}),
    "write": ("POST", "/memories", {"memories": [{"text": "x"}]}),
    "read memories": ("GET", "/memories", None),
    "read decisions": ("GET", "/decisions", None),
    "read attempts": ("GET", "/attempts", None),
    "review": ("POST", "/decisions/none/review", {"verdict": "approve", "rationale": "x"}),
    "retract": ("POST", "/memories/none/retract", {"reason": "x"}),
    "reaffirm": ("POST", "/memories/none/reaffirm", None),
    "list keys": ("GET", "/keys", None),
    "create keys": ("POST", "/keys", {"name": "x", "roles": ["admin"]}),
    "settings": ("PATCH", "/settings", {"legal_hold": True}),
}
READS = {"recall", "read memories", "read decisions"}


@pytest.mark.parametrize(
    ("role", "allowed"),
    [
        ("asker", READS | {"ask"}),
        ("writer", {"write", "reaffirm", "read memories"}),
        ("reviewer", READS | {"review", "retract", "reaffirm", "read attempts"}),
        ("auditor", READS | {"read attempts", "list keys"}),
        ("admin", set(ACTIONS)),
    ],
)
async def test_each_role_may_do_only_its_own_work(sentinel, role, allowed):
    user = await sentinel.user(role)

    statuses = {
        name: (await user.request(method, path, json=body)).status_code
        for name, (method, path, body) in ACTIONS.items()
    }

    assert {name for name, status in statuses.items() if status != 403} == allowed
    assert max(statuses.values()) < 422


async def test_every_endpoint_needs_a_key_of_its_own_namespace(sentinel, admin):
    stranger = await sentinel.user("admin", namespace="other")

    for endpoint in all_endpoints():
        url = "/v1/namespaces/acme" + endpoint.path.replace("{", "").replace("}", "")
        response = await sentinel.anonymous.request(endpoint.method, url)
        refused(response, 401)
        assert response.headers["www-authenticate"] == "Bearer"
        refused(await stranger.request(endpoint.method, f"http://testserver{url}"), 403)


@pytest.mark.parametrize("secret", ["", "x", "snt_acme_" + "0" * 64, "snt_'; --_0", "snt__"])
async def test_a_made_up_key_is_refused(sentinel, admin, secret):
    refused(await sentinel.bearer(secret).get("/memories"), 401)


async def test_a_key_is_stored_only_as_a_hash_and_dies_everywhere_when_revoked(
    start, sentinel, admin
):
    created = ok(await admin.post("/keys", json={"name": "app", "roles": ["asker"]}), 201)
    elsewhere = (await start()).bearer(created["key"])
    await elsewhere.recall("x")

    ok(await admin.delete(f"/keys/{created['id']}"))

    refused(await elsewhere.get("/memories"), 401)
    stored = await sentinel.sql("SELECT credentials::text FROM credentials WHERE namespace = $1")
    assert created["key"][-32:] not in str(stored) + str(await admin.items("/keys"))


async def test_an_asker_reads_only_its_own_decisions(sentinel, asker):
    other = await sentinel.user("asker", name="other-app")
    decision = await asker.ask("Should we close early?")

    refused(await other.get(f"/decisions/{decision['id']}"), 404)
    assert await other.items("/decisions") == []
    recurrence = (await other.ask("Should we close early?"))["recurrence"]
    assert (recurrence["times_assessed"], recurrence["decision_ids"]) == (1, [])


async def test_settings_saved_from_a_stale_reading_change_nothing(sentinel, admin):
    other = await sentinel.user("admin", name="second-admin")
    read = ok(await other.get("/settings"))["revision"]
    saved = ok(await admin.patch("/settings", json={"review_due_days": 3, "revision": read}))

    stale = await other.patch("/settings", json={"review_due_days": 7, "revision": read})

    assert refused(stale, 409).startswith("admin changed the settings")
    assert ok(await other.get("/settings")) == saved
    ok(await other.patch("/settings", json={"review_due_days": 7, "revision": saved["revision"]}))
