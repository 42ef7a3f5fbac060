import asyncio

import pytest

from tests.support.harness import ok, refused
from tests.support.model import assessment, citation, citing_history

POLICY = {"id": "POL-7", "text": "Refunds over $500 need two approvers.", "category": "policy"}
QUESTION = "Should one approver be enough for large refunds?"


@pytest.fixture
async def decision(model, admin, asker):
    await admin.write(POLICY)
    model.says(
        citing_history(risk_level="HIGH", summary="It is a refund.", recommendation="Use one.")
    )
    return await asker.ask(QUESTION)


async def remembered(user):
    return await user.recall("refunds", categories=["decision"])


async def send(user, decision, **body):
    return await user.post(
        f"/decisions/{decision['id']}/review", json={"rationale": "Why.", **body}
    )


async def test_a_correction_replaces_what_is_remembered(decision, reviewer):
    correction = {"risk_level": "CRITICAL", "recommendation": "Keep two."}

    corrected = await reviewer.review(
        decision["id"], "correct", "Fraud risk.", correction=correction
    )

    assert corrected["review"]["correction"] == correction
    assert corrected["recommendation"] == "Use one."
    (memory,) = await remembered(reviewer)
    assert (memory["risk_level"], memory["review_status"]) == ("CRITICAL", "corrected")
    assert "Keep two." in memory["text"] and "Fraud risk." in memory["text"]
    assert "Use one." not in memory["text"] and "It is a refund." not in memory["text"]


async def test_a_rejection_retracts_the_memory(decision, reviewer):
    rejected = await reviewer.review(decision["id"], "reject")

    assert rejected["retention"] == {"retained": False, "reason": "rejected", "memory_id": None}
    assert await remembered(reviewer) == []
    assert (await reviewer.memory(decision["retention"]["memory_id"]))["status"] == "retracted"


async def test_rejecting_one_decision_leaves_anothers_version_standing(decision, asker, reviewer):
    second, third = await asker.ask(QUESTION), await asker.ask(QUESTION)

    await reviewer.review(second["id"], "reject")
    assert [one["decision_id"] for one in await remembered(asker)] == [third["id"]]
    await reviewer.review(third["id"], "reject")
    assert [one["decision_id"] for one in await remembered(asker)] == [decision["id"]]

    fourth = await asker.ask(QUESTION)
    assert [(one["decision_id"], one["version"]) for one in await remembered(asker)] == [
        (fourth["id"], 4)
    ]


async def test_an_unreviewed_decision_never_replaces_a_reviewed_one(decision, asker, reviewer):
    await reviewer.review(decision["id"], "approve")
    ok(await asker.post(f"/decisions/{decision['id']}/feedback", json={"useful": False}))

    again = await asker.ask(QUESTION)

    assert (again["review"]["status"], again["retention"]["reason"]) == (
        "pending",
        "held_for_review",
    )
    assert [one["decision_id"] for one in await remembered(asker)] == [decision["id"]]

    assert (await reviewer.review(again["id"], "approve"))["review"]["status"] == "approved"
    assert [(one["decision_id"], one["review_status"]) for one in await remembered(asker)] == [
        (again["id"], "approved")
    ]


async def test_a_held_decision_is_remembered_once_approved(model, asker, reviewer):
    model.says(assessment(citations=[citation("INC-9", "Nothing.")]))
    held = await asker.ask(QUESTION)

    approved = await reviewer.review(held["id"], "approve")

    assert approved["retention"]["reason"] == "reviewed"
    assert [one["id"] for one in await remembered(asker)] == [approved["retention"]["memory_id"]]


async def test_nobody_reviews_their_own_question_even_with_another_key(decision, sentinel):
    same_person = await sentinel.user("reviewer", name="Web-App")

    assert "own question" in refused(await send(same_person, decision, verdict="approve"), 403)


async def test_changing_a_verdict_takes_the_current_revision(decision, reviewer):
    assert (await reviewer.review(decision["id"], "reject"))["review"]["revision"] == 1

    refused(await send(reviewer, decision, verdict="approve"), 409)
    refused(await send(reviewer, decision, verdict="approve", revision=0), 409)
    changed = ok(await send(reviewer, decision, verdict="approve", revision=1))

    assert (changed["review"]["revision"], changed["review"]["by"]) == (2, "risk-lead")
    assert len(await remembered(reviewer)) == 1


