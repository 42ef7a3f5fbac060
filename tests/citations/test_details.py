"""What code decides about claims and prose, whatever a checker would say."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from sentinel.citations.support import read_claim
from sentinel.schemas.decision import Question
from tests.support.citations import checked, cite, codes, recalled


@pytest.mark.parametrize(
    ("passage", "claim", "named"),
    [
        ("Report within 48 hours.", "Report within 48 days.", "48 days"),
        ("Two approvers sign.", "Three approvers sign.", "Three"),
        ("Keys rotate annually.", "Keys rotate quarterly.", "quarterly"),
        ("It cost $5,000.", "It cost €5,000.", "€5,000"),
        ("Acme kept the data.", "Acme kept the data for six months.", "six months"),
        ("It ran in eu-west-1.", "It ran in eu-west-2.", "eu-west-2"),
        ("It closed on 4 March 2026.", "It closed on 2026-03-05.", "2026-03-05"),
    ],
)
def test_a_changed_or_added_detail_is_named(passage, claim, named):
    assert named in read_claim(claim, passage).conflict


@pytest.mark.parametrize(
    ("passage", "claim"),
    [
        ("It lasted 90 minutes.", "It lasted 1.5 hours."),
        ("It hit 5,257 users.", "It hit over 5,000 users."),
        ("It closed on 2026-03-04.", "It closed on March 4th."),
        ("Duration (minutes): 57", "It lasted 57 minutes."),
        ("Cards may carry 18F branding.", "18F-branded cards are one option."),
        ("A day is at most 12 hours.", "Each day is capped at 12 hours."),
        ("See ADR 12.", "ADR-0012 applies."),
    ],
)
def test_the_same_detail_in_other_words_is_no_conflict(passage, claim):
    assert read_claim(claim, passage).conflict is None


@settings(derandomize=True, max_examples=100, deadline=None)
@given(*[st.integers(2, 10**6)] * 2, st.sampled_from(["hours", "days", "records", "%"]))
def test_any_other_number_is_a_conflict(given, said, unit):
    assume(given != said)
    passage = f"The limit is {given:,} {unit}."
    assert read_claim(f"It is {given} {unit}.", passage).conflict is None
    assert read_claim(f"It is {said} {unit}.", passage).conflict


async def test_the_question_may_add_a_figure_but_not_replace_the_clauses():
    rule = "You can carry over 240 hours."
    question = Question(question="Can I carry over 300 hours?")
    added = await cite(rule, rule, "300 hours is over the 240 hours allowed.", question=question)
    replaced = await cite(rule, rule, "You can carry over 300 hours.", question=question)
    assert (added.support, replaced.reason) == (0.5, "unsupported")


RULE = "Incidents must be reported to the Security Officer within 48 hours."
HISTORY = [recalled(f"{RULE} Laptops are replaced after 3 years. Lunch is 45 minutes.")]


async def objections(**fields):
    question = Question(question="It was 30 hours ago. Can I wait?", facts={"records": 1200})
    result = await checked(HISTORY, ("INC-2041", RULE, RULE), question=question, **fields)
    assert set(codes(result)) <= {"unsupported_conclusion"}
    return [(one.sentence, one.clause) for one in result.warnings]


@pytest.mark.parametrize(
    "sentence",
    [
        "You have 48 days.",
        "You have one week.",
        "You have 18 hours to report it.",
        "You have 45 minutes to report it.",
        "About 2,000 records leaked.",
        "Incidents must be reported to the Finance Director.",
    ],
)
async def test_a_figure_or_name_from_nowhere_fails_the_conclusion(sentence):
    assert await objections(summary=f"Yes. {sentence}") == [(sentence, RULE)]


@pytest.mark.parametrize("field", ["conditions", "tradeoffs", "recommendation"])
async def test_figures_are_checked_in_every_field(field):
    sentence = "Report it within 72 hours."
    value = sentence if field == "recommendation" else [sentence]
    assert await objections(**{field: value}) == [(sentence, RULE)]


@pytest.mark.parametrize(
    "sentence",
    [
        "You have two days, and 30 hours have passed.",
        "That leaves 18 hours of the 48.",
        "1,200 records are at stake.",
        "Laptops are replaced after 3 years.",
        "Do one of 2 things, as ISO 27001 and SOC 2 advise.",
        "Incidents must be reported to the Security Officer, as GDPR says too.",
    ],
)
async def test_a_figure_that_was_given_or_works_out_passes(sentence):
    assert await objections(summary=sentence) == []
