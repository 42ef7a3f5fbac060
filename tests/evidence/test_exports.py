import base64
import csv
import html
import io
import re

import pytest

from sentinel.evidence import spreadsheet
from sentinel.evidence.spreadsheet import inert_cell
from sentinel.ledger.chain import Event, event_hash
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Question
from tests.support.harness import ok, refused
from tests.support.model import assessment, citing_history


def rows_of(response):
    assert response.headers["content-type"].startswith("text/csv")
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))


async def test_evidence_holds_all_that_was_known_and_done(admin, reviewer, decision):
    await reviewer.review(decision["id"], "reject", "On second thoughts.", revision=1)
    await admin.write({"id": "POL-1", "text": "Rewritten since.", "category": "policy"})

    evidence = ok(await admin.get(f"/decisions/{decision['id']}/evidence"))

    assert evidence["decision"] == await admin.decision(decision["id"])
    assert [review["status"] for review in evidence["reviews"]] == ["approved", "rejected"]
    assert [given["note"] for given in evidence["feedback"]] == ["Ta."]
    assert evidence["attempts"] == await admin.items("/attempts")
    (seen,) = evidence["memories"]
    assert (seen["version"], seen["part"], seen["status"]) == (2, "cited", "superseded")
    assert seen["text"] == "Customer records must stay in the EU."
    assert [event["kind"].partition(".")[2] for event in evidence["events"]] == [
        *("attempted", "logged", "flagged", "feedback", "reviewed", "reviewed")
    ]
    for event in evidence["events"]:
        link = event["link"]
        hashed = codec.convert(event | link, Event)
        assert event_hash("acme", link["previous_hash"], hashed) == link["hash"]


async def test_the_printable_page_shows_markup_as_text(model, admin, reviewer, asker):
    markup = '<img src=x onerror="alert(1)">'
    await admin.write({"text": f"Should we allow {markup}? Never.", "source": markup})
    model.says(assessment(summary=markup, tradeoffs=[markup], governance_flags=[markup]))
    asked = await asker.ask(f"Should we allow {markup}?", facts={markup: markup})
    await reviewer.review(asked["id"], "correct", markup, correction={"summary": markup})

    page = await reviewer.get(f"/decisions/{asked['id']}/evidence.html")

    assert page.headers["content-security-policy"].startswith("default-src 'none'")
    assert "Corrected by risk-lead" in page.text
    assert "&lt;img src=x" in page.text
    assert not any(tag in page.text for tag in ("<img", "<script", "<link", "url("))


def plain_text(page):
    body = page.text.partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())


async def test_the_page_opens_with_what_stands_and_who_decided_on_which_words(
    model, admin, asker, reviewer
):
    rule = "Refunds over $500 need two approvers."
    await admin.write({"id": "POL-7", "title": "Refunds", "text": rule, "category": "policy"})
    model.says(citing_history(risk_level="CRITICAL", outcome="do_not_proceed", summary="Never."))
    asked = await asker.ask("Should we refund $900?", facts={"order": {"total": 900}})
    correction = {"outcome": "proceed", "risk_level": "LOW", "conditions": ["Two people sign."]}
    await reviewer.review(asked["id"], "correct", "Both have signed.", correction=correction)

    page = plain_text(await reviewer.get(f"/decisions/{asked['id']}/evidence.html"))

    opening, _, rest = page.partition("How it was reached")
    assert opening.startswith("Record of a decision at acme Go ahead, on conditions")
    for words in (
        "Decided by risk-lead",
        "Decided on",
        "Two people sign.",
        rule,
        "order, total 900",
    ):
        assert words in opening
    assert not any(words in opening for words in ("Critical", "Never.", "{"))
    assert all(words in rest for words in ("Critical", "Terms", "How to verify"))


async def test_the_page_of_a_repeat_names_whoever_ruled(admin, asker, reviewer):
    first = await asker.ask("Should we repaint?")
    await reviewer.review(first["id"], "correct", "It peels.", correction={"outcome": "proceed"})
    repeat = await asker.ask("Should we repaint?")

    page = plain_text(await admin.get(f"/decisions/{repeat['id']}/evidence.html"))

    assert "Go ahead Should we repaint? Decided by risk-lead" in page
    assert "No person has reviewed" not in page


