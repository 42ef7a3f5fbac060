import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.citations.check import check_assessment
from sentinel.citations.default import DefaultChecker
from sentinel.decisions.precedent import assess_from_precedent
from sentinel.decisions.precedent.passages import opening_of
from sentinel.llm.answer import parse_answer
from sentinel.prompting.recurrence import recurrence_note
from sentinel.schemas import codec
from sentinel.schemas.assessment import Assessment
from sentinel.schemas.decision import Question, Recurrence
from tests.support.recalled import NOW, day, recalled
from tests.support.shared_data import shared_data

QUESTION = "Should we store customer records with Acme?"
LEAK = "Acme stored EU customer records in us-east-1 for 11 days."


async def assess(history, question=QUESTION, *, kind="decision", earlier=(), **fields):
    """Every answer must also pass the schema and the citation checks."""
    asked = Question(question=question, **fields)
    recurrence = Recurrence(
        times_assessed=len(earlier),
        unresolved=len(earlier),
        decision_ids=list(earlier),
        note=recurrence_note(len(earlier), len(earlier), None),
    )
    answer = assess_from_precedent(asked, history, recurrence, kind=kind)
    parse_answer(codec.encode(answer).decode(), Assessment)
    checked = await check_assessment(answer, history, asked, today=NOW, checker=DefaultChecker())
    assert not checked.failed, (checked.warnings, checked.rejected_citations)
    return answer


async def quotes(text, question=QUESTION, **fields):
    answer = await assess([recalled("M-1", text, **fields)], question)
    return [citation.quote for citation in answer.citations]


def incident(memory_id="INC-1", risk="HIGH", when="2026-03-04", **fields):
    return recalled(
        memory_id, LEAK, category="incident", risk_level=risk, occurred_at=day(when), **fields
    )


def decision(status, risk):
    text = (
        f'On 2026-06-01, the question "{QUESTION}" was assessed as {risk} risk.\n'
        "Recommendation: Go ahead. Audit them yearly.\n"
        "Approved by risk-lead on 2026-06-01 because: Acme left us-east-1.\nReasoning: Long."
    )
    fields = {"category": "decision", "decision_id": "d1", "occurred_at": NOW}
    return recalled("DEC-1", text, review_status=status, risk_level=risk, **fields)


async def test_it_gives_the_precedents_rating_date_and_words():
    answer = await assess([incident()])

    assert (answer.risk_level, answer.governance_flags) == ("HIGH", [])
    assert f"INC-1 (incident, 2026-03-04, rated HIGH) says: “{LEAK}”" in answer.summary


@pytest.mark.parametrize(
    ("history", "risk"),
    [
        ([], "UNKNOWN"),
        ([incident(risk=None)], "UNKNOWN"),
        ([incident(risk="LOW", similarity=0.3)], "UNKNOWN"),
        ([decision("pending", "CRITICAL")], "UNKNOWN"),
        ([decision("reopened", "CRITICAL"), incident(risk="LOW")], "LOW"),
        ([incident(risk="LOW"), incident("INC-2", similarity=0.6)], "HIGH"),
        ([incident(risk="LOW", similarity=0.95), incident("INC-2", similarity=0.45)], "HIGH"),
        ([incident(risk="MEDIUM"), incident("INC-2", "CRITICAL", similarity=0.3)], "MEDIUM"),
    ],
)
async def test_risk_comes_only_from_close_evidence(history, risk):
    assert (await assess(history)).risk_level == risk


async def test_a_reviewers_ruling_outweighs_older_incidents_and_names_them():
    history = [*(incident(f"INC-{n}") for n in range(6)), decision("corrected", "LOW")]

    answer = await assess(history, earlier=["d1"])

    assert answer.risk_level == "LOW"
    assert "because: Acme left us-east-1." in answer.summary
    assert "Go ahead. Audit them yearly." in answer.recommendation
    assert "INC-0" in answer.tradeoffs[0]


def test_a_ruling_counts_for_an_asker_who_may_not_open_the_decision():
    history = [incident(), decision("approved", "MEDIUM")]

    answer = assess_from_precedent(
        Question(question=QUESTION), history, Recurrence(times_assessed=1), same_matter=["d1"]
    )

    assert answer.risk_level == "MEDIUM"


async def test_a_graver_incident_since_the_ruling_sets_the_risk():
    answer = await assess(
        [decision("approved", "LOW"), incident(when="2026-07-01")], earlier=["d1"]
    )

    assert answer.risk_level == "HIGH"
    assert "looked at again in light of INC-1" in answer.recommendation


async def test_a_ruling_on_other_facts_or_another_question_is_only_a_precedent():
    history = [decision("approved", "LOW"), incident()]

    other_facts = await assess(history, facts={"region": "us-east-1"})
    other_question = await assess(history, "Tell customers?", earlier=["d1"], incident_id="I")

    assert other_facts.risk_level == other_question.risk_level == "HIGH"


async def test_it_says_when_the_matter_keeps_coming_back():
    answer = await assess([incident()], earlier=["d1", "d2"])

    assert "assessed twice before without resolution" in answer.summary


