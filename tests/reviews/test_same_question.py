"""A ruling answers the same question, whole, and no other."""

import pytest

from tests.support.harness import ok, refused
from tests.support.ledger import problems
from tests.support.model import assessment, citation, history_shown
from tests.support.rulings import POLICY, QUESTION, RULE, citing, rule_again, send_verdict

DOUBLE_PAYMENT = "We paid the Acme invoice twice, and lost 40,000 euros."


async def test_the_same_question_gets_the_whole_ruling_and_never_queues(admin, asker, reviewer):
    await admin.write(POLICY | {"risk_level": "HIGH"})
    first = await asker.ask(QUESTION)
    correction = {
        "outcome": "proceed",
        "recommendation": "Go ahead.\nBut only once the audit has closed.",
        "conditions": ["The audit has closed.", "IT is told."],
        "citations": [{"memory_id": "POL-1", "quote": "reported within 48 hours"}],
    }
    ruled = await reviewer.review(first["id"], "correct", "It is in time.", correction=correction)

    for _ in range(5):
        again = await asker.ask(f"  {QUESTION.upper()}")

        assert again["ruling"] == ruled["ruling"]
        assert again["standing"] == ruled["standing"]
        assert (again["outcome"], again["recommendation"], again["conditions"]) == tuple(
            correction[name] for name in ("outcome", "recommendation", "conditions")
        )
        assert [one["quote"] for one in again["citations"]] == [RULE]
        assert await reviewer.items("/queue") == []
        assert (await reviewer.review(again["id"], "approve", "It is in time."))["ruling"]
        ruled = await reviewer.decision(first["id"])
    assert ruled["standing"]["by"] == "reviewer"
    assert ruled["ruling"]["decision_id"] == first["id"]
    assert ok(await admin.post("/verify"))["problems"] == []


@pytest.mark.parametrize(
    ("ruled", "other"),
    [
        ("Should we pay the Acme invoice?", "Should we pay the Acme invoice again?"),
        (
            "Should we ship Acme's invoice through Russia?",
            "Should we ship Acme's invoice to Russia?",
        ),
        ("Should we share the invoice with Acme?", "Should we share the invoice about Acme?"),
    ],
)
async def test_another_question_inherits_nothing(admin, asker, reviewer, ruled, other):
    incident = {"text": DOUBLE_PAYMENT, "category": "incident", "risk_level": "HIGH"}
    await admin.write(incident)
    correction = {"outcome": "proceed", "risk_level": "LOW"}
    await reviewer.review((await asker.ask(ruled))["id"], "correct", correction=correction)

    asked = await asker.ask(other)

    assert asked["ruling"] is None
    assert (asked["standing"]["outcome"], asked["standing"]["by"]) == ("undetermined", "precedent")
    assert asked["risk_level"] != "LOW"


async def test_other_facts_scopes_incidents_and_times_are_other_questions(
    sentinel, asker, reviewer
):
    first = await asker.ask(QUESTION, facts={"days": 1})
    await reviewer.review(first["id"], "correct", correction={"outcome": "proceed"})
    pune = await sentinel.user("asker", scopes=["pune"])
    same = {"facts": {"days": 1.0}}

    assert (await asker.ask(QUESTION, **same))["ruling"]
    assert (await pune.ask(QUESTION, **same, scopes=[]))["ruling"]
    assert not (await pune.ask(QUESTION, **same))["ruling"]
    for other in ({"facts": {"days": 9}}, {"incident_id": "I-2"}, {"follows": first["id"]}):
        assert not (await asker.ask(QUESTION, **same | other))["ruling"], other
    assert not (await asker.ask(QUESTION, **same, as_of=sentinel.clock.iso()))["ruling"]


async def test_a_ruling_sets_no_rating_for_another_question(asker, reviewer):
    first = await asker.ask("Should we copy customer data to USB drives?")
    await reviewer.review(first["id"], "correct", correction={"risk_level": "HIGH"})

    other = await asker.ask("Should we copy a public brochure to USB drives?")

    assert other["risk_level"] == "UNKNOWN"
    assert (other["review"]["status"], other["retention"]["retained"]) == ("not_required", False)


