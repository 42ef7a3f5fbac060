"""Erasing a decision takes its words from later ones, and nothing else."""

import pytest

from tests.support.frontend import token_for
from tests.support.harness import ok
from tests.support.ledger import MARKER, problems
from tests.support.model import assessment, citation, history_shown

PRIVATE = f"Should we keep paying the night porter {MARKER} during the inquiry?"


def citing_the_newest(request):
    shown = history_shown(request)
    if not shown:
        return assessment(risk_level="HIGH", summary="Suspension is costly.")
    newest = max(shown)
    words = shown[newest].splitlines()[0][:300]
    summary = f"Pay goes on, as for the night porter {MARKER}."
    return assessment(risk_level="HIGH", summary=summary, citations=[citation(newest, words)])


async def chain_of(length, model, asker):
    model.says(citing_the_newest)
    questions = [f"Should we keep paying the porter of site {n}?" for n in range(1, length)]
    return [await asker.ask(question, top_k=100) for question in [PRIVATE, *questions]]


@pytest.mark.parametrize("length", [5, pytest.param(120, marks=pytest.mark.slow)])
async def test_only_the_first_of_a_chain_is_erased(
    model, sentinel, admin, asker, reviewer, holders, length
):
    first, *later = await chain_of(length, model, asker)
    later[-1] = await reviewer.review(later[-1]["id"], "approve", f"As we did for {MARKER}.")
    assert all(MARKER in one["summary"] and one["retention"]["retained"] for one in later)

    report = ok(await admin.delete(f"/decisions/{first['id']}"))

    assert report["decisions"] == [{"id": first["id"], "because": "requested"}]
    assert report["masked_decisions"] == [one["id"] for one in later]
    assert await holders() == await holders("night porter") == set()
    for before in later:
        after = await asker.decision(before["id"])
        assert (after["erased"], after["summary"][:11]) == (False, "Pay goes on")
        for name in ("question", "recommendation", "risk_level", "outcome", "retention"):
            assert after[name] == before[name]
        assert after["review"]["status"] == before["review"]["status"]
        memory = await admin.memory(before["retention"]["memory_id"])
        assert (memory["status"], before["question"] in memory["text"]) == ("active", True)
    assert after["review"]["rationale"] == "As we did for [erased]."
    assert memory["id"] in await admin.recalled_ids(after["question"], top_k=100)
    assert await problems(sentinel) == []


async def test_a_question_in_ordinary_words_leaves_the_answers_that_quoted_it(
    sentinel, admin, asker, reviewer, holders
):
    first = await asker.ask("Should we sack the sleepy porter?")
    await reviewer.review(first["id"], "correct", "He naps.", correction={"risk_level": "HIGH"})
    later = await asker.ask("Should we sack a porter?")
    assert "sleepy" in str(later)

    ok(await admin.delete(f"/decisions/{first['id']}"))

    assert await holders("sleepy") == await holders("naps") == set()
    assert (await asker.decision(later["id"]))["erased"] is False
    assert await problems(sentinel) == []


async def test_a_reviewer_who_quoted_the_question_elsewhere_is_found(
    admin, asker, reviewer, holders
):
    private = await asker.ask(PRIVATE)
    quoting, naming = [await asker.ask(f"Should we {what}?") for what in ("repaint", "replant")]
    await reviewer.review(quoting["id"], "approve", f"Unlike this: {PRIVATE}")
    await reviewer.review(naming["id"], "approve", f"{MARKER} will water them.")

    report = ok(await admin.delete(f"/decisions/{private['id']}"))

    assert (report["masked_decisions"], report["mentioned_in"]) == ([quoting["id"]], [naming["id"]])
    assert await holders("night porter") == set()


async def test_a_follow_up_loses_the_words_of_the_decision_that_it_continues(
    model, sentinel, admin, asker, holders
):
    model.says(assessment(), assessment(summary=f"Tell {MARKER} first, given the cancer."))
    first = await asker.ask("Should we move a porter?", facts={"who": MARKER, "illness": "cancer"})
    second = await asker.ask("And next week?", follows=first["id"])

    ok(await admin.delete(f"/decisions/{first['id']}"))

    assert await holders() == set()
    assert (await asker.decision(second["id"]))[
        "summary"
    ] == "Tell [erased] first, given the [erased]."
    assert await problems(sentinel) == []


