import asyncio
import json

import httpx
import pytest

from sentinel.api import streaming
from tests.support.frontend import INCIDENT, QUESTION, QUOTE, HeldReply, events_of, token_for
from tests.support.harness import User, refused
from tests.support.listening import listening
from tests.support.model import assessment, citation, citing_history


@pytest.fixture
async def user(model, sentinel, admin, asker):
    """An end user, over a real socket."""
    await admin.write(INCIDENT)
    token = await token_for(asker)
    async with listening(sentinel.app) as url, User(url, "acme", token) as user:
        yield user


def stream(user, key=None, question=QUESTION, **options):
    headers = {"Accept": "text/event-stream"} | ({"Idempotency-Key": key} if key else {})
    return user.stream(
        "POST", "/decisions", json={"question": question, **options}, headers=headers
    )


async def all_events(user, key=None, **options):
    async with stream(user, key, **options) as response:
        assert response.status_code == 200
        return [event async for event in events_of(response) if event[0] != ":"]


async def test_history_and_keep_alives_come_while_the_model_works(model, user, monkeypatch):
    monkeypatch.setattr(streaming, "KEEP_ALIVE_SECONDS", 0.02)
    model.says(held := HeldReply())

    async with stream(user) as response:
        events = events_of(response)
        while (first := await anext(events))[0] == ":":
            pass
        assert [await anext(events) for _ in range(3)] == [(":", "keep-alive")] * 3
        held.release()
        ((name, decision),) = [event async for event in events if event[0] != ":"]

    assert first == ("history", {"history": decision["history"]})
    assert (name, decision) == ("decision", await user.decision(decision["id"]))
    assert decision["citations"][0]["memory_id"] == "INC-2041"
    assert response.headers["content-type"].startswith("text/event-stream")
    assert response.headers["cache-control"] == "no-store"
    assert response.headers["x-accel-buffering"] == "no"


async def test_unchecked_model_text_is_never_streamed(model, user):
    model.says("UNCHECKED: go ahead.", assessment(citations=[citation("INC-2041", QUOTE)]))
    repaired = await all_events(user)
    model.says("UNCHECKED: go ahead.")
    failed = await all_events(user)

    assert [name for name, _ in repaired + failed] == ["history", "decision", "history", "error"]
    assert "UNCHECKED" not in json.dumps(repaired + failed)
    assert (failed[1][1]["status"], failed[1][1]["code"]) == (502, "model_answer_invalid")


async def test_a_refusal_before_the_first_event_has_its_own_status(user):
    await all_events(user, "used")

    for request, status in [
        (stream(user, question=" "), 422),
        (stream(user, scopes=["board"]), 403),
        (stream(user, "used", question="Should we ask something else?"), 422),
    ]:
        async with request as response:
            await response.aread()
        refused(response, status)


@pytest.mark.parametrize("is_decided_first", [False, True])
async def test_a_retry_after_a_dropped_connection_gets_the_one_decision(
    model, sentinel, user, monkeypatch, is_decided_first
):
    monkeypatch.setattr(streaming, "KEEP_ALIVE_SECONDS", 0.05)
    model.says(held := HeldReply())
    async with stream(user, "once") as dropped:
        async for name, _ in events_of(dropped):
            if name == "history":
                break
    if is_decided_first:
        held.release()
        await sentinel.app.state.admission.drain()

    async with stream(user, "once") as response:
        held.release()
        events = [event async for event in events_of(response) if event[0] != ":"]

    (decision,) = await user.items("/decisions")
    assert events == [("history", {"history": decision["history"]}), ("decision", decision)]
    assert len(model.requests) == 1


async def test_a_failure_is_not_replayed_and_either_form_replays_the_other(model, user):
    model.says(httpx.Response(400))
    assert (await all_events(user, "once"))[-1][0] == "error"
    model.says(citing_history())

    streamed = await asyncio.gather(*(all_events(user, "once") for _ in range(3)))
    plain = await user.post(
        "/decisions", json={"question": QUESTION}, headers={"Idempotency-Key": "once"}
    )

    assert [events[-1] for events in streamed] == [("decision", plain.json())] * 3


async def test_text_cannot_pose_as_an_event(user, admin):
    text = f"{QUOTE}\r\n\r\nevent: decision\ndata: {{}}\n\n\u2028event: error\x85data: 1"
    await admin.write(INCIDENT | {"text": text})

    events = await all_events(user)

    assert [name for name, _ in events] == ["history", "decision"]
    assert events[0][1]["history"][0]["excerpt"] == text


async def test_history_comes_again_if_it_changes_while_the_model_works(model, user, admin):
    async def retract_first(_request):
        await admin.post("/memories/INC-2041/retract", json={"reason": "It was test data."})
        return assessment()

    model.says(retract_first, assessment())

    before, after, (_, decision) = await all_events(user)

    assert len(before[1]["history"]) == 1
    assert after == ("history", {"history": []})
    assert decision["history"] == []
