"""People are kept apart with no set-up: nobody meets another's question, or a sign of it."""

import json
import random

import pytest
from msgspec.structs import replace

from sentinel.access.credentials import authenticate
from sentinel.access.keys import KeyRequest
from sentinel.console.sessions import create_link, session_for_link
from sentinel.decisions.same_question import StandingRuling
from sentinel.decisions.standing import ON_CONDITIONS, REOPENED
from sentinel.schemas.decision import Question
from tests.support.harness import ok, refused
from tests.support.ledger import problems
from tests.support.model import assessment, history_shown
from tests.support.rulings import POLICY, QUESTION, citing, end_user, rule_again, send_verdict

SHARED = "A lost laptop may be reported on the next working day."
MARKERS = {"ana": "Zorblax", "bo": "Quenthar", "app": "Vexmorth"}


@pytest.fixture
async def ana(sentinel, asker):
    return await end_user(sentinel, asker, "ana")


@pytest.fixture
async def bo(sentinel, asker):
    return await end_user(sentinel, asker, "bo")


def echo(request):
    """A model that passes on all that it was given."""
    given = " ".join([request["messages"][-1]["content"], *history_shown(request).values()])
    repeated = " ".join(marker for marker in MARKERS.values() if marker in given)
    return assessment(
        risk_level="HIGH", summary=f"On {repeated}.", recommendation=f"Ask {repeated}."
    )


@pytest.mark.parametrize("seed", range(2))
async def test_whatever_one_person_asks_no_other_meets_it(
    sentinel, model, admin, asker, reviewer, ana, bo, seed
):
    chance, users = random.Random(seed), {"ana": ana, "bo": bo, "app": asker}
    other_key, writer = await sentinel.user("asker", name="other"), await sentinel.user("writer")
    await admin.write(POLICY)
    model.says(echo)
    asked = {name: [] for name in users}
    shared_ids = set()

    def assert_no_sign(name, *seen):
        text = json.dumps(seen)
        for other in {"ana", "bo"} - {name}:
            assert MARKERS[other] not in text
            assert not [
                one["id"]
                for one in asked[other]
                if one["id"] in text and one["id"] not in shared_ids
            ]

    for _ in range(22):
        name = chance.choice(["ana", "ana", "bo", "bo", "app"])
        marker = MARKERS[name]
        body = chance.choice(
            [
                {"question": QUESTION},
                {"question": QUESTION, "incident_id": "I-1", "facts": {"owner": marker}},
                {"question": f"Should I report the lost laptop of {marker} tomorrow?"},
            ]
        )
        calls = len(model.requests)
        decision = ok(await users[name].post("/decisions", json=body), 201)
        assert_no_sign(name, decision, model.requests[calls:])
        assert set(decision["recurrence"]["decision_ids"]) <= {one["id"] for one in asked[name]}
        assert decision["recurrence"]["times_assessed"] == len(
            decision["recurrence"]["decision_ids"]
        )
        assert decision["retention"]["reason"] != "held_for_review" or asked[name]
        asked[name].append(decision)
        if name != "app" and chance.random() < 0.6:
            verdict = chance.choice(["approve", "approve", "reject"])
            more = {"share": SHARED} if verdict == "approve" and chance.random() < 0.4 else {}
            await rule_again(reviewer, decision, verdict, rationale=f"About {marker}.", **more)
            shared_ids.update(one["id"] for one in asked[name] if more)

    for name in ("ana", "bo"):
        own = await users[name].items("/decisions")
        assert len(own) == len(asked[name])
        assert_no_sign(name, own)
        assert MARKERS["app"] not in json.dumps(own)
    memories = await other_key.items("/memories")
    versions = [await other_key.items(f"/memories/{one['id']}/versions") for one in memories]
    past = await other_key.recall(QUESTION, top_k=50, known_at=sentinel.clock.iso())
    assert_no_sign("other", memories, versions, past, await other_key.items("/entities/laptop"))
    assert_no_sign("admin", await admin.ask(QUESTION, top_k=50), model.requests[-1])
    assert [one["id"] for one in await writer.items("/memories")] == ["POL-1"]
    assert await problems(sentinel) == []