async def test_the_page_of_a_trial_says_so_first(admin, sentinel):
    question = Question(question="Should we repaint?")
    trial = await sentinel.services.decider.decide(Caller.operator("acme"), question, trial=True)

    page = plain_text(await admin.get(f"/decisions/{trial.id}/evidence.html"))

    assert page.startswith("Record of a decision at acme Trial: Not decided This was a trial")


async def test_the_csv_is_filtered_whole_and_inert(model, admin, asker, monkeypatch):
    monkeypatch.setattr(spreadsheet, "MAX_PAGE_ITEMS", 2)
    model.says(assessment(risk_level="HIGH"))
    questions = ["=1+1 should we?", 'Should "we", or\nnot?', "Müssen wir?"]
    for question in questions:
        await asker.ask(question)
    model.says(assessment(risk_level="LOW"))
    await asker.ask("Should this be left out?")

    rows = rows_of(await admin.get("/decisions.csv", params={"risk_level": "HIGH"}))

    assert [row["question"] for row in reversed(rows)] == ["'=1+1 should we?", *questions[1:]]
    assert {(row["asked_by"], row["review_status"]) for row in rows} == {("web-app", "pending")}
    refused(await admin.get("/decisions.csv", params={"cursor": "made-up"}), 422)
    refused(await asker.get("/decisions.csv"), 403)


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *((text, f"'{text}") for text in ("=A1", "+1", "-1", "@SUM(1)", " =A1", "\u200b\uff1dA1")),
        ("\t=A1", "'\t'=A1"),
        ("a;=A1", "a;'=A1"),
        ("a\r\n=A1", "a\r\n'=A1"),
        ("a = b; c - d", "a = b; c - d"),
        ("", ""),
    ],
)
def test_no_cell_can_start_a_formula(text, cell):
    assert inert_cell(text) == cell


async def test_a_scoped_auditor_learns_nothing_of_other_scopes(sentinel, admin, decision):
    hidden = await admin.ask("Should the lobby be repainted?")
    await admin.write({"id": hidden["id"], "text": "A memory named like a hidden decision."})
    auditor = await sentinel.user("auditor")
    assert hidden["scopes"] == ["hr"]

    events, query = [], {"limit": 2}
    while query.get("cursor", True):
        page = ok(await auditor.get("/events", params=query))
        events += page["items"]
        query["cursor"] = page["next_cursor"]
        position = base64.urlsafe_b64decode(f"{query['cursor'] or ''}==")[8:].decode()
        earlier = sum(one["subject"] == events[-1]["subject"] for one in events) - 1
        assert position in ("", f"{earlier} {events[-1]['subject']}")

    assert events == [
        event | {"link": None}
        for event in await admin.items("/events")
        if event["subject"] != "HR-1"
        and (event["subject"] != hidden["id"] or event["kind"] == "memory.written")
        and event["subject"] != hidden["retention"]["memory_id"]
    ]
    assert await auditor.items("/events", subject="HR-1") == []
    assert [row["id"] for row in rows_of(await auditor.get("/decisions.csv"))] == [decision["id"]]
    assert ok(await auditor.get(f"/decisions/{decision['id']}/evidence"))["head"] is None
    refused(await auditor.get(f"/decisions/{hidden['id']}/evidence"), 404)
    refused(await auditor.get("/checkpoint"), 403)
    refused(await auditor.post("/verify"), 403)


async def test_the_ledger_is_for_auditors(sentinel, decision):
    auditor = await sentinel.user("auditor", scopes=["*"])
    other = await sentinel.user("asker", "writer", name="web-app", scopes=["*"])

    for path in ("/events", "/checkpoint", f"/decisions/{decision['id']}/evidence"):
        ok(await auditor.get(path))
        refused(await other.get(path), 403)
    first = ok(await auditor.get("/events", params={"kind": "memory.written", "limit": 1}))
    rest = await auditor.items("/events", kind="memory.written", cursor=first["next_cursor"])
    assert [one["subject"] for one in first["items"] + rest][:3] == ["POL-0", "POL-1", "POL-1"]