async def test_something_graver_since_sends_the_question_back_to_review(admin, asker, reviewer):
    question = "Should we pay the Acme invoice?"
    correction = {"outcome": "proceed", "risk_level": "LOW"}
    await reviewer.review((await asker.ask(question))["id"], "correct", correction=correction)
    await admin.write({"text": DOUBLE_PAYMENT, "category": "incident", "risk_level": "MEDIUM"})

    again = await asker.ask(question)

    assert (again["ruling"], again["review"]["status"]) == (None, "pending")
    await reviewer.review(again["id"], "correct", correction=correction)
    assert (await asker.ask(question))["ruling"]["decision_id"] == again["id"]


async def test_rulings_that_cite_each_other_come_to_rest(sentinel, model, admin, asker, reviewer):
    def cites_everything(request):
        shown = history_shown(request)
        quotes = {one: RULE if one == "POL-1" else "Report it today." for one in shown}
        return citing() | {"citations": [citation(*one) for one in quotes.items()]}

    await admin.write(POLICY)
    model.says(cites_everything)
    asked = []
    for who in ("staff", "contractors", "staff"):
        asked.append(
            await asker.ask(f"Should {who} report lost laptops late?", facts={"n": len(asked)})
        )
        await reviewer.review(asked[-1]["id"], "approve")
    await rule_again(reviewer, asked[0])
    await rule_again(reviewer, asked[1], "reject")

    assert any(one["review_status"] for one in asked[-1]["citations"])
    assert await reviewer.items("/queue") == []
    ruling = await reviewer.decision(asked[-1]["id"])
    assert [one["memory_id"] for one in ruling["review"]["clauses"]] == ["POL-1"]
    assert await problems(sentinel) == []


async def test_repeats_closed_together_share_one_ruling_and_change_with_it(
    sentinel, model, admin, asker, reviewer
):
    await admin.write(POLICY)
    model.says(*(citing(recommendation=f"Advice {letter}.") for letter in "ABCDE"))
    first, *repeats = [await asker.ask(QUESTION) for _ in range(5)]

    closed = ok(await send_verdict(reviewer, first, repeats=[one["id"] for one in repeats]))[
        "items"
    ]
    answered = await asker.ask(QUESTION)

    for one in [*closed, answered]:
        assert one["ruling"]["decision_id"] == first["id"]
        assert one["standing"]["recommendation"] == "Advice A."
    (memory,) = await asker.recall("laptop", categories=["decision"])
    assert "Advice A." in memory["text"]

    await rule_again(reviewer, repeats[2], "reject")

    log = await reviewer.items("/decisions")
    assert [one["review"]["status"] for one in log] == ["not_required", *["rejected"] * 5]
    assert {(one["standing"]["recommendation"], one["ruling"]) for one in log} == {("", None)}
    model.says(assessment())
    assert [one["id"] for one in (await asker.ask(QUESTION))["history"]] == ["POL-1"]
    assert await problems(sentinel) == []


async def test_only_the_same_question_is_an_exact_repeat(model, asker, reviewer):
    model.says(assessment(risk_level="HIGH"))
    first, same = [await asker.ask("Should we renew Acme's contract?") for _ in range(2)]
    alike = await asker.ask("Is it a good idea to renew Acme's contract?")

    repeats = await reviewer.items(f"/decisions/{first['id']}/repeats")

    assert {one["id"]: one["exact"] for one in repeats} == {same["id"]: True, alike["id"]: False}


async def test_a_follow_up_continues_only_the_callers_own_decision(sentinel, asker):
    other = await sentinel.user("asker", "reviewer", name="other-app")
    first = await asker.ask(QUESTION)
    body = {"question": "And on Friday?", "follows": first["id"]}

    assert ok(await asker.post("/decisions", json=body), 201)["follows"] == first["id"]
    assert "follows" in refused(await other.post("/decisions", json=body), 422)


async def test_an_erased_ruling_leaves_its_repeats_no_go_ahead(sentinel, admin, asker, reviewer):
    first, closed = [await asker.ask(QUESTION) for _ in range(2)]
    ok(await asker.post(f"/decisions/{closed['id']}/feedback", json={"useful": False}))
    correction = {"outcome": "proceed", "conditions": ["The audit has closed."]}
    ok(
        await send_verdict(
            reviewer, first, "correct", correction=correction, repeats=[closed["id"]]
        )
    )
    await asker.ask(QUESTION)

    ok(await admin.delete(f"/decisions/{first['id']}"))

    undetermined = await reviewer.items("/decisions", outcome="undetermined")
    assert [(one["standing"]["outcome"], one["ruling"]) for one in undetermined] == [
        ("undetermined", None)
    ] * 3
    assert (await asker.ask(QUESTION))["ruling"] is None
    assert await problems(sentinel) == []
