"""Everything leads with the answer as it stands, and a verdict changes only what it names."""

import csv
import io

import pytest

from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Question
from tests.support.harness import ok, refused
from tests.support.model import assessment
from tests.support.rulings import (
    POLICY,
    QUESTION,
    RULE,
    citing,
    end_user,
    rule_again,
    send_verdict,
)

CORRECTION = {"outcome": "proceed", "risk_level": "LOW", "recommendation": "Tomorrow will do."}


@pytest.fixture
async def decision(model, admin, asker):
    await admin.write(POLICY)
    model.says(citing(outcome="do_not_proceed"))
    return await asker.ask(QUESTION)


def feedback(user, decision, useful):
    return user.post(f"/decisions/{decision['id']}/feedback", json={"useful": useful})


async def test_filters_counts_and_the_csv_go_by_what_stands(reviewer, decision):
    corrected = await reviewer.review(decision["id"], "correct", "In time.", correction=CORRECTION)

    assert (corrected["risk_level"], corrected["outcome"]) == ("HIGH", "do_not_proceed")
    assert corrected["standing"] == CORRECTION | {
        "summary": "In time.",
        "conditions": [],
        "by": "reviewer",
    }
    for query, found in [
        ({"risk_level": "LOW"}, 1),
        ({"risk_level": "HIGH"}, 0),
        ({"outcome": "proceed"}, 1),
        ({"outcome": "do_not_proceed"}, 0),
    ]:
        assert len(await reviewer.items("/decisions", **query)) == found, query
        exported = (await reviewer.get("/decisions.csv", params=query)).content
        rows = list(csv.DictReader(io.StringIO(exported.decode("utf-8-sig"))))
        assert [{name: row[name] for name in CORRECTION} for row in rows] == [CORRECTION] * found
    overview = ok(await reviewer.get("/overview"))
    assert {k: v for k, v in overview["risk_by_day"][-1]["counts"].items() if v} == {"LOW": 1}
    assert [one["label"] for one in overview["outcomes"] if one["count"]] == ["proceed"]


async def test_approving_a_correction_keeps_its_words_and_its_end_date(
    sentinel, admin, reviewer, decision
):
    until = sentinel.clock.iso(days=30)
    reversal = {"outcome": "proceed"}
    corrected = await reviewer.review(
        decision["id"], "correct", "It is in time.", correction=reversal, valid_until=until
    )

    approved = await rule_again(admin, decision)

    assert approved["standing"] == corrected["standing"]
    assert approved["standing"]["recommendation"] == "It is in time."
    assert approved["ruling"]["valid_until"] == corrected["ruling"]["valid_until"]


async def test_giving_an_outcome_replaces_the_first_advice_and_keeps_the_rule(
    admin, asker, reviewer
):
    await admin.write(POLICY)
    first = await asker.ask(QUESTION)

    await reviewer.review(first["id"], "correct", "In time.", correction={"outcome": "proceed"})

    standing = (await rule_again(admin, first))["standing"]
    assert (standing["summary"], standing["recommendation"]) == (first["summary"], "In time.")


async def test_the_second_of_two_reviewers_is_told_of_the_first(admin, reviewer, decision):
    await reviewer.review(decision["id"], "correct", correction=CORRECTION)

    detail = refused(await send_verdict(admin, decision, revision=0), 409)

    assert "risk-lead has corrected this decision" in detail


async def test_a_rejection_stands_with_no_advice_whatever_the_feedback(asker, reviewer, decision):
    await reviewer.review(decision["id"], "reject")

    for useful in (True, False):
        after = ok(await feedback(asker, decision, useful))
        assert (after["review"]["status"], after["ruling"]) == ("rejected", None)
        standing = after["standing"]
        assert (standing["outcome"], standing["recommendation"]) == ("undetermined", "")


async def test_only_a_complaint_about_a_real_question_calls_a_reviewer(sentinel, model, admin):
    model.says(assessment())
    asked = await admin.ask(QUESTION)
    caller, question = Caller.operator("acme", "admin"), Question(question=QUESTION)
    trial = {"id": (await sentinel.services.decider.decide(caller, question, trial=True)).id}

    for decision, useful, status in [
        (asked, True, "not_required"),
        (trial, False, "not_required"),
        (asked, False, "pending"),
    ]:
        assert ok(await feedback(admin, decision, useful))["review"]["status"] == status


async def test_a_lapsed_go_ahead_reads_as_reopened_through_every_door(
    sentinel, asker, reviewer, decision
):
    await reviewer.review(decision["id"], "correct", correction=CORRECTION)
    repeat = await asker.ask(QUESTION)
    sentinel.clock.advance(days=366)

    after = ok(await feedback(asker, decision, useful=True))

    assert (after["review"]["status"], after["ruling"]) == ("reopened", None)
    assert after["standing"]["recommendation"] == CORRECTION["recommendation"]
    undetermined = await reviewer.items("/decisions", outcome="undetermined")
    assert [one["id"] for one in undetermined] == [repeat["id"], decision["id"]]
    assert {one["standing"]["outcome"] for one in undetermined} == {"undetermined"}


async def test_an_answer_that_needs_approval_opens_a_review(model, admin, asker):
    await admin.write(POLICY)
    model.says(citing(risk_level="LOW", outcome="needs_approval", conditions=["IT agrees."]))

    asked = await asker.ask(QUESTION)

    assert (asked["review"]["status"], asked["retention"]["reason"]) == ("pending", "flagged")
    assert asked["standing"]["conditions"] == ["IT agrees."]


async def test_an_exception_is_not_renewed_without_an_end_date(sentinel, reviewer, decision):
    departs = CORRECTION | {"citations": [{"memory_id": "POL-1", "quote": RULE}]}
    until = sentinel.clock.iso(days=5)
    await reviewer.review(decision["id"], "correct", correction=departs, valid_until=until)
    sentinel.clock.advance(days=6)

    assert "new end date" in refused(await send_verdict(reviewer, decision), 422)
    ok(await send_verdict(reviewer, decision, valid_until=sentinel.clock.iso(days=5)))


async def test_nobody_reviews_what_they_asked_through_a_token(sentinel):
    both = await sentinel.user("asker", "reviewer", name="dana")
    asked = await (await end_user(sentinel, both, "someone-else")).ask(QUESTION)

    assert "own question" in refused(await send_verdict(both, asked), 403)
