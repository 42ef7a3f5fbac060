"""The register of rulings, the gaps in policy, and the decisions on each clause."""

import pytest

from sentinel.reviews.clause_use import decisions_by_clause
from sentinel.schemas.caller import Caller
from tests.support.harness import ok, refused
from tests.support.model import assessment
from tests.support.rulings import ITEM, POLICY, QUESTION, RULE, citing, edited

DOG = "May I bring my dog to the office?"


@pytest.fixture
async def rulings(sentinel, model, admin, asker, reviewer):
    """An approval and an exception on one clause, and an open question on another."""
    await admin.write(POLICY)
    model.says(citing(outcome="do_not_proceed"))
    approved, excepted = [await asker.ask(QUESTION, facts={"site": site}) for site in "ab"]
    await reviewer.review(approved["id"], "approve")
    departs = {"outcome": "proceed", "citations": [{"memory_id": "POL-1", "quote": RULE}]}
    until = sentinel.clock.iso(days=5)
    await reviewer.review(excepted["id"], "correct", correction=departs, valid_until=until)
    model.says(citing(ITEM, outcome="do_not_proceed"))
    pending = await asker.ask("May I copy customer data to a USB drive?")
    return [one["id"] for one in (approved, excepted, pending)]


async def test_the_register_lists_what_stands(sentinel, asker, reviewer, rulings):
    approved, excepted, _ = rulings

    async def listed(**query):
        return [one["decision_id"] for one in await reviewer.items("/rulings", **query)]

    first = ok(await reviewer.get("/rulings", params={"limit": 1}))
    (entry,) = first["items"]
    assert (entry["decision_id"], entry["exception"], entry["by"]) == (excepted, True, "risk-lead")
    assert [one["quote"] for one in entry["clauses"]] == [RULE]
    assert entry["ends_at"] == entry["valid_until"]
    assert await listed(cursor=first["next_cursor"]) == [approved]
    assert await listed(exceptions=True) == [excepted]
    assert await listed(ends_before=sentinel.clock.iso(days=30)) == [excepted]
    assert await listed(memory_id="POL-1", outcome="do_not_proceed") == [approved]
    refused(await asker.get("/rulings"), 403)
    sentinel.clock.advance(days=6)
    assert await listed() == [approved]


async def test_the_gaps_rank_silence_and_overruled_clauses_within_scope(
    sentinel, model, admin, asker, reviewer, rulings
):
    await reviewer.review(rulings[2], "reject")
    await admin.write(edited(("frnot", "front")))
    model.says(citing(outcome="do_not_proceed"))
    await reviewer.review((await asker.ask(QUESTION))["id"], "reject")
    model.says(assessment())
    pune = await sentinel.user("asker", scopes=["pune"])
    for who, question in [
        (asker, "Is there a cycle shed?"),
        (asker, DOG),
        (asker, DOG),
        (pune, DOG),
    ]:
        await who.ask(question)

    gaps = ok(await reviewer.get("/gaps"))

    silent = [(one["question"], one["times_asked"]) for one in gaps["silent"]]
    assert silent == [(DOG, 2), ("Is there a cycle shed?", 1)]
    assert ok(await admin.get("/gaps"))["silent"][0]["times_asked"] == 3
    overruled = [(one["text"], one["times_overruled"]) for one in gaps["overruled"]]
    assert overruled == [(RULE, 2), (ITEM, 1)]


async def test_each_clause_shows_what_rests_on_it_through_later_edits(sentinel, admin, rulings):
    approved, excepted, pending = rulings
    await admin.write(edited(("## Losses", "A new paragraph.\n\n## Losses")))

    uses = await decisions_by_clause(sentinel.services.journal, Caller.operator("acme"), "POL-1")

    assert [
        (use.clause.text, [one.id for one in use.rulings], [one.id for one in use.others])
        for use in uses.values()
    ] == [(RULE, [excepted, approved], []), (ITEM, [], [pending])]
