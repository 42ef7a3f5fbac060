import pytest

from sentinel.evidence.verification import verify
from sentinel.schemas.caller import Caller
from tests.support.harness import ok, refused
from tests.support.model import assessment, citing_history

RENEWAL = "Should we renew Acme's contract?"


@pytest.fixture
def ask(model, asker):
    async def ask_one(question, risk="HIGH", who=asker, **answer):
        model.says(assessment(risk_level=risk, **{"governance_flags": ["vendor"]} | answer))
        return (await who.ask(question))["id"]

    return ask_one


async def queued(user, **query):
    return [item["decision_id"] for item in await user.items("/queue", **query)]


def group_review(user, first, *repeats, verdict="approve", **more):
    body = {"verdict": verdict, "rationale": "Checked.", "repeats": repeats, **more}
    return user.post(f"/decisions/{first}/group-review", json=body)


async def test_the_riskiest_comes_first_then_the_oldest_page_by_page(ask, reviewer):
    low, old = await ask("Repaint the lobby?", "LOW"), await ask("Skip the backup test?")
    new, critical = await ask("Open the firewall?"), await ask("Sell the data?", "CRITICAL")
    await ask("Order more tea?", "LOW", governance_flags=[])

    first = ok(await reviewer.get("/queue", params={"limit": 3}))

    assert [item["decision_id"] for item in first["items"]] == [critical, old, new]
    assert await queued(reviewer, cursor=first["next_cursor"]) == [low]
    assert first["open_reviews"]["total"] == 4
    assert "cursor" in refused(await reviewer.get("/queue?cursor=abc"), 422)


async def test_repeats_are_one_item_led_by_the_most_urgent(ask, reviewer):
    await ask(RENEWAL, "MEDIUM")
    lead, second = await ask(RENEWAL), await ask(RENEWAL.upper())

    (item,) = await reviewer.items("/queue")
    assert (item["decision_id"], item["open"]) == (lead, 3)

    await reviewer.review(lead, "reject")
    (item,) = await reviewer.items("/queue")
    assert (item["decision_id"], item["open"]) == (second, 2)


async def test_filters_and_search(sentinel, ask, reviewer, admin):
    old = await ask("Give a 50% discount?", governance_flags=["pricing"])
    sentinel.clock.advance(days=7, minutes=1)
    new = await ask("Buy 500 laptops?", "LOW")

    for query, expected in [
        ({"overdue": True}, [old]),
        ({"flag": "pricing"}, [old]),
        ({"risk_level": "LOW"}, [new]),
        ({"review": "reopened"}, []),
        ({"search": "LAPTOPS buy"}, [new]),
        ({"search": "50%"}, [old]),
        ({"search": "{0} ' \\"}, []),
        ({"search": "recommendation"}, []),
    ]:
        assert await queued(reviewer, **query) == expected, query
    assert ok(await reviewer.get("/queue"))["open_reviews"]["overdue"] == 1
    ok(await admin.patch("/settings", json={"review_due_days": 30}))
    assert await queued(reviewer, overdue=True) == []


async def test_scopes_hide_items_and_admins_see_what_nobody_covers(sentinel, ask, reviewer, admin):
    open_to_all = await ask(RENEWAL)
    await ask(RENEWAL, who=await sentinel.user("asker", scopes=["pune"]))

    mine = ok(await reviewer.get("/queue"))
    assert [(one["decision_id"], one["open"]) for one in mine["items"]] == [(open_to_all, 1)]
    assert (mine["open_reviews"]["total"], mine["open_reviews"]["uncovered"]) == (1, None)
    refused(await reviewer.get("/queue?uncovered=true"), 403)
    (item,) = await admin.items("/queue", uncovered=True)
    assert (item["open"], item["uncovered"]) == (2, True)

    await sentinel.user("reviewer", scopes=["pune"])
    assert await queued(admin, uncovered=True) == []


async def test_an_asker_has_no_queue(asker):
    refused(await asker.get("/queue"), 403)


