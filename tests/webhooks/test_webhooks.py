import json
import time
from datetime import UTC, datetime
from ipaddress import ip_address
from itertools import pairwise

import pytest
from standardwebhooks import Webhook

from sentinel.background import running_in_background
from sentinel.ttl.sweeper import sweep
from sentinel.webhooks.addresses import is_public
from tests.support.harness import eventually, ok, refused
from tests.support.stubs import http_stub

POLICY = {
    "id": "POL-1",
    "text": "Zebra crossings need lights.",
    "category": "policy",
    "risk_level": "HIGH",
}
QUESTION = "Should zebra crossings have lights?"


class Receiver:
    def __init__(self):
        self.got, self.times, self.status, self.headers = [], [], 204, {}

    async def __call__(self, received):
        self.got.append(received)
        self.times.append(time.monotonic())
        return self.status, b"", {"location": "/elsewhere", **self.headers}


@pytest.fixture
async def receiver():
    receiver = Receiver()
    async with http_stub(receiver) as receiver.port:
        receiver.url = f"http://127.0.0.1:{receiver.port}/hook"
        yield receiver


@pytest.fixture
async def sentinel(start):
    return await start(
        webhook_private_hosts="127.0.0.0/8, localhost", public_url="https://s.example"
    )


async def settled(admin, status, count=1):
    async def check():
        found = await admin.items("/deliveries", status=status)
        return len(found) == count and found

    return await eventually(check)


async def test_each_event_arrives_signed_with_ids_and_a_link_and_no_text(
    sentinel, admin, asker, receiver
):
    url = f"http://localhost:{receiver.port}/hook"
    secret = ok(await admin.post("/webhooks", json={"url": url}), 201)["secret"]
    await admin.write(POLICY | {"expires_at": sentinel.clock.iso(days=10)})
    decision = await asker.ask(QUESTION)
    await admin.review(decision["id"], "approve", "Zebras agree.")
    for days in (1, 10):
        sentinel.clock.advance(days=days)
        await sweep(sentinel.services.journal)

    async with running_in_background(sentinel.services):
        await settled(admin, "delivered", 5)

    messages = [Webhook(secret).verify(one.body, one.headers) for one in receiver.got]
    by_type = {message["type"]: message["data"] for message in messages}
    assert set(by_type) == {
        "decision.flagged",
        "decision.reviewed",
        "decision.reopened",
        "memory.expiring",
        "memory.expired",
    }
    assert (
        by_type["decision.flagged"]["link"]
        == f"https://s.example/console/decisions/{decision['id']}"
    )
    assert by_type["memory.expired"]["memory_id"] == "POL-1"
    assert "zebra" not in json.dumps(messages).lower()
    assert receiver.got[0].headers["host"] == f"localhost:{receiver.port}"
    assert secret not in str(await admin.items("/webhooks"))


async def test_a_slack_webhook_gets_a_sentence_for_the_events_it_chose(sentinel, admin, receiver):
    hook = {"url": receiver.url, "format": "slack", "events": ["memory.expiring"]}
    ok(await admin.post("/webhooks", json=hook), 201)
    expires_at = sentinel.clock.iso(days=3)
    await admin.write(POLICY | {"expires_at": expires_at})
    await admin.ask(QUESTION)

    async with running_in_background(sentinel.services):
        await settled(admin, "delivered")

    assert [json.loads(one.body)["text"] for one in receiver.got] == [
        f"Memory `POL-1` expires on {expires_at[:10]} in `acme`. "
        "<https://s.example/console/memories/POL-1|Open it>"
    ]


async def test_a_failure_is_retried_then_shown_then_replayed(
    sentinel, admin, receiver, monkeypatch
):
    monkeypatch.setattr("sentinel.webhooks.sending.RETRY_AFTER_SECONDS", (0.01, 0.01))
    ok(await admin.post("/webhooks", json={"url": receiver.url}), 201)
    await admin.write(POLICY)
    await admin.ask(QUESTION)
    receiver.status = 307

    async with running_in_background(sentinel.services):
        (failed,) = await settled(admin, "failed")
        assert (failed["attempts"], failed["last_error"]) == (3, "The receiver answered 307.")
        receiver.status = 200
        ok(await admin.post(f"/deliveries/{failed['id']}/replay"))
        await settled(admin, "delivered")

    assert [(one.path, one.headers["webhook-id"]) for one in receiver.got] == [
        ("/hook", failed["id"])
    ] * 4


