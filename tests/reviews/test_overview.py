import random
from collections import Counter

from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Question
from tests.support.desk import RENEWAL, fill_desk
from tests.support.harness import ok
from tests.support.model import assessment, citing_history
from tests.support.rulings import SELF_CHECKED, or_agreeing


async def overview(user, **query):
    return ok(await user.get("/overview", params=query))


def counts(listed):
    return {one["label"]: one["count"] for one in listed if one["count"]}


async def test_no_data_is_null_and_a_trial_is_no_data(sentinel, model, reviewer):
    decider, question = sentinel.services.decider, Question(question=RENEWAL)
    model.says(assessment(risk_level="HIGH", governance_flags=["vendor"]))
    await decider.decide(Caller.operator("acme"), question, trial=True)

    found = await overview(reviewer)

    assert (found["decisions"], found["top_flags"]) == (0, [])
    assert found["citation_failures"] == found["overruled"] == {"count": 0, "of": 0, "rate": None}


async def test_the_numbers_of_a_busy_desk(sentinel, model):
    desk = await fill_desk(sentinel, model)

    found = await overview(desk.reviewer)

    assert (found["decisions"], (await overview(desk.admin))["decisions"]) == (7, 8)
    assert (await overview(desk.reviewer, days=7))["decisions"] == 3
    assert (found["open_reviews"]["total"], found["open_reviews"]["overdue"]) == (5, 2)
    assert counts(found["open_by_age"]) == {"Today": 3, "7 to 29 days": 2}
    assert found["top_flags"][0] == {"label": "data_residency", "count": 3}
    assert found["citation_failures"] == {"count": 1, "of": 8, "rate": 0.125}
    assert found["overruled"]["count"] == 1
    assert [(one["question"], one["open"]) for one in found["recurring"]] == [(RENEWAL, 3)]
    assert found["risk_by_day"][-1]["counts"]["CRITICAL"] == 1


async def test_verdicts_count_on_the_day_they_are_given(sentinel, model, asker, reviewer):
    model.says(assessment(risk_level="HIGH"))
    asked = await asker.ask(RENEWAL)
    sentinel.clock.advance(days=20)

    await reviewer.review(asked["id"], "reject")

    found = await overview(reviewer, days=7)
    assert (found["decisions"], found["overruled"]) == (0, {"count": 1, "of": 1, "rate": 1.0})


async def test_a_flags_count_is_the_length_of_its_list(sentinel, model, asker, reviewer):
    model.says(assessment(governance_flags=["vendor"]))
    await asker.ask(RENEWAL)
    sentinel.clock.advance(days=20)
    counted = [(await asker.ask(RENEWAL))["id"] for _ in range(3)]
    question = Question(question=RENEWAL)
    await sentinel.services.decider.decide(Caller.operator("acme"), question, trial=True)

    found = await overview(reviewer, days=7)

    period = {"kind": "decision", "trial": False, "asked_after": found["risk_by_day"][0]["day"]}
    first = ok(await reviewer.get("/decisions", params=period | {"flag": "vendor", "limit": 2}))
    rest = await reviewer.items("/decisions", **period, flag="vendor", cursor=first["next_cursor"])
    assert counts(found["top_flags"]) == {"vendor": 3}
    assert [one["id"] for one in first["items"] + rest] == counted[::-1]


async def test_missed_policies_are_ranked_until_they_are_reaffirmed(admin, asker, reviewer):
    expired = {"category": "policy", "expires_at": "2020-01-01"}
    await admin.write(
        {"id": "A", "text": "Laptops must be encrypted before travel.", **expired},
        {"id": "B", "text": "Staff may book business class for long flights.", **expired},
    )
    await asker.ask("Must laptops be encrypted before travel?")
    for _ in range(2):
        await asker.ask("May staff book business class for long flights?")

    async def ranking():
        missed = await reviewer.items("/missed-policies")
        return [(one["memory_id"], one["times_missed"]) for one in missed]

    assert await ranking() == [("B", 2), ("A", 1)]
    ok(await reviewer.post("/memories/B/reaffirm", json={}))
    assert await ranking() == [("A", 1)]


async def test_an_erased_decisions_flags_leave_the_tallies(sentinel, model, admin, asker):
    model.says(assessment(governance_flags=["zanzibar"]))
    decision = await asker.ask(RENEWAL)

    ok(await admin.delete(f"/decisions/{decision['id']}"))

    assert not await sentinel.sql("SELECT FROM tallies WHERE namespace = $1 AND label = 'zanzibar'")


async def test_tallies_match_the_log_through_verdicts_widening_and_time(start, model):
    sentinel = await start(**SELF_CHECKED)
    admin, reviewer = await sentinel.user("admin"), await sentinel.user("reviewer", name="lead")
    chance = random.Random(5)
    subjects = {"Acme": "hosting contract", "Globex": "payroll software", "Initech": "printers"}
    memories = [{"id": k, "text": f"The {k} {v} failed twice."} for k, v in subjects.items()]
    await admin.write(*memories)
    askers = [await sentinel.user("asker", scopes=held) for held in ([], ["a"], ["a", "b"])]
    readers = [admin, reviewer, await sentinel.user("reviewer", scopes=["a"])]

    for step in range(30):
        vendor, risk = chance.choice(list(subjects)), chance.choice(["LOW", "HIGH", "CRITICAL"])
        flags = chance.sample("xyz", step % 2)
        model.says(or_agreeing(citing_history(risk_level=risk, governance_flags=flags)))
        asked = await chance.choice(askers).ask(f"Should we keep the {vendor} {subjects[vendor]}?")
        if chance.random() < 0.3:
            await admin.review(asked["id"], "approve", valid_until=sentinel.clock.iso(days=5))
        elif chance.random() < 0.2:
            await admin.review(asked["id"], "reject")
        if step == 15:
            await admin.write(memories[0] | {"scopes": ["a"]})
        sentinel.clock.advance(hours=13)

        for reader in readers if step % 5 == 4 else ():
            found, log = await overview(reader), await reader.items("/decisions", limit=200)
            statuses = Counter(one["review"]["status"] for one in log)
            awaiting = statuses["pending"] + statuses["reopened"]
            flags = Counter(flag for one in log for flag in one["governance_flags"])
            assert (found["decisions"], counts(found["top_flags"])) == (len(log), flags)
            assert found["open_reviews"]["total"] == awaiting
            assert sum(item["open"] for item in await reader.items("/queue")) == awaiting
            assert found["overruled"]["count"] == statuses["rejected"]
            assert found["overruled"]["of"] == sum(one["review"]["at"] is not None for one in log)
            assert found["citation_failures"]["of"] == sum(
                len(one["citations"] + one["rejected_citations"]) for one in log
            )
