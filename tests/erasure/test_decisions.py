import httpx

from sentinel.console.verdict_form import correctable
from sentinel.schemas.caller import Caller
from tests.support.harness import ok, refused
from tests.support.ledger import MARKER, problems
from tests.support.model import assessment
from tests.support.rulings import rule_again, send_verdict, status_of

QUESTION = "Should we let a contractor handle payroll records?"


async def test_a_decision_loses_all_its_text(model, sentinel, admin, asker, reviewer, holders):
    await admin.write({"id": "POL-1", "text": "A contractor needs approval for payroll records."})
    model.says(assessment(risk_level="HIGH", summary=MARKER, governance_flags=[MARKER]))
    options = {"facts": {MARKER: MARKER}, "incident_id": MARKER, "tags": [MARKER]}
    asked = await asker.ask(f"Should {MARKER} handle payroll records?", **options)
    ok(
        await asker.post(
            f"/decisions/{asked['id']}/feedback", json={"useful": True, "note": MARKER}
        )
    )
    correction = {"summary": MARKER, "risk_level": "CRITICAL"}
    before = await reviewer.review(asked["id"], "correct", MARKER, correction=correction)
    query_hash = (await admin.memory(before["retention"]["memory_id"]))["query_hash"]

    ok(await admin.delete(f"/decisions/{asked['id']}"))

    assert await holders() == await holders(query_hash) == set()
    after = await asker.decision(asked["id"])
    assert (after["erased"], after["question"], after["asked_by"]) == (True, "", "web-app")
    assert after["review"] == before["review"] | {
        "rationale": "",
        "correction": {"risk_level": "CRITICAL"},
    }
    hashes = "SELECT matter FROM decisions UNION SELECT retention_key FROM memories WHERE $1 > ''"
    assert [row[0] for row in await sentinel.sql(hashes)] == [None]
    assert (await admin.memory("POL-1"))["status"] == "active"
    assert await problems(sentinel) == []


async def test_other_decisions_keep_their_versions_of_the_memory(model, sentinel, admin, asker):
    model.says(assessment(risk_level="HIGH", summary="Payroll data is far too sensitive to share."))
    first, second, third = [await asker.ask(QUESTION) for _ in range(3)]
    memory_id = first["retention"]["memory_id"]

    for erased in (first, third):
        report = ok(await admin.delete(f"/decisions/{erased['id']}"))
        assert report["decisions"] == [{"id": erased["id"], "because": "requested"}]

    memory = await admin.memory(memory_id)
    assert (memory["decision_id"], memory["status"]) == (second["id"], "active")
    assert await admin.recalled_ids(QUESTION) == [memory_id]
    assert (await asker.ask(QUESTION))["retention"]["memory_id"] == memory_id
    assert await problems(sentinel) == []


async def test_a_later_decision_that_repeats_it_loses_its_answer(model, admin, asker, holders):
    model.says(assessment(risk_level="HIGH", summary=f"Not after {MARKER}."))
    first, second = [await asker.ask(QUESTION) for _ in range(2)]

    ok(await admin.delete(f"/decisions/{first['id']}"))

    assert await holders() == set()
    assert (await asker.decision(second["id"]))["question"] == QUESTION


async def test_erasing_a_retained_decision_erases_the_decisions_in_it(model, admin, asker, holders):
    model.says(assessment(risk_level="HIGH"))
    decisions = [await asker.ask(f"Should we rehire {MARKER}?") for _ in range(2)]

    ok(await admin.delete(f"/memories/{decisions[0]['retention']['memory_id']}"))

    assert await holders() == set()


async def test_the_repeats_of_an_erased_ruling_go_back_to_review(
    model, sentinel, admin, asker, reviewer, holders
):
    model.says(*(assessment(risk_level="HIGH", recommendation=f"Take {one}.") for one in "ABC"))
    first, *repeats = [await asker.ask(QUESTION) for _ in range(3)]
    ids = [one["id"] for one in repeats]
    correction = {"outcome": "do_not_proceed", "recommendation": MARKER}
    ok(await send_verdict(reviewer, first, "correct", correction=correction, repeats=ids))
    path = f"/decisions/{first['id']}"

    assert ok(await admin.delete(path, params={"dry_run": True}))["reopened"] == ids
    assert await reviewer.items("/queue") == []
    assert ok(await admin.delete(path))["reopened"] == ids

    assert [one["open"] for one in await reviewer.items("/queue")] == [2]
    assert await problems(sentinel) == []
    on_screen = correctable(await sentinel.services.decisions.get(Caller.operator("acme"), ids[0]))
    ruled = (await rule_again(reviewer, repeats[0], repeats=ids[1:]))["items"][0]
    assert ruled["standing"]["recommendation"] == on_screen["recommendation"] == "Take B."
    assert ruled["standing"]["outcome"] == on_screen["outcome"]
    assert await status_of(reviewer, repeats[1]) == "approved"
    assert (await asker.ask(QUESTION))["ruling"]["decision_id"] == ids[0]
    assert await holders() == set()
    assert await problems(sentinel) == []


async def test_a_question_that_failed_can_be_erased(model, sentinel, admin, asker, holders):
    model.says(httpx.Response(400, text="no"))
    refused(await asker.post("/decisions", json={"question": f"Rehire {MARKER}?"}), 502)
    (decision_id,) = {attempt["decision_id"] for attempt in await admin.items("/attempts")}

    assert ok(await admin.delete(f"/decisions/{decision_id}"))["model_attempts"] >= 1

    assert await holders() == set()
    assert await problems(sentinel) == []
    refused(await admin.delete("/decisions/none"), 404)
