import json

import httpx
import pytest

from sentinel.imports.options import ImportOptions
from sentinel.schemas.caller import Caller
from tests.support.harness import ok, refused
from tests.support.ledger import MARKER, problems
from tests.support.model import assessment, citation, citing_history, history_shown
from tests.support.stubs import http_stub

QUOTE = f"The contractor {MARKER} copied payroll records to a private laptop."
SECRET = {"id": "INC-1", "text": f"{QUOTE} We told the regulator.", "category": "incident"}
POLICY = {"id": "POL-1", "text": "A contractor needs approval before handling payroll records."}
QUESTION = "Should we let a contractor handle payroll records?"
CITING = assessment(risk_level="HIGH", citations=[citation("INC-1", QUOTE)])


async def erase(admin, memory_id="INC-1", **query):
    return ok(await admin.delete(f"/memories/{memory_id}", params=query))


@pytest.fixture
async def written(admin):
    await admin.write(SECRET, POLICY)


async def test_a_marker_word_is_nowhere_in_a_dump(model, sentinel, admin, asker, reviewer, holders):
    labels = {
        "title": MARKER,
        "tags": [MARKER],
        "context": MARKER,
        "source": f"https://hr.example/{MARKER}",
    }
    await admin.write(SECRET | {"text": f"{QUOTE} A draft."}, POLICY)
    document = f"# {MARKER}\n\nOn {MARKER}:\n\n- {QUOTE}"
    await admin.write(SECRET | labels | {"incident_id": MARKER, "text": document})
    model.says(
        assessment(
            risk_level="HIGH",
            summary=f"{MARKER} shows the danger.",
            conditions=[f"{MARKER} agrees."],
            searches=[MARKER],
            tradeoffs=[f"We lose {MARKER}."],
            governance_flags=[f"{MARKER.lower()}_breach"],
            citations=[citation("INC-1", QUOTE), citation(f"{MARKER}-9", f"{MARKER} fled.")],
        )
    )
    cited = await asker.ask(QUESTION)
    correction = {
        "recommendation": f"Never hire {MARKER}.",
        "conditions": [f"{MARKER} leaves."],
        "citations": [{"memory_id": "INC-1", "quote": QUOTE}],
    }
    await reviewer.review(
        cited["id"], "correct", f"{MARKER} did it.", correction=correction, share=f"Avoid {MARKER}."
    )
    note = {"useful": True, "note": f"I remember {MARKER}."}
    ok(await asker.post(f"/decisions/{cited['id']}/feedback", json=note))
    model.says(assessment())
    await asker.ask("Should a contractor get a laptop for payroll?")
    await asker.ask(f"{QUOTE} Should we sue?", facts={"report": [QUOTE], "who": MARKER})
    model.says(httpx.Response(400, text="no"))
    refused(await asker.post("/decisions", json={"question": f"{QUESTION} Now?"}), 502)
    pasted = {"question": f"{QUOTE} And now?", "categories": ["finding"]}
    refused(await asker.post("/decisions", json=pasted), 502)
    ok(await reviewer.post("/memories/INC-1/retract", json={"reason": f"{MARKER} is cleared."}))
    assert await holders() >= {"memories", "decisions", "model_attempts", "reviews", "feedback"}

    await erase(admin)

    assert await holders() == set()
    assert await holders("needs approval before") >= {"memories"}
    assert await problems(sentinel) == []


@pytest.mark.parametrize("citations", [[citation("INC-1", QUOTE)], []], ids=["cited", "uncited"])
async def test_a_warning_loses_the_words_that_it_quoted(
    model, sentinel, admin, asker, holders, citations
):
    await admin.write(SECRET | {"text": f"{QUOTE} The payroll copy took 11 days."})
    summary = f"{QUOTE.replace('copied', 'never copied')} The payroll copy took 40 days."
    model.says(assessment(summary=summary, citations=citations))
    before = await asker.ask(QUESTION)
    assert MARKER in json.dumps(before["warnings"])

    await erase(admin)

    after = await admin.decision(before["id"])
    assert [one["code"] for one in after["warnings"]] == [one["code"] for one in before["warnings"]]
    assert await holders() == await holders("11 days") == set()
    assert await problems(sentinel) == []


async def test_an_answer_repeated_a_memory_that_only_its_warning_quotes(
    model, admin, asker, holders
):
    await admin.write(SECRET | {"text": "The contractor kept payroll records for 11 days."})
    model.says(assessment(summary="The contractor never kept payroll records."))
    before = await asker.ask("The contractor kept payroll records. Should we sue?")
    assert "11 days" in json.dumps(before["warnings"])

    report = await erase(admin)

    assert report["decisions"] == [{"id": before["id"], "because": "repeated"}]
    assert await holders("11 days") == set()