async def test_an_ended_approval_returns_at_its_corrected_risk(sentinel, ask, reviewer):
    other, low = await ask("Open the firewall?"), await ask(RENEWAL, "LOW")
    until = sentinel.clock.iso(days=1)
    await reviewer.review(low, "correct", correction={"risk_level": "CRITICAL"}, valid_until=until)
    sentinel.clock.advance(days=2)

    first, second = await reviewer.items("/queue")

    assert (first["decision_id"], second["decision_id"]) == (low, other)
    assert (first["risk_level"], first["review_status"]) == ("CRITICAL", "reopened")


async def test_assignment_takes_the_repeats_and_needs_an_able_reviewer(sentinel, ask, reviewer):
    first, _, other = await ask(RENEWAL), await ask(RENEWAL), await ask("Open the firewall?")
    await sentinel.user("reviewer", name="web-app")

    def assign(name):
        return reviewer.post(f"/decisions/{first}/assignment", json={"assignee": name})

    assert ok(await assign("risk-lead"))["decisions"] == 2
    assert await queued(reviewer, assignee="risk-lead") == [first]
    assert await queued(reviewer, unassigned=True) == [other]
    for unable in ("nobody-we-know", "web-app"):
        assert "assignee" in refused(await assign(unable), 422)
    ok(await assign(None))
    assert await queued(reviewer, unassigned=True) == [first, other]


@pytest.mark.parametrize("verdict", ["approve", "reject", "correct"])
async def test_one_verdict_closes_the_repeats_named_and_no_others(
    sentinel, model, admin, asker, reviewer, verdict
):
    await admin.write({"id": "INC-1", "text": "Acme broke its contract by losing our records."})
    model.says(citing_history(risk_level="HIGH"))
    first, *shown, unseen = [(await asker.ask(RENEWAL))["id"] for _ in range(4)]
    more = {"correction": {"risk_level": "LOW"}} if verdict == "correct" else {}

    closed = ok(await group_review(reviewer, first, *shown, verdict=verdict, **more))["items"]

    assert [one["review"]["verdict"] for one in closed] == [verdict] * 3
    assert await queued(reviewer) == [unseen]
    if verdict != "reject":
        assert (await admin.memory(closed[0]["retention"]["memory_id"]))["decision_id"] == first
    assert not (await verify(sentinel.services.journal, Caller.operator("acme"), None)).problems


async def test_a_group_verdict_is_all_or_nothing(sentinel, ask, reviewer):
    first, done = await ask(RENEWAL), await ask(RENEWAL)
    own = await ask(RENEWAL, who=await sentinel.user("asker", name="Risk-Lead"))
    hidden = await ask(RENEWAL, who=await sentinel.user("asker", scopes=["pune"]))
    unrelated = await ask("Open the firewall?")
    await reviewer.review(done, "approve")

    for repeat, status in [(own, 403), (hidden, 404), (unrelated, 422), (done, 409)]:
        refused(await group_review(reviewer, first, repeat), status)

    assert (await reviewer.decision(first))["review"]["status"] == "pending"
    assert [one["id"] for one in await reviewer.items(f"/decisions/{first}/repeats")] == [own]


async def test_a_rationale_is_never_copied_to_a_repeat_that_more_people_may_read(sentinel, ask):
    lead = await sentinel.user("reviewer", name="group-lead", scopes=["*"])
    pune, oslo = [await sentinel.user("asker", scopes=[site]) for site in ("pune", "oslo")]
    unscoped = await ask(RENEWAL)
    read, alike = await ask(RENEWAL, who=pune), await ask(RENEWAL, who=pune)
    elsewhere = await ask(RENEWAL, who=oslo)

    async def offered(decision_id):
        return [one["id"] for one in await lead.items(f"/decisions/{decision_id}/repeats")]

    assert await offered(read) == [alike]
    assert await offered(unscoped) == [read, alike, elsewhere]
    for wider in (unscoped, elsewhere):
        assert wider in refused(await group_review(lead, read, alike, wider), 422)
    ok(await group_review(lead, read, alike))
    assert await queued(lead) == [unscoped]
    ok(await group_review(lead, unscoped, elsewhere))
    assert await queued(lead) == []
