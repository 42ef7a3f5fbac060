import itertools

import pytest

from tests.support.harness import ok, refused

OPENED = {
    "reference": "GY24-011",
    "title": "Shared admin accounts",
    "status": "open",
    "rationale": "Four people use one login",
    "occurred_at": "2026-01-10",
}
ACCEPTED = OPENED | {
    "kind": "risk_acceptance",
    "status": None,
    "rationale": "The database is retired in June.",
    "occurred_at": "2026-02-10",
}
CLOSED = OPENED | {"status": "closed", "rationale": "It was retired.", "occurred_at": "2026-06-10"}


async def post(user, event, **more):
    return ok(await user.post("/findings/events", json=event | more), 201)


async def test_an_event_is_a_sentence_with_its_why(admin):
    more = {"who": "risk-lead", "control": "AC-2", "cycle": "2026-Q1", "tags": ["vendor:acme"]}
    memory = await post(admin, ACCEPTED, **more)

    assert memory["text"] == (
        "On 2026-02-10, the risk of finding GY24-011 (Shared admin accounts, control AC-2, cycle "
        "2026-Q1) was accepted by risk-lead, because: The database is retired in June."
    )
    assert {"reference:GY24-011", "control:AC-2", "vendor:acme"} <= set(memory["tags"])
    assert await post(admin, ACCEPTED, **more) == memory


async def test_only_the_latest_is_todays_state_in_whatever_order_they_arrive(admin):
    for number, order in enumerate(itertools.permutations([OPENED, ACCEPTED, CLOSED])):
        reference = f"GY24-{number}"
        for event in order * 2:
            await post(admin, event, reference=reference)

        tags = [f"reference:{reference}"]
        for as_of, words in [("2026-01-20", "open"), ("2026-03-01", "accepted"), (None, "closed")]:
            [memory] = await admin.recall(reference, tags=tags, as_of=as_of)
            assert words in memory["text"]
        assert len(await admin.items("/memories", tag=tags[0])) == 3


async def test_on_one_day_the_last_posted_stands(admin):
    await post(admin, OPENED)
    await post(admin, CLOSED, occurred_at=OPENED["occurred_at"])
    again = await post(admin, OPENED, rationale="The login came back.")
    assert await admin.recalled_ids("GY24-011") == [again["id"]]


async def test_an_exception_ends_on_its_date(sentinel, admin):
    until = sentinel.clock.iso(days=30)
    memory = await post(admin, ACCEPTED, kind="policy_exception", valid_until=until)
    assert f"was granted until {until[:10]}" in memory["text"]

    sentinel.clock.advance(days=31)
    assert (await admin.memory(memory["id"]))["status"] == "expired"


async def test_scopes_are_kept_and_tell_an_outsider_nothing(sentinel, admin):
    hidden = await post(admin, OPENED, scopes=["site:pune"])
    assert (await post(admin, CLOSED))["scopes"] == ["site:pune"]

    own = await post(await sentinel.user("writer"), OPENED)

    assert own["id"] != hidden["id"]
    assert (own["status"], own["scopes"], own["superseded_by"]) == ("active", [], None)


async def test_a_retracted_event_stays_retracted(admin):
    await post(admin, OPENED)
    wrong = await post(admin, ACCEPTED)
    ok(await admin.post(f"/memories/{wrong['id']}/retract", json={"reason": "Never agreed."}))

    assert (await post(admin, ACCEPTED))["status"] == "retracted"
    closed = await post(admin, CLOSED)
    assert await admin.recalled_ids("GY24-011") == [closed["id"]]


async def test_an_erased_event_stays_erased_and_keeps_its_place(admin):
    await post(admin, OPENED)
    closed = await post(admin, CLOSED)
    ok(await admin.delete(f"/memories/{closed['id']}"))

    refused(await admin.post("/findings/events", json=CLOSED), 409)
    for event in (ACCEPTED, ACCEPTED, OPENED):
        assert (await post(admin, event))["version"] == 1
    assert await admin.recalled_ids("GY24-011") == []


@pytest.mark.parametrize(
    "wrong", [{"status": None}, {"rationale": " "}, {"valid_until": "2020-01-01"}]
)
async def test_a_bad_event_is_refused_by_field(admin, wrong):
    detail = refused(await admin.post("/findings/events", json=OPENED | wrong), 422)
    assert detail.startswith(next(iter(wrong)))
