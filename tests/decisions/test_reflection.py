import json

import pytest

from sentinel.decisions.lookups import looked_up
from tests.support.harness import ok, refused
from tests.support.model import citing_history

HISTORY = [
    {
        "id": "GY24-011",
        "text": "Database backups were not tested for restore. We accepted the risk because the "
        "database was due to be retired.",
        "category": "finding",
        "occurred_at": "2024-05-02",
        "risk_level": "HIGH",
    },
    {
        "id": "GY24-012",
        "text": "A database restore failed because its backups were corrupt.",
        "category": "finding",
        "occurred_at": "2023-01-09",
    },
    {"id": "NOTE-1", "text": "Database backups fail when the restore disk is full."},
]
QUESTION = "Why do database backups keep failing to restore?"


@pytest.fixture
async def history(admin):
    await admin.write(*HISTORY)


async def reflect(user, question, headers=None, **options):
    body = {"question": question, **options}
    return ok(await user.post("/reflect", json=body, headers=headers), 201)


@pytest.mark.parametrize(
    ("question", "reference"),
    [
        ("what was GY24-011 about?", "GY24-011"),
        ("Tell me about finding gy24-011.", "gy24-011"),
        ("What does AC-2(1) say?", "AC-2(1)"),
        ("What is R12.67afbee0?", "R12.67afbee0"),
        ("INC-2041", "INC-2041"),
        ("why did we accept GY24-011?", None),
        ("What was GY24-011 about, and has it recurred?", None),
        ("What is the root cause of GY24-011?", None),
        ("What happened in 2024?", None),
        ("What happened in Q3?", None),
        ("What is phishing?", None),
    ],
)
def test_only_a_plain_lookup_is_one(question, reference):
    assert looked_up(question) == reference


async def test_with_no_model_it_gives_a_dated_timeline_with_quotes(history, asker):
    reflection = await reflect(asker, QUESTION)

    assert (reflection["kind"], reflection["engine"]) == ("reflection", "precedent")
    assert (reflection["options"]["profile"], reflection["options"]["top_k"]) == ("pattern", 10)
    assert [entry["id"] for entry in reflection["timeline"]] == ["GY24-012", "GY24-011", "NOTE-1"]
    assert reflection["timeline"][0]["quotes"] == [HISTORY[1]["text"]]
    assert reflection["risk_level"] == "HIGH"
    assert not reflection["retention"]["retained"]
    assert (await asker.decision(reflection["id"]))["summary"] == reflection["summary"]


async def test_a_lookup_calls_no_model_but_a_why_does(model, history, asker):
    model.says(citing_history(risk_level="HIGH"))

    lookup = await reflect(asker, "what was gy24-011 about?")
    missing = await reflect(asker, "what was GY24-013 about?")

    assert model.requests == []
    assert {citation["memory_id"] for citation in lookup["citations"]} == {"GY24-011"}
    assert "due to be retired" in lookup["summary"]
    assert lookup["warnings"] == []
    assert (missing["timeline"], missing["risk_level"]) == ([], "UNKNOWN")
    why = await reflect(asker, "why did we accept GY24-011?")
    assert (why["engine"], why["retention"]["retained"]) == ("model", False)


async def test_a_lookup_outside_the_callers_scopes_finds_nothing(admin, asker):
    await admin.write({**HISTORY[0], "scopes": ["site:pune"]})

    lookup = await reflect(asker, "What was GY24-011 about?")

    assert lookup["summary"] == "No record in force names GY24-011."


async def test_once_reviewed_it_is_remembered_beside_a_decision_with_the_same_words(
    history, asker, reviewer
):
    decision, reflection = await asker.ask(QUESTION), await reflect(asker, QUESTION)
    correction = {"summary": "Nobody owns restore tests."}

    reviewed = await reviewer.review(reflection["id"], "correct", correction=correction)

    lines = (await reviewer.memory(reviewed["retention"]["memory_id"]))["text"].splitlines()
    assert f'the question "{QUESTION}" was answered from the history' in lines[0]
    assert lines[1] == "Answer: Nobody owns restore tests."
    kept = await reviewer.memory(decision["retention"]["memory_id"])
    assert (kept["decision_id"], kept["status"]) == (decision["id"], "active")


async def test_an_end_user_can_reflect_once_for_each_idempotency_key(sentinel, history, asker):
    token = ok(await asker.post("/tokens", json={"subject": "ana", "expires_in": 60}), 201)
    user, once = sentinel.bearer(token["token"]), {"Idempotency-Key": "one"}

    assert await reflect(user, QUESTION, once) == await reflect(user, QUESTION, once)
    assert "top_k" in refused(await user.post("/reflect", json={"question": "?", "top_k": 0}), 422)


async def test_it_streams(history, asker):
    accept = {"Accept": "text/event-stream"}

    response = await asker.post("/reflect", json={"question": QUESTION}, headers=accept)

    data = [json.loads(line[5:]) for line in response.text.splitlines() if line.startswith("data:")]
    assert len(data[0]["history"]) == len(data[-1]["timeline"]) == 3


async def test_the_commands_print_timelines(history, command):
    reflected = command("reflect", QUESTION, "-n", "acme")
    timeline = command("timeline", "backups", "-n", "acme")

    assert "2023-01-09  GY24-012 (finding, cited)" in reflected
    assert timeline.index("2024-05-02  GY24-011") < timeline.index("undated     NOTE-1")