async def test_of_two_verdicts_at_once_only_one_stands(decision, reviewer, admin):
    responses = await asyncio.gather(
        send(reviewer, decision, verdict="approve"), send(admin, decision, verdict="reject")
    )

    assert sorted(response.status_code for response in responses) == [200, 409]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"verdict": "correct"}, "correction"),
        ({"verdict": "correct", "correction": {}}, "correction"),
        ({"verdict": "approve", "correction": {"summary": "x"}}, "correction"),
        ({"verdict": "approve", "rationale": " "}, "rationale"),
        ({"verdict": "approve", "valid_until": "2020-01-01"}, "valid_until"),
        ({"verdict": "maybe"}, "verdict"),
    ],
)
async def test_a_bad_review_names_its_field(decision, reviewer, body, named):
    assert named in refused(await send(reviewer, decision, **body), 422)


async def test_only_a_review_changes_a_retained_decision(decision, admin):
    memory_id = decision["retention"]["memory_id"]

    refused(await admin.post("/memories", json={"memories": [{"id": memory_id, "text": "x"}]}), 409)
    refused(
        await admin.post("/memories", json={"memories": [{"supersedes": memory_id, "text": "x"}]}),
        422,
    )
    refused(await admin.post(f"/memories/{memory_id}/retract", json={"reason": "x"}), 409)


@pytest.mark.parametrize(
    ("event", "because"),
    [
        ("changes", "POL-7 has changed."),
        ("superseded", "POL-7 was superseded."),
        ("retracted", "POL-7 was retracted."),
        ("expires", "POL-7 has expired."),
    ],
)
async def test_an_approval_reopens_when_what_it_cited_moves(
    decision, sentinel, admin, reviewer, event, because
):
    await reviewer.review(decision["id"], "approve")

    if event == "changes":
        await admin.write(POLICY | {"text": "Refunds over $900 need two approvers."})
    elif event == "superseded":
        await admin.write(
            {"text": "No refunds.", "supersedes": "POL-7", "occurred_at": "2020-01-01"}
        )
    elif event == "retracted":
        await admin.post("/memories/POL-7/retract", json={"reason": "A draft."})
    else:
        sentinel.clock.advance(days=366)

    assert [one["review_status"] for one in await remembered(reviewer)] == ["reopened"]
    (reopened,) = await reviewer.items("/decisions", review="reopened")
    assert reopened["review"]["reopened_because"] == because

    assert because in refused(await send(reviewer, decision, verdict="approve"), 409)
    await reviewer.review(decision["id"], "approve", revision=reopened["review"]["revision"])
    assert (await reviewer.decision(decision["id"]))["review"]["status"] == "approved"
    assert [one["review_status"] for one in await remembered(reviewer)] == ["approved"]


async def test_an_end_date_reopens_a_correction_and_approving_it_upholds_it(
    decision, sentinel, reviewer
):
    correction = {"recommendation": "Keep two."}
    await reviewer.review(
        decision["id"], "correct", correction=correction, valid_until=sentinel.clock.iso(days=30)
    )
    sentinel.clock.advance(days=31)

    review = (await reviewer.decision(decision["id"]))["review"]
    assert (review["status"], review["reopened_because"]) == (
        "reopened",
        "Its end date has passed.",
    )

    assert (await reviewer.review(decision["id"], "approve"))["review"]["correction"] == correction
    assert "Keep two." in (await remembered(reviewer))[0]["text"]


async def test_reaffirming_in_time_keeps_an_approval_standing(decision, sentinel, reviewer):
    await reviewer.review(decision["id"], "approve")
    sentinel.clock.advance(days=360)
    ok(await reviewer.post("/memories/POL-7/reaffirm"))

    sentinel.clock.advance(days=10)

    assert (await reviewer.decision(decision["id"]))["review"]["status"] == "approved"
    assert [one["review_status"] for one in await remembered(reviewer)] == ["approved"]


async def test_a_complaint_brings_a_reviewer_in_and_makes_no_precedent(model, asker):
    model.says(assessment())
    decision = await asker.ask(QUESTION)

    after = ok(await asker.post(f"/decisions/{decision['id']}/feedback", json={"useful": False}))

    assert (after["review"]["status"], after["retention"]["retained"]) == ("pending", False)
    assert await asker.items("/memories") == []


@pytest.mark.parametrize(("useful", "status"), [(True, "approved"), (False, "reopened")])
async def test_feedback_reopens_only_a_verdict_that_it_disagrees_with(
    decision, asker, reviewer, useful, status
):
    await reviewer.review(decision["id"], "approve")

    after = ok(await asker.post(f"/decisions/{decision['id']}/feedback", json={"useful": useful}))

    assert after["review"]["status"] == (await remembered(asker))[0]["review_status"] == status