async def test_a_repeat_loses_its_copy_of_the_ruling(
    model, sentinel, admin, asker, reviewer, holders
):
    model.says(assessment(risk_level="HIGH"))
    first = await asker.ask("Should we move a porter?")
    correction = {"recommendation": "Wait for surgery.", "conditions": [f"{MARKER} agrees."]}
    await reviewer.review(first["id"], "correct", "He is unwell.", correction=correction)
    repeat = await asker.ask("Should we move a porter?")
    assert "surgery" in str(repeat)

    ok(await admin.delete(f"/decisions/{first['id']}"))

    assert await holders() == await holders("surgery") == await holders("unwell") == set()
    assert (await asker.decision(repeat["id"]))["question"] == repeat["question"]
    assert await problems(sentinel) == []


@pytest.fixture
async def people(sentinel, asker):
    return [sentinel.bearer(await token_for(asker, name)) for name in ("user-1", "user-2")]


async def test_another_person_loses_only_what_the_shared_wording_told_them(
    model, sentinel, admin, reviewer, people
):
    rule = "Staff must not book business class for flights shorter than eight hours."
    await admin.write({"id": "POL-2", "text": rule, "category": "policy"})
    said, cited = f"The travel policy says that {rule.lower()}", [citation("POL-2", rule)]
    advice = "Take a cheaper seat, as for Oslo, and ask your manager for an exception."
    model.says(
        assessment(risk_level="HIGH", summary=said, recommendation=advice, citations=cited),
        assessment(
            summary=said, recommendation=advice, tradeoffs=["Flights get cramped."], citations=cited
        ),
    )
    shared = "Nobody may book business class for a cramped five-hour flight."
    first = await people[0].ask("Can I fly business class to Oslo?")
    await reviewer.review(first["id"], "approve", "Right.", share=shared)
    later = await people[1].ask("May I book business class for a five-hour flight?")
    assert shared in str(later["history"])
    await reviewer.review(later["id"], "approve", f"Right. {said}")

    ok(await admin.delete(f"/decisions/{first['id']}"))

    after = await people[1].decision(later["id"])
    assert (after["summary"], after["recommendation"]) == (said, advice)
    assert after["ruling"]["rationale"] == f"Right. {said}"
    assert after["tradeoffs"] == ["Flights get [erased]."]
    assert await problems(sentinel) == []


async def test_everyday_words_go_unless_the_later_decision_had_them_elsewhere(
    model, sentinel, admin, reviewer, holders, people
):
    rule = "Customer records must never be copied to removable media."
    await admin.write({"id": "POL-1", "text": rule, "category": "policy"})
    said = f"The rule is plain: {rule}"
    earlier = "Earlier, Mark Brown (sick leave, cancer) was told to ask security."
    model.says(
        assessment(risk_level="HIGH", summary=said),
        assessment(risk_level="HIGH", summary=said, recommendation=earlier),
    )
    first = await people[0].ask(
        "Can Mark Brown copy customer records to a USB stick while he is on sick leave?"
    )
    await reviewer.review(first["id"], "approve", "Mark Brown has cancer, be kind.")
    later = await people[0].ask("Can I copy customer records to a memory card?")
    assert "cancer" in str(later["history"])
    await reviewer.review(later["id"], "approve", "Copy no records, sick or well.")

    ok(await admin.delete(f"/decisions/{first['id']}"))

    after = await people[0].decision(later["id"])
    assert after["recommendation"] == "Earlier, [erased]) was told to ask security."
    assert after["summary"] == f"The [erased]: {rule}"
    assert after["review"]["rationale"] == "Copy no records, [erased] or well."
    assert await holders("cancer") == await holders("sick") == await holders("Brown") == set()
    assert await problems(sentinel) == []


async def test_a_reviewer_s_stock_words_stay_in_a_later_review(model, admin, reviewer, people):
    model.says(assessment(risk_level="HIGH"), assessment(risk_level="HIGH"))
    first = await people[0].ask("Can we copy customer records to a USB stick?")
    await reviewer.review(first["id"], "approve", f"Checked with legal and {MARKER}.")
    later = await people[0].ask("Can we copy customer records to a memory card?")
    assert MARKER in str(later["history"])
    await reviewer.review(later["id"], "approve", f"Checked with finance, as {MARKER} asked.")

    ok(await admin.delete(f"/decisions/{first['id']}"))

    after = await people[0].decision(later["id"])
    assert after["review"]["rationale"] == "Checked with finance, as [erased] asked."