async def test_who_decided_what_and_when_remains(model, written, admin, asker, reviewer):
    model.says(CITING)
    before = await reviewer.review((await asker.ask(QUESTION))["id"], "approve", "It is sound.")

    report = await erase(admin)

    after = await reviewer.decision(before["id"])
    kept = ("question", "asked_by", "asked_at", "risk_level")
    assert [after[name] for name in kept] == [before[name] for name in kept]
    assert (after["erased"], after["summary"], after["citations"][0]["quote"]) == (True, "", "")
    assert after["review"] == before["review"] | {
        "revision": 2,
        "clauses": [
            before["review"]["clauses"][0] | {"quote": "", "clause": None, "start": 0, "end": 0}
        ],
        "status": "reopened",
        "reopened_because": "INC-1 was erased.",
    }
    assert report["reopened"] == [before["id"]]
    for memory_id in ("INC-1", before["retention"]["memory_id"]):
        versions = await admin.items(f"/memories/{memory_id}/versions")
        assert {(one["status"], one["text"], one["query_hash"]) for one in versions} == {
            ("erased", "", None)
        }
    assert (await reviewer.review(before["id"], "approve", revision=2))["retention"][
        "retained"
    ] is False


async def test_its_words_leave_recall_and_exports_on_every_replica(start, written, admin, asker):
    elsewhere = (await start()).bearer(admin.key)
    decision = await asker.ask(QUESTION)
    paths = [f"/decisions/{decision['id']}/evidence{form}" for form in ("", ".html")]
    assert "INC-1" in await elsewhere.recalled_ids(MARKER)
    assert MARKER in (await admin.get(paths[1])).text

    await erase(admin)

    for options in ({}, {"known_at": decision["asked_at"]}, {"as_of": decision["asked_at"]}):
        assert await elsewhere.recalled_ids(MARKER, **options) == ["POL-1"]
    for path in (*paths, "/decisions.csv", "/decisions", "/attempts", "/events", "/memories"):
        response = await elsewhere.get(path)
        assert response.status_code == 200
        assert MARKER not in response.text


async def test_a_decision_that_only_saw_it_keeps_its_answer(model, written, admin, asker):
    model.says(assessment(risk_level="HIGH", citations=[citation("POL-1", POLICY["text"])]))
    before = await asker.ask(QUESTION)

    report = await erase(admin)

    assert (report["decisions"], report["other_decisions"]) == ([], [before["id"]])
    for entry in before["history"]:
        entry |= {"excerpt": "", "passages": []} if entry["id"] == "INC-1" else {}
    assert await asker.decision(before["id"]) == before
    assert (await admin.memory(before["retention"]["memory_id"]))["status"] == "active"


async def test_repeating_without_citing_counts(model, written, admin, asker):
    model.says(assessment(summary="One once copied payroll records, so no."))
    decision = await asker.ask(QUESTION)

    assert (await erase(admin))["decisions"] == [{"id": decision["id"], "because": "repeated"}]
    assert (await asker.decision(decision["id"]))["summary"] == ""


async def test_it_follows_memories_made_from_decisions(
    model, sentinel, written, admin, asker, reviewer, holders
):
    model.says(CITING | {"summary": f"{MARKER} shows the danger."})
    chain = [await asker.ask(QUESTION)]
    for word in ("again", "still"):
        await reviewer.review(chain[-1]["id"], "approve")
        model.says(assessment(risk_level="HIGH", summary=f"Remember {MARKER}."))
        chain.append(await asker.ask(f"{QUESTION} {word}", categories=["decision"]))
    assert "INC-1" not in [entry["id"] for entry in chain[-1]["history"]]

    report = await erase(admin)

    assert report["decisions"] == [{"id": chain[0]["id"], "because": "cited"}]
    assert report["masked_decisions"] == [one["id"] for one in chain[1:]]
    assert (await asker.decision(chain[-1]["id"]))["summary"] == "Remember [erased]."
    assert await holders() == set()
    assert await problems(sentinel) == []


async def test_a_rationale_that_quotes_it_is_masked_wherever_it_is(
    model, sentinel, written, admin, asker, reviewer, holders
):
    model.says(assessment(risk_level="HIGH"))
    unrelated = await asker.ask("Should we repaint the lobby?")
    await reviewer.review(unrelated["id"], "approve", f"Unlike last time: {QUOTE} Ask {MARKER}.")
    assert unrelated["history"] == []

    await erase(admin)

    after = await asker.decision(unrelated["id"])
    assert after["review"]["rationale"] == "Unlike last time: The [erased]. Ask [erased]."
    assert after["summary"] == unrelated["summary"]
    assert await holders() == set()
    assert await problems(sentinel) == []


