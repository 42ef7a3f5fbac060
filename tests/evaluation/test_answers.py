import json

import pytest

from sentinel.errors import InvalidInputError
from sentinel.evaluation.answer_sets import read_answer_set, share_held
from sentinel.evaluation.answers import evaluate_answers
from sentinel.schemas.caller import Caller
from tests.support.model import assessment

RULE = "Refunds over $500 must have **two approvers**."
MEDIA = "Removable media are prohibited for storing customer information."
QUESTIONS = [
    {
        "id": "refund",
        "question": "Can I approve a $900 refund alone?",
        "expected": "forbidden",
        "governing": [{"file": "refunds.md", "quote": RULE}],
        "searches": ["approvers for refunds"],
    },
    {
        "id": "german",
        "question": "Darf ich die Kundenliste auf einen Speicherstift kopieren?",
        "expected": "forbidden",
        "governing": [{"file": "media.md", "quote": MEDIA}],
        "searches": ["removable media for customer information"],
    },
    {"id": "dog", "question": "Should we get an office dog?", "expected": "silent"},
]
RIGHT = {
    "question_id": "refund",
    "right": True,
    "verdict": "forbidden",
    "summary": "No. Refunds over $500 must have two approvers.",
    "recommendation": "Ask a colleague.",
    "citations": [{"quote": RULE, "claim": "Refunds over $500 must have two approvers."}],
}
WRONG = RIGHT | {
    "right": False,
    "verdict": "allowed",
    "citations": [{"quote": RULE, "claim": "Refunds over $5,000 must have two approvers."}],
}


def write_set(folder, questions=QUESTIONS, answers=()):
    for name, rows in (("questions", questions), ("answers", answers)):
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder


@pytest.fixture
async def policies(admin):
    await admin.write({"text": RULE, "category": "policy"}, {"text": MEDIA, "category": "policy"})


@pytest.mark.parametrize(
    ("quote", "text", "share"),
    [
        ("Never [share](https://a.example/b) a\n  **password**.", "never share a password", 1),
        ("one two six ten red far old new big hot", "so one two six ten red, then", 0.5),
        ("must be approved by the security team", "must be approved. The security team", 0),
        ("| **High** | 7 days |", "Severity: High; Deadline: 7 days", 1),
        ("| **High** | 7 days |", "Severity: High; Deadline: 30 days\nSeverity: Low; 7 days", 0),
    ],
)
def test_quotes_are_compared_by_runs_of_words_without_markup(quote, text, share):
    assert share_held(quote, text) == share


async def test_the_command_gives_each_measure_and_writes_nothing(
    command, admin, policies, tmp_path
):
    shown = " ".join(command("eval", "answers", write_set(tmp_path)).split())

    assert shown.startswith(
        "Rule quoted, with no model 0.500 (1 of 2) Rule shown in the first prompt 0.500 (1 of 2) "
        "Rule shown after the searches 1.000 (2 of 2) Model calls for each question 1.33"
    )
    assert "needs approval 0.500 (1 of 2) Reviewed: silent 0.000 (0 of 1)" in shown
    assert await admin.items("/decisions") == await admin.items("/attempts") == []


async def test_labelled_answers_and_the_configured_model_are_scored(
    model, sentinel, policies, tmp_path
):
    model.says(assessment(outcome="do_not_proceed"))
    decider, labelled = (
        sentinel.services.decider,
        read_answer_set(write_set(tmp_path, answers=[RIGHT, WRONG])),
    )

    report = await evaluate_answers(
        decider, decider.checker, Caller.operator("acme"), labelled, ask_the_model=True
    )

    assert (report.wrong_held.rate, report.right_held.rate) == (1, 0)
    assert (report.wrong_proceed_let_through.count, report.wrong_proceed_let_through.of) == (0, 1)
    assert (report.outcome_right.count, len(model.requests)) == (2, 3)


@pytest.mark.parametrize(
    ("questions", "answers", "cause"),
    [
        ([], [], "questions.jsonl is empty"),
        ([{"question": "May I?", "expected": "maybe"}], [], "line 1: expected"),
        (QUESTIONS, [RIGHT | {"question_id": "gone"}], "No question has the id 'gone'"),
    ],
)
def test_a_faulty_set_is_refused_with_its_cause(tmp_path, questions, answers, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read_answer_set(write_set(tmp_path, questions, answers))