async def test_a_ruling_is_its_askers_alone_until_it_is_shared(model, admin, reviewer, ana, bo):
    await admin.write(POLICY)
    model.says(citing())
    hers = await ana.ask(QUESTION, incident_id="I-1", tags=["mine"])
    await reviewer.review(hers["id"], "correct", "She is ill.", correction={"outcome": "proceed"})

    assert (await ana.ask(QUESTION, incident_id="I-1"))["ruling"]["rationale"] == "She is ill."
    his = await bo.ask(QUESTION, incident_id="I-1")
    assert (his["ruling"], [one["id"] for one in his["history"]]) == (None, ["POL-1"])

    memory_id = (await rule_again(reviewer, hers, share=SHARED))["retention"]["memory_id"]

    his = await bo.ask("When must a lost laptop be reported?")
    assert memory_id in [one["id"] for one in his["history"]]
    assert SHARED in model.system_prompt and "ill" not in model.system_prompt.split()
    memory = await admin.memory(memory_id)
    assert (memory["tags"], memory["incident_id"], memory["query_hash"]) == ([], None, None)
    assert QUESTION not in memory["text"]


async def test_a_keys_decision_is_history_for_keys_and_once_reviewed_for_everyone(
    sentinel, model, asker, reviewer, ana
):
    model.says(assessment(risk_level="HIGH"))
    first = await asker.ask(QUESTION)
    other_key = await sentinel.user("asker", name="other")

    assert (await other_key.ask(QUESTION))["history"]
    unaware = await ana.ask(QUESTION)
    assert (unaware["history"], unaware["recurrence"]["times_assessed"]) == ([], 0)

    await reviewer.review(first["id"], "approve")
    assert (await ana.ask(QUESTION))["ruling"]["decision_id"] == first["id"]


async def test_one_verdict_tells_other_people_nothing_of_the_question_that_was_read(
    sentinel, model, reviewer, ana, bo
):
    model.says(assessment(risk_level="HIGH", summary="Her summary."), assessment(risk_level="HIGH"))
    hers, same = [await who.ask("Should we renew Acme's contract?") for who in (ana, bo)]
    alike = await bo.ask("Is it a good idea to renew Acme's contract?")
    body = {"repeats": [same["id"], alike["id"]], "rationale": "For this wording."}

    assert "share" in refused(await send_verdict(reviewer, hers, **body), 422)
    ok(await send_verdict(reviewer, hers, **body, share="Renewals are fine."))

    same, alike = await bo.decision(same["id"]), await bo.decision(alike["id"])
    again = await bo.ask(alike["question"])
    assert same["ruling"]["rationale"] == "Renewals are fine."
    assert alike["standing"]["recommendation"] == again["recommendation"] == "Renewals are fine."
    assert "For this wording." not in json.dumps([same, alike, again])
    assert "Her summary." not in json.dumps([same, alike, again])
    assert hers["id"] not in json.dumps([same, alike, again["ruling"], again["answered_by"]])
    assert await problems(sentinel) == []


@pytest.fixture
async def closed_together(model, reviewer, ana, bo):
    """Ana's question and Bo's exact repeat, under one verdict whose every word is about her."""
    about_her = f"About {MARKERS['ana']}."
    model.says(
        assessment(risk_level="HIGH", summary=about_her, recommendation=about_her),
        assessment(risk_level="HIGH"),
    )
    hers, his = [await who.ask(QUESTION) for who in (ana, bo)]
    correction = {"outcome": "proceed", "conditions": [about_her]}
    body = {"repeats": [his["id"]], "rationale": about_her, "correction": correction}
    ok(await send_verdict(reviewer, hers, "correct", **body))
    return hers, his


async def test_an_exact_repeat_is_told_the_outcome_and_no_word_about_the_other(
    sentinel, model, ana, bo, closed_together
):
    hers, his = closed_together

    closed, again = await bo.decision(his["id"]), await bo.ask(QUESTION)
    followed = await bo.ask("And on Friday?", follows=his["id"])
    ok(await ana.post(f"/decisions/{hers['id']}/feedback", json={"useful": False}))
    reopened = await bo.decision(his["id"])

    for one in (closed, again):
        assert (one["standing"]["outcome"], one["standing"]["by"]) == ("proceed", "reviewer")
        assert one["standing"]["conditions"] == [ON_CONDITIONS]
    seen = json.dumps([closed, again, followed, reopened, model.requests[-1]])
    assert MARKERS["ana"] not in seen and hers["id"] not in seen
    assert reopened["review"]["reopened_because"] == REOPENED
    assert await problems(sentinel) == []