async def test_what_others_wrote_for_themselves_is_listed_and_kept(model, written, admin, asker):
    await admin.write({"id": "COPY", "text": "Late again. We told the regulator about ten faults."})
    await admin.write(SECRET | {"text": f"{QUOTE} We told the regulator about ten faults."})
    model.says(assessment())
    naming = await asker.ask(f"Should we rehire {MARKER}?")

    report = await erase(admin)

    assert (report["similar_memories"], report["mentioned_in"]) == (["COPY"], [naming["id"]])
    assert (await asker.decision(naming["id"]))["question"] == naming["question"]


async def test_a_dry_run_lists_the_same_and_changes_nothing(model, written, admin, asker):
    model.says(CITING, assessment())
    cited, saw = await asker.ask(QUESTION), await asker.ask(f"{QUESTION} Today?")
    head = ok(await admin.get("/checkpoint"))["heads"]

    planned = await erase(admin, dry_run="true")

    assert ok(await admin.get("/checkpoint"))["heads"] == head
    assert await asker.decision(cited["id"]) == cited
    assert [one["id"] for one in planned["memories"]] == ["INC-1", f"decision-{cited['id']}"]
    assert (planned["other_decisions"], planned["model_attempts"]) == ([saw["id"]], 2)
    done = await erase(admin)
    assert done == planned | {
        name: done[name] for name in ("id", "erased_at", "finished", "dry_run")
    }
    assert (await erase(admin))["memories"] == []


@pytest.mark.parametrize("memory", [SECRET, {"text": QUOTE}])
async def test_the_tombstone_refuses_the_text(admin, memory, holders):
    (memory_id,) = (await admin.write(memory))["ids"]
    await erase(admin, memory_id)

    assert "was erased" in refused(await admin.post("/memories", json={"memories": [memory]}), 409)
    assert await holders() == set()


@pytest.mark.parametrize("late_reply", [CITING, httpx.Response(400, text=QUOTE)])
async def test_a_decision_in_flight_cannot_bring_it_back(
    model, sentinel, written, admin, asker, holders, late_reply
):
    async def erase_while_thinking(request):
        assert "INC-1" in history_shown(request)
        await erase(admin)
        return late_reply

    model.says(erase_while_thinking, citing_history())

    response = await asker.post("/decisions", json={"question": QUESTION})

    assert response.status_code == (201 if late_reply is CITING else 502)
    assert await holders() == set()
    assert await problems(sentinel) == []


async def test_an_audit_finding_goes_from_every_run(sentinel, admin, holders):
    finding = {"check_id": "access", "claim": f"{MARKER} has root.", "evidence": f"id {MARKER}"}
    other = {"check_id": "tls", "claim": "The certificate has lapsed."}
    body = {"target": "payroll", "findings": [finding, other]}
    first, _ = [ok(await admin.post("/audits", json=body), 201) for _ in range(2)]
    assert "audit_findings" in await holders()

    await erase(admin, first["findings"][0]["memory_id"])
    ok(await admin.post("/audits", json=body), 201)

    assert await holders() == set()
    after = ok(await admin.get(f"/audits/{first['id']}"))["findings"]
    assert [one["claim"] for one in after] == [None, other["claim"]]
    assert await problems(sentinel) == []


async def test_webhooks_and_their_jobs_hold_none_of_it(start, holders):
    async def accept(_received):
        return 200, b"", {}

    sentinel = await start(webhook_private_hosts="127.0.0.1")
    admin, reviewer = await sentinel.user("admin"), await sentinel.user("reviewer")
    async with http_stub(accept) as port:
        ok(await admin.post("/webhooks", json={"url": f"http://127.0.0.1:{port}/"}), 201)
        await admin.write(SECRET | {"risk_level": "HIGH"})
        decision = await reviewer.review((await admin.ask(QUESTION))["id"], "approve")
        assert MARKER in decision["citations"][0]["quote"]

        await erase(admin)

    assert "pgqueuer" in await holders("delivery_id")
    assert await holders() == set()
    assert await problems(sentinel) == []