async def test_headings_and_fields_are_passed_over_and_the_cause_is_added():
    cause = "The root cause was a default region."
    text = f"# Acme customer records\nVendor: Acme.\nIt was a Monday. {LEAK} All met. {cause}"

    assert await quotes(text) == [LEAK, cause]


async def test_with_no_shared_word_the_excerpts_first_statement_is_quoted():
    excerpt = "Findings\nA supplier kept personal data abroad. Nobody noticed it."

    assert await quotes(f"An opening remark here.\n{excerpt}", excerpt=excerpt) == [
        "A supplier kept personal data abroad."
    ]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Share passwords?", ["Staff must never:", "Share passwords"]),
        ("Use USB drives?", ["Staff must never:", "Copy data to:", "USB drives"]),
        ("Skip training?", ["Training is held yearly."]),
    ],
)
async def test_a_list_item_comes_with_the_lines_that_lead_into_it(question, expected):
    text = (
        "Staff must never:\na. Copy data to:\n  1. USB drives\nb. Share passwords\n"
        "Training is held yearly."
    )

    assert await quotes(text, question, category="policy") == expected


async def test_a_hard_wrapped_sentence_is_quoted_whole():
    sentence = "Customer records may be stored outside the company's systems with\nAcme only if..."

    assert await quotes(f"Storage\n{sentence}") == [sentence]


async def test_a_decision_record_gives_its_decision():
    text = "## Context\nAcme offers to store records.\n\n## Decision\nEverything stays in-house."

    assert (await quotes(text))[-1] == "Everything stays in-house."


async def test_a_chinese_question_finds_its_sentence():
    text = "员工每年必须参加一次安全培训课程。客户数据不得存储在境外的服务器上。"

    assert await quotes(text, "可以把客户数据存储在境外吗？") == [text[17:]]


async def test_an_overlong_sentence_is_cut_between_words():
    (quote,) = await quotes("Acme keeps " + "numerous customer records " * 2000)

    assert len(quote) <= 500
    assert quote.split()[-1] in ("numerous", "customer", "records")


async def test_the_sentence_is_found_anywhere_in_a_long_memory():
    filler = "The canteen opens at noon. " * 4000

    assert await quotes(f"{filler}{LEAK} {filler}", excerpt=filler[:200]) == [LEAK]


async def test_a_reflection_is_a_timeline():
    answer = await assess([incident("NEW"), incident("OLD", when="2024-01-01")], kind="reflection")

    assert answer.summary.index("OLD (incident, 2024-01-01") < answer.summary.index("NEW (")


async def test_real_controls_are_quoted_by_their_rule():
    with gzip.open(shared_data("recall/nist-controls") / "memories.jsonl.gz") as rows:
        controls = {row["id"]: row["text"] for row in map(json.loads, rows)}
    history = [recalled(id_, controls[id_], category="policy") for id_ in ("IA-2(1)", "IA-2")]

    answer = await assess(
        history, "Should contractors get remote access without multi-factor authentication?"
    )

    assert answer.risk_level == "UNKNOWN"
    assert answer.citations[0].quote.startswith("Implement multi-factor authentication")


PIECES = [
    "Acme ",
    "records",
    ". ",
    "\n",
    "- ",
    "a. ",
    ":",
    "; and",
    "# ",
    "?",
    "é",
    "数据",
    " " * 600,
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join).filter(str.strip), st.text())
def test_every_quote_is_the_memorys_own_words(text, question):
    answer = assess_from_precedent(Question(question=question), [recalled("M", text)], Recurrence())

    assert answer.citations
    for citation in answer.citations:
        assert citation.quote.strip()
        assert citation.claim == citation.quote in text


@pytest.mark.parametrize(
    "status",
    [
        "## Status\n\nRejected",
        "* Status: rejected",
        "**Status:** Withdrawn",
        "| **Status** | Rejected |",
        "Status: Proposed",
        "Resolution: Won't Do.",
    ],
)
async def test_a_proposal_that_was_not_adopted_is_quoted_with_its_status(status):
    text = f"Hosting\n\n{status}\n\n## Proposal\n\nWe will run all services on Kubernetes."

    found = await quotes(text, "Should we adopt Kubernetes?", category="decision")

    assert found == [status.lstrip("*# "), "We will run all services on Kubernetes."]


def test_a_title_does_not_run_into_the_line_below_it():
    ticket = recalled("INC-1", "Route planner broke\nDrivers had no routes until Monday.")

    assert opening_of(ticket).reading == "Route planner broke — Drivers had no routes until Monday."


async def test_a_distant_match_is_quoted_only_if_it_is_a_policy_on_the_subject():
    answer = await assess(
        [
            recalled("INC-1", "Acme lost customer records.", similarity=0.6),
            recalled("INC-2", "The canteen's page stored an old menu.", similarity=0.25),
            recalled(
                "POL-1", "Customer records stay in the EU.", similarity=0.25, category="policy"
            ),
            recalled("POL-2", "Visitors wear badges.", similarity=0.25, category="policy"),
        ]
    )

    assert [one.memory_id for one in answer.citations] == ["INC-1", "POL-1"]
