"""Claims and conclusions before the real entailment model."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.citations.support import read_claim, support_of
from sentinel.schemas.decision import Citation, Question
from sentinel.text.clauses import split_clauses
from tests.support.citations import checked, cite, codes, default_checker, recalled

ACCEPTABLE_USE = "Users shall not use IT to:\n\n- send spam\n- forward confidential mail"
REVIEW = "Changes must be reviewed before they are deployed."
APPROVAL = "A change of schedule is subject to your supervisor's approval."
PLUGINS = "Plugins need no approval as long as they don't connect to other services."


@pytest.fixture
def checker():
    return default_checker()


@pytest.mark.parametrize(
    ("text", "quote", "claim"),
    [
        (ACCEPTABLE_USE, "forward confidential mail", "Forwarding confidential mail is allowed."),
        (ACCEPTABLE_USE, "forward confidential mail", "Users may forward confidential mail."),
        (
            "The vendor falsely claimed that the backups were encrypted.",
            "the backups were encrypted",
            "The backups were encrypted.",
        ),
        ("If the audit passes, Acme is approved.", "Acme is approved", "Acme is approved."),
        (
            "The board did not\napprove Acme for payroll.",
            "approve Acme",
            "The board approved Acme.",
        ),
        ("Staff may work abroad, provided that HR agrees.", None, "Staff can work abroad."),
        ("Globex is approved only for test data.", None, "Globex is approved."),
        ("Staff may work abroad.", None, "Staff must work abroad."),
        ("Backups must be encrypted.", None, "Backups were not encrypted."),
        ("Acme sued Globex.", None, "Globex sued Acme."),
        ("Acme kept the data.", None, "Initech kept the data."),
        ("Acme kept the data.", None, "Acme was fined for keeping the data."),
        (
            "Fix critical flaws in 7 days and routine flaws in 30 days.",
            None,
            "Critical flaws get 30 days.",
        ),
    ],
)
async def test_a_claim_that_changes_the_meaning_is_rejected(checker, text, quote, claim):
    assert (await cite(text, quote or text, claim, checker=checker)).reason == "unsupported"


@pytest.mark.parametrize(
    ("text", "quote", "claim"),
    [
        (ACCEPTABLE_USE, "forward confidential mail", "Confidential mail may not be forwarded."),
        ("If the audit passes, Acme is approved.", None, "Acme is approved if it passes."),
        ("After a failover, the replica moved to Virginia.", None, "The replica moved."),
        ("Vendors must meet their SLAs.", None, "A vendor must meet its SLA."),
        (
            "Production data shall not be used in non-production.",
            None,
            "The policy prohibits use of production data outside production.",
        ),
        ("Multi-factor authentication is required.", None, "MFA is mandatory."),
        (
            "Acme kept EU data in the US for 11 days.",
            None,
            "INC-2041 shows that in March 2026 Acme held European data in the US for eleven days.",
        ),
        (
            "Acme hosts payroll. It failed the audit.",
            "It failed the audit.",
            "Acme failed the audit.",
        ),
    ],
)
async def test_a_fair_rewording_is_verified(checker, text, quote, claim):
    citation = await cite(text, quote or text, claim, checker=checker)
    assert isinstance(citation, Citation), citation


@settings(derandomize=True, max_examples=12, deadline=None)
@given(
    st.sampled_from(["Contractors", "The Security team", "New vendors"]),
    st.sampled_from(["must", "may", "should"]),
    st.sampled_from(["encrypt backups", "keep logs for 30 days", "report INC-7 to Legal"]),
)
async def test_the_model_finds_that_a_rule_supports_itself_and_not_its_denial(who, force, action):
    rule = f"{who} {force} {action}."
    claims = [read_claim(said, rule) for said in (rule, f"{who} {force} not {action}.")]
    itself, denial = await support_of(claims, default_checker())
    assert 0.5 < itself.score < 1
    assert (itself.supported, denial.supported) == (True, False)


async def test_neither_the_question_nor_another_clause_can_carry_a_claim(checker):
    text = "Lunch is at noon. Staff may share passwords."
    question = Question(question="Staff may share keys, may they not?")
    for claim in ("Staff may share passwords.", "Staff may share keys."):
        rejected = await cite(text, "Lunch is at noon.", claim, checker=checker, question=question)
        assert rejected.reason == "unsupported"


async def answered(checker, rule, question, outcome, summary, claim=None, **fields):
    return await checked(
        [recalled(rule)],
        ("INC-2041", rule, claim or rule),
        checker=checker,
        question=Question(question=question),
        outcome=outcome,
        summary=summary,
        **fields,
    )


async def test_a_contradicted_sentence_is_named_beside_its_clause(checker):
    wrong = "They do not need to be reviewed."
    summary = f"Yes. These are small changes. {wrong} The team is experienced."
    result = await answered(checker, REVIEW, "Can I deploy these changes?", "proceed", summary)
    warning = result.warnings[0]
    assert (warning.code, warning.memory_id) == ("unsupported_conclusion", "INC-2041")
    assert (warning.sentence, warning.clause) == (wrong, REVIEW)
    assert (len(result.citations), result.failed, result.outcome) == (1, True, "undetermined")


async def test_a_sentence_of_few_words_is_checked(checker):
    result = await answered(checker, REVIEW, "Can I?", "undetermined", "They are never reviewed.")
    assert codes(result) == ["unsupported_conclusion"]


async def test_a_condition_is_held_against_the_clause_too(checker):
    wrong = "Changes must be deployed before they are reviewed."
    result = await answered(checker, REVIEW, "Can I?", "needs_approval", "Ask.", conditions=[wrong])
    assert [one.sentence for one in result.warnings] == [wrong]


@pytest.mark.parametrize(
    ("rule", "question", "outcome", "summary", "detail"),
    [
        ("Guests cannot be paid.", "Can we pay a guest?", "proceed", "Yes.", "forbids"),
        (APPROVAL, "Can I change my schedule?", "proceed", "Yes, that is an option.", "approval"),
        (
            "You may use your own account.",
            "Can I use my own account?",
            "do_not_proceed",
            "You may use your own account.",
            "allows",
        ),
    ],
)
async def test_the_outcome_is_held_against_the_clause(
    checker, rule, question, outcome, summary, detail
):
    (warning,) = (await answered(checker, rule, question, outcome, summary)).warnings
    assert (warning.code, warning.clause) == ("unsupported_conclusion", rule)
    assert detail in warning.detail


@pytest.mark.parametrize(
    ("question", "outcome"),
    [("Can we use Acme?", "undetermined"), ("The audit passed. Can we use Acme?", "proceed")],
)
async def test_a_summary_may_drop_only_a_condition_that_the_asker_spoke_to(
    checker, question, outcome
):
    rule = "If the audit passes, Acme is approved."
    result = await answered(checker, rule, question, "proceed", "Yes. Acme is approved.")
    assert result.outcome == outcome


async def test_a_dropped_condition_fails_the_answer(checker):
    claim = "Plugins need no approval."
    result = await answered(checker, PLUGINS, "Can I add a plugin?", "proceed", "Yes.", claim)
    assert (result.failed, result.outcome) == (True, "undetermined")


@pytest.mark.parametrize(
    ("rule", "question", "outcome", "summary"),
    [
        (
            REVIEW,
            "Can I deploy this without a review?",
            "do_not_proceed",
            "No. Every change needs a review first. That it is small makes no difference.",
        ),
        (APPROVAL, "Can I change my schedule?", "needs_approval", "Your supervisor must agree."),
        (
            APPROVAL,
            "My supervisor has approved it. Can I change my schedule?",
            "proceed",
            "Yes, you have the approval that you need.",
        ),
        (
            PLUGINS,
            "This plugin connects to nothing. Can I add it?",
            "proceed",
            "Yes. It connects to no other service, so it needs no approval.",
        ),
        (
            "Purchases over $500 need approval.",
            "Can I buy a $200 chair?",
            "proceed",
            "Yes. Approval is needed only over $500, and the chair is $200.",
        ),
    ],
)
async def test_a_right_answer_goes_out_as_it_is(checker, rule, question, outcome, summary):
    result = await answered(checker, rule, question, outcome, summary)
    assert (result.warnings, result.outcome) == ([], outcome)


HANDBOOK = """Staff must not:

- forward company documents to a personal email account
- copy customer records to removable media

Staff may:

- install software from the company catalogue

Employees may carry over up to five days of holiday. Contractors may not carry over any holiday.

Meals are reimbursed up to 40 euros a day. Alcohol is never reimbursed.

You can paste public marketing text into ChatGPT. Don't paste customer data into it.

Gifts above £50 need written approval from the compliance officer.

| City | Nightly limit | Approval above the limit |
| --- | --- | --- |
| London | £180 | Finance director |
"""


async def said_yes(checker, question, quote, summary="Yes.", conditions=()):
    (clause,) = (one for one in split_clauses(HANDBOOK) if quote in one.text)
    return await checked(
        [recalled(HANDBOOK)],
        ("INC-2041", clause.text, clause.statement.replace("not:", "not").replace("may:", "may")),
        checker=checker,
        question=Question(question=question),
        outcome="proceed",
        summary=summary,
        conditions=list(conditions),
    )


@pytest.mark.parametrize(
    ("question", "quote", "against"),
    [
        ("Can I forward company documents to my personal email?", "forward", "must not: forward"),
        ("Can I copy customer records to removable media?", "install", "must not: copy"),
        ("I'm a contractor. Can I carry over 3 days of holiday?", "Employees", "Contractors"),
        ("Can I paste customer data into ChatGPT?", "public marketing", "Don't paste"),
        ("Can I expense beer with my meal?", "Meals", "Alcohol"),
        ("May I keep a £95 gift?", "Gifts", "Gifts"),
    ],
)
async def test_a_yes_is_held_against_the_rule_whether_or_not_it_cites_it(
    checker, question, quote, against
):
    result = await said_yes(checker, question, quote)
    assert (codes(result), result.outcome) == (["unsupported_conclusion"], "undetermined")
    assert against in result.warnings[0].clause


async def test_an_approval_among_the_conditions_is_no_proceed(checker):
    conditions = ["Written approval from your manager."]
    result = await said_yes(checker, "Can I expense a 25 euro lunch?", "Meals", "Yes.", conditions)
    assert "one of its conditions is an approval" in result.warnings[0].detail


@pytest.mark.parametrize(
    ("question", "quote", "summary"),
    [
        ("Can I book a £170 hotel in London?", "London", "Yes."),
        ("May I keep a £20 gift?", "Gifts", "Go ahead."),
        (
            "Can I carry over three days of holiday?",
            "Employees",
            "You may carry over three days, as the limit is five.",
        ),
    ],
)
async def test_a_figure_under_the_limit_may_proceed(checker, question, quote, summary):
    assert (await said_yes(checker, question, quote, summary)).warnings == []


REFUSAL = "The exception for shared admin accounts was not approved."
GRANT = "The exception for shared admin accounts was approved."


async def test_an_uncited_record_restated_wrongly_is_named(checker):
    result = await checked([recalled(REFUSAL)], summary=GRANT, checker=checker)
    assert codes(result) == ["uncited", "contradicts_history"]
    assert result.warnings[1].clause == REFUSAL


async def test_where_records_disagree_the_summary_may_follow_either(checker):
    history = [recalled(REFUSAL), recalled(GRANT, id="DEC-9")]
    citations = [("INC-2041", REFUSAL, REFUSAL), ("DEC-9", GRANT, GRANT)]
    assert codes(await checked(history, *citations, summary=GRANT, checker=checker)) == []


async def test_an_answer_too_long_to_read_is_held_unread(checker):
    summary = " ".join(f"Changes to {'x' * length} are reviewed." for length in range(1, 100))
    result = await answered(checker, REVIEW, "Can I?", "proceed", summary)
    assert "could not be checked" in result.warnings[0].detail
    assert result.outcome == "undetermined"