async def expiring(sentinel, admin, *ids):
    await admin.write(
        *(POLICY | {"id": one, "expires_at": sentinel.clock.iso(days=3)} for one in ids)
    )
    await sweep(sentinel.services.journal)


async def test_retry_after_holds_back_every_delivery_until_an_admin_sends_one_now(
    sentinel, admin, receiver
):
    ok(await admin.post("/webhooks", json={"url": receiver.url}), 201)
    receiver.status, receiver.headers = 429, {"retry-after": "3600"}
    await expiring(sentinel, admin, "POL-1")

    async def was_tried():
        return (await admin.items("/deliveries"))[0]["attempts"]

    async with running_in_background(sentinel.services):
        await eventually(was_tried)
        await expiring(sentinel, admin, "POL-2")
        second, first = await admin.items("/deliveries")
        for delivery in (first, second):
            wait = datetime.fromisoformat(delivery["next_attempt_at"]) - datetime.now(UTC)
            assert 3_500 < wait.total_seconds() <= 3_600
        receiver.status, receiver.headers = 204, {}
        ok(await admin.post(f"/deliveries/{first['id']}/replay"))

        async def was_sent():
            return (await admin.items("/deliveries"))[1]["status"] == "delivered"

        await eventually(was_sent)

    assert (await admin.items("/deliveries"))[1]["next_attempt_at"] is None


async def test_a_410_disables_the_webhook_until_it_passes_a_test(sentinel, admin, receiver):
    webhook = ok(await admin.post("/webhooks", json={"url": receiver.url}), 201)
    test = f"/webhooks/{webhook['id']}/test"
    receiver.status = 410

    async with running_in_background(sentinel.services):
        for count in (1, 2):
            await expiring(sentinel, admin, f"POL-{count}")
            failed = await settled(admin, "failed", count)

    assert len(receiver.got) == 1 and "disabled" in failed[0]["last_error"]
    assert ok(await admin.post(test)) == {"delivered": False, "error": "The receiver answered 410."}
    assert (await admin.items("/webhooks"))[0]["disabled_at"]
    receiver.status = 200
    assert ok(await admin.post(test)) == {"delivered": True, "error": None}
    last = receiver.got[-1]
    assert Webhook(webhook["secret"]).verify(last.body, last.headers)["type"] == "webhook.test"
    assert (await admin.items("/webhooks"))[0]["disabled_at"] is None
    refused(await (await sentinel.user("auditor")).post(test), 403)


@pytest.mark.slow
async def test_slack_gets_one_message_a_second(sentinel, admin, receiver):
    ok(await admin.post("/webhooks", json={"url": receiver.url, "format": "slack"}), 201)
    await expiring(sentinel, admin, "POL-1", "POL-2", "POL-3", "POL-4")

    async with running_in_background(sentinel.services):
        await settled(admin, "delivered", 4)

    assert len(receiver.times) == 4
    assert all(later - earlier >= 1 for earlier, later in pairwise(receiver.times))


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "localhost", "LOCALHOST.", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]
)
async def test_by_default_no_spelling_of_the_receivers_private_address_is_taken(
    start, admin, receiver, host
):
    guarded = (await start()).bearer(admin.key)

    response = await guarded.post("/webhooks", json={"url": f"http://{host}:{receiver.port}/"})

    assert "private address" in refused(response, 422)


async def test_a_name_is_checked_again_when_it_is_used(start, admin, receiver, monkeypatch):
    monkeypatch.setattr("sentinel.webhooks.sending.RETRY_AFTER_SECONDS", ())
    ok(await admin.post("/webhooks", json={"url": f"http://localhost:{receiver.port}/"}), 201)
    await admin.write(POLICY)
    await admin.ask(QUESTION)

    async with running_in_background((await start()).services):
        (failed,) = await settled(admin, "failed")

    assert "private address" in failed["last_error"]
    assert receiver.got == []


def test_only_globally_routed_addresses_count_as_public():
    private = "10.0.0.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1"
    private += " fd00::1 fe80::1 64:ff9b::a00:1 2002:a00:1::"

    assert [one for one in private.split() if is_public(ip_address(one))] == []
    assert is_public(ip_address("93.184.216.34"))


@pytest.mark.parametrize(
    "url",
    [
        "ftp://x.example",
        "x.example",
        "http://",
        "http://u:p@x.example",
        "http://x.example:99999",
        "http://[bad",
    ],
)
async def test_a_bad_url_is_named(admin, url):
    assert refused(await admin.post("/webhooks", json={"url": url}), 422).startswith("url")