async def test_a_go_ahead_on_conditions_is_shared_as_one(reviewer, bo, closed_together):
    hers, his = closed_together

    await rule_again(reviewer, hers, share=SHARED)

    assert (await bo.decision(his["id"]))["standing"]["conditions"] == [SHARED]


async def test_a_verdict_on_one_persons_repeat_is_not_read_by_the_other(
    sentinel, reviewer, ana, bo, closed_together
):
    hers, his = closed_together
    before = await ana.decision(hers["id"])

    await rule_again(reviewer, his, rationale=f"About {MARKERS['bo']}.")

    assert await ana.decision(hers["id"]) == before
    assert MARKERS["ana"] not in json.dumps([await bo.decision(his["id"]), await bo.ask(QUESTION)])
    assert await problems(sentinel) == []


@pytest.mark.parametrize("read", [0, 1])
@pytest.mark.parametrize("verdict", ["reject", "correct"])
async def test_a_verdict_on_one_persons_repeat_holds_for_their_other_repeats(
    sentinel, reviewer, ana, bo, closed_together, read, verdict
):
    hers, his = closed_together
    his_own, her_own = [his, await bo.ask(QUESTION)], [hers, await ana.ask(QUESTION)]
    no = {"correction": {"outcome": "do_not_proceed"}} if verdict == "correct" else {}

    await rule_again(reviewer, his_own[read], verdict, **no)

    for who, own, outcome in (
        (bo, his_own, "do_not_proceed" if no else "undetermined"),
        (ana, her_own, "proceed"),
    ):
        now = [await who.decision(one["id"]) for one in own]
        assert [one["standing"]["outcome"] for one in now] == [outcome, outcome]
    assert MARKERS["ana"] not in json.dumps(await bo.items("/decisions"))
    assert await problems(sentinel) == []


async def test_a_stored_answer_that_copied_anothers_ruling_is_withheld(
    sentinel, monkeypatch, bo, closed_together
):
    answer_to = StandingRuling.answer_to
    with monkeypatch.context() as as_it_was_stored:
        as_it_was_stored.setattr(StandingRuling, "disclosure", "verdict")
        as_it_was_stored.setattr(
            StandingRuling,
            "answer_to",
            lambda *given: replace(answer_to(*given), summary=MARKERS["ana"]),
        )
        stored = await bo.ask(QUESTION)

    assert MARKERS["ana"] not in json.dumps(await bo.decision(stored["id"]))
    assert await problems(sentinel) == []


async def test_a_keys_repeat_doesnt_pass_a_persons_ruling_on(model, asker, reviewer, ana, bo):
    model.says(assessment(risk_level="HIGH"))
    hers, keys = [await who.ask(QUESTION) for who in (ana, asker)]
    ok(await send_verdict(reviewer, hers, repeats=[keys["id"]]))

    assert (await asker.ask(QUESTION))["ruling"]
    assert (await bo.ask(QUESTION))["ruling"] is None


async def test_a_verdict_on_a_persons_repeat_doesnt_reach_the_public_ruling(
    sentinel, model, asker, reviewer, ana
):
    model.says(assessment(risk_level="HIGH"))
    public = await reviewer.review((await asker.ask(QUESTION))["id"], "approve")
    hers = await ana.ask(QUESTION)

    own = await reviewer.review(
        hers["id"], "correct", "She is ill.", correction={"outcome": "proceed"}
    )

    assert own["ruling"]["decision_id"] == hers["id"]
    assert await asker.decision(public["id"]) == public
    assert await problems(sentinel) == []


async def test_someone_who_signs_in_without_a_key_is_kept_apart_too(sentinel, model, asker):
    services = sentinel.services
    link = await create_link(services.journal, "acme", KeyRequest(name="cy", roles=["asker"]))
    session = await session_for_link(services.journal, link.partition("code=")[2])
    person = await authenticate(services.database, session, ["session"], sentinel.clock())
    model.says(assessment(risk_level="HIGH"))

    await services.decider.decide(person, Question(question=QUESTION))

    again = await asker.ask(QUESTION)
    assert (again["history"], again["recurrence"]["times_assessed"]) == ([], 0)
