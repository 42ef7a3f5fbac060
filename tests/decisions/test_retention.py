import asyncio

import pytest

from tests.support.model import assessment, citing_history

POLICY = {"id": "POL-7", "text": "Refunds over $500 need two approvers.", "category": "policy"}
QUESTION = "Should one approver be enough for large refunds?"


@pytest.fixture(autouse=True)
async def policy(model, admin):
    await admin.write(POLICY)
    model.says(citing_history(governance_flags=["dual_control"]))


@pytest.mark.parametrize(
    ("fields", "reason", "review"),
    [
        ({"risk_level": "CRITICAL"}, "high_risk", "pending"),
        ({"risk_level": "HIGH"}, "high_risk", "pending"),
        ({"governance_flags": ["dual_control"]}, "flagged", "pending"),
        ({"governance_flags": ["None", "N/A", " "]}, "low_signal", "not_required"),
        ({"risk_level": "MEDIUM"}, "low_signal", "not_required"),
        ({"risk_level": "UNKNOWN"}, "low_signal", "not_required"),
        ({"risk_level": "HIGH", "summary": "See INC-4040."}, "held_for_review", "pending"),
    ],
)
async def test_every_decision_is_logged_and_few_are_retained(model, asker, fields, reason, review):
    model.says(citing_history(**fields))

    decision = await asker.ask(QUESTION)

    assert (decision["retention"]["reason"], decision["review"]["status"]) == (reason, review)
    retained = [one["id"] for one in await asker.items("/memories", category="decision")]
    assert retained == (
        [decision["retention"]["memory_id"]] if reason in ("high_risk", "flagged") else []
    )
    assert await asker.items("/decisions") == [decision]


async def test_a_namespace_sets_its_own_threshold(model, admin):
    model.says(citing_history(risk_level="MEDIUM"))
    await admin.patch("/settings", json={"retain_min_risk": "MEDIUM"})

    assert (await admin.ask(QUESTION))["retention"]["reason"] == "high_risk"


async def test_a_retained_decision_holds_its_rationale_and_not_the_callers_facts(model, asker):
    model.says(
        citing_history(
            risk_level="HIGH", summary="It breaks dual control.", recommendation="Keep two."
        )
    )

    decision = await asker.ask(QUESTION, facts={"card": "zebra-4242"}, incident_id="INC-1")

    memory = await asker.memory(decision["retention"]["memory_id"])
    assert all(
        part in memory["text"] for part in (QUESTION, "It breaks dual control.", "Keep two.")
    )
    assert "zebra" not in str(memory)
    assert (memory["risk_level"], memory["incident_id"], memory["review_status"]) == (
        "HIGH",
        "INC-1",
        "pending",
    )
    assert len(memory["query_hash"]) == 64


async def test_a_flagged_question_asked_50_times_is_one_memory_and_crowds_nothing_out(asker):
    spellings = [QUESTION, QUESTION.upper(), QUESTION.replace(" ", "\u00a0 ")]
    for _ in range(7):
        await asyncio.gather(*(asker.ask(spellings[n % 3]) for n in range(7)))

    last = await asker.ask(QUESTION, top_k=1)

    assert len(await asker.items("/memories", category="decision")) == 1
    assert [one["id"] for one in last["history"]] == ["POL-7"]
    assert last["recurrence"]["times_assessed"] == last["recurrence"]["unresolved"] == 49


async def test_other_facts_are_another_matter_with_a_memory_of_its_own(asker):
    first = await asker.ask(QUESTION, facts={"amount": 600, "currency": "USD"})
    other = await asker.ask(QUESTION, facts={"amount": 900})
    same = await asker.ask(QUESTION, facts={"currency": "USD", "amount": 600.0})

    assert other["recurrence"]["times_assessed"] == 0
    assert same["recurrence"]["decision_ids"] == [first["id"]]
    assert first["retention"] == same["retention"] != other["retention"]


async def test_the_third_asking_says_so_in_the_prompt_and_the_answer(model, asker):
    earlier = [
        await asker.ask(QUESTION),
        await asker.ask("Is dual sign-off needed?", incident_id="I-1"),
    ]

    third = await asker.ask(QUESTION, incident_id="I-1")

    assert "assessed twice before without resolution" in model.system_prompt
    assert "assessed twice before without resolution" in third["summary"]
    assert third["recurrence"]["decision_ids"] == [one["id"] for one in earlier]
    assert third["recurrence"]["first_asked_at"] == earlier[0]["asked_at"]


async def test_a_reviewed_decision_is_resolved(asker, reviewer):
    first, _ = await asker.ask(QUESTION), await asker.ask(QUESTION)
    await reviewer.review(first["id"], "approve")

    third = await asker.ask(QUESTION)

    assert (third["recurrence"]["times_assessed"], third["recurrence"]["unresolved"]) == (2, 1)
    assert "without resolution" not in third["summary"]


async def test_an_expired_policy_cant_live_on_inside_unreviewed_decisions(model, sentinel, asker):
    await asker.ask(QUESTION)
    second_hand = await asker.ask(
        "Do large refunds need one approver or two?", categories=["decision"]
    )
    assert second_hand["citations"][0]["review_status"] == "pending"
    assert len(await asker.recall("refunds")) == 3

    sentinel.clock.advance(days=366)

    assert await asker.recall("refunds") == []


async def test_unreviewed_decisions_leave_recall_when_what_they_cite_is_superseded(admin):
    await admin.ask(QUESTION)
    await admin.ask("Do large refunds need one approver or two?", categories=["decision"])

    await admin.write({"id": "POL-8", "text": "Refunds need one approver.", "supersedes": "POL-7"})

    assert await admin.recalled_ids("refunds") == ["POL-8"]


async def test_a_decision_about_the_past_is_reviewed_but_never_precedent(
    model, sentinel, asker, reviewer
):
    model.says(assessment(risk_level="HIGH"))

    past = await asker.ask(QUESTION, as_of=sentinel.clock.iso())
    approved = await reviewer.review(past["id"], "approve")

    assert past["review"]["status"] == "pending"
    assert not past["retention"]["retained"] and not approved["retention"]["retained"]
    assert await asker.items("/memories", category="decision") == []
    assert (await asker.ask(QUESTION))["recurrence"]["times_assessed"] == 0


async def test_decisions_on_other_subjects_stay_out_of_a_history(asker, reviewer):
    await reviewer.review(
        (await asker.ask("Should we let Umbrella ship our laptops?"))["id"], "approve"
    )
    await asker.ask("Should we renew Frostline's contract?")

    for question in ("Should we book business class flights?", "Should we buy office plants?"):
        assert (await asker.ask(question))["history"] == []