async def test_uploads_hold_none_of_it(sentinel, written, admin, holders):
    uploads, caller = sentinel.services.uploads, Caller.operator("acme")
    options = ImportOptions()
    rows = f"id,text,occurred_at\nINC-1,{QUOTE},2026-01-05\n".encode()
    held = await uploads.submit(caller, [("incidents.csv", rows)], options, hold=True)
    lines = json.dumps({"text": "A note.", MARKER: 1}).encode() + b'\n{"text": "Fine."}'
    queued = await uploads.submit(caller, [("notes.jsonl", lines)], options)
    assert (await erase(admin, dry_run="true"))["unfinished_imports"] == [queued.id]
    await uploads.run("acme", queued.id)
    assert MARKER in (await uploads.get(caller, queued.id)).result.skipped[0].reason

    assert (await erase(admin))["discarded_uploads"] == [held.id]

    assert await holders() == set()
    assert (await uploads.get(caller, queued.id)).result.created == 1

    tonight = await uploads.submit(
        caller, [("incidents.jsonl", json.dumps(SECRET).encode())], options
    )
    await uploads.run("acme", tonight.id)
    assert "was erased" in (await uploads.get(caller, tonight.id)).result.skipped[0].reason
    assert await holders() == set()


async def test_a_replayed_request_gets_the_erased_decision(model, sentinel, written, admin, asker):
    model.says(CITING)
    request = {"json": {"question": QUESTION}, "headers": {"Idempotency-Key": "once"}}
    first = ok(await asker.post("/decisions", **request), 201)

    await erase(admin)

    replayed = ok(await asker.post("/decisions", **request), 201)
    assert (replayed["id"], replayed["erased"]) == (first["id"], True)
    hashes = "SELECT request_hash FROM idempotency_keys WHERE namespace = $1"
    assert [row[0] for row in await sentinel.sql(hashes)] == [b""]


async def test_the_question_can_be_retained_again(model, written, admin, asker, reviewer):
    model.says(CITING, assessment(risk_level="HIGH"))
    first = await reviewer.review((await asker.ask(QUESTION))["id"], "approve")
    await erase(admin)

    again = (await asker.ask(QUESTION))["retention"]

    assert again["retained"]
    assert again["memory_id"] != first["retention"]["memory_id"]


async def test_only_an_admin_erases_and_never_under_a_legal_hold(written, admin, asker, reviewer):
    decision = await asker.ask(QUESTION)
    whole = f"{str(admin.base_url).rstrip('/')}?confirm=acme"
    paths = ("/memories/INC-1", f"/decisions/{decision['id']}", whole)
    ok(await admin.patch("/settings", json={"legal_hold": True}))

    for path in paths:
        refused(await reviewer.delete(path), 403)
        assert "legal hold" in refused(await admin.delete(path), 409)

    assert (await erase(admin, dry_run="true"))["legal_hold"] is True
    assert await asker.decision(decision["id"]) == decision
    ok(await admin.patch("/settings", json={"legal_hold": False}))
    refused(await admin.delete("/memories/INC-1?dry_run=perhaps"), 422)
    refused(await admin.delete("/memories/INC-1?dryrun=true"), 422)
    refused(await admin.delete("/memories/none"), 404)
    assert (await admin.memory("INC-1"))["status"] == "active"


@pytest.mark.parametrize(
    ("title", "question"),
    [
        ("Complaint", QUESTION),
        ("Security review", QUESTION),
        ("Yearly security review", QUESTION),
        ("Security Review", f"{QUESTION} There was no security review."),
    ],
)
async def test_an_uncited_memorys_title_or_lone_word_is_only_masked(
    model, sentinel, admin, asker, reviewer, holders, title, question
):
    await admin.write(SECRET | {"title": title}, POLICY)
    advice = f"Ask first, or expect a {title.lower()}, as {MARKER.upper()} found."
    model.says(assessment(recommendation=advice, citations=[citation("POL-1", POLICY["text"])]))
    before = await reviewer.review((await asker.ask(question))["id"], "approve")
    assert "INC-1" in [one["id"] for one in before["history"]]

    report = await erase(admin)

    after = await asker.decision(before["id"])
    assert (report["decisions"], report["masked_decisions"]) == ([], [before["id"]])
    assert (after["erased"], after["review"]["status"]) == (False, "approved")
    assert after["ruling"]["recommendation"] == "Ask first, or expect a [erased] found."
    assert await holders() == set()
    assert await problems(sentinel) == []


async def test_a_ruling_that_loses_its_answer_goes_back_to_review(
    model, sentinel, written, admin, asker, reviewer
):
    model.says(assessment(summary=QUOTE, citations=[citation("POL-1", POLICY["text"])]))
    ruled = await reviewer.review((await asker.ask(QUESTION))["id"], "approve")

    preview, report = await erase(admin, dry_run=True), await erase(admin)

    after = await asker.decision(ruled["id"])
    assert report["decisions"] == [{"id": ruled["id"], "because": "repeated"}]
    assert preview["reopened"] == report["reopened"] == [ruled["id"]]
    assert after["review"]["status"] == "reopened"
    assert "lost its answer" in after["review"]["reopened_because"]
    assert ruled["id"] in (await reviewer.get("/queue")).text
    assert await problems(sentinel) == []
