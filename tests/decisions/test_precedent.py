import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from sentinel.decisions.precedent.engine import assess_decision, assess_reflection
from sentinel.schemas.decision import Question
from tests.support.recalled import NOW, day, recalled

QUESTION = Question(question="Should we store customer records with Acme?")
LEAK = "Acme stored EU customer records in us-east-1 for 11 days."
FILLER = "The canteen opens at noon. " * 30


def assess(*history, question=QUESTION):
    return assess_decision(question, history).assessment


def quotes(*history):
    return [citation.quote for citation in assess_decision(QUESTION, history).citations]


def incident(memory_id="INC-1", risk="HIGH", when="2026-03-04", **fields):
    return recalled(
        memory_id, LEAK, category="incident", risk_level=risk, occurred_at=day(when), **fields
    )


def policy(text, memory_id="POL-1", **fields):
    return recalled(memory_id, text, category="policy", **fields)


def decision(status, risk):
    text = f"It was assessed as {risk} risk.\nRecommendation: Go ahead.\nBut only after the audit."
    fields = {"category": "decision", "decision_id": "d1", "occurred_at": NOW}
    return recalled("DEC-1", text, review_status=status, risk_level=risk, **fields)


def test_the_rule_leads_under_its_title_then_the_precedent_and_one_line_of_advice():
    rule = policy("## Hosting\nCustomer records must stay in the EU.", title="Data residency")

    answer = assess(incident(similarity=0.8), rule)

    assert answer.summary.splitlines() == [
        "Data residency (policy): “Customer records must stay in the EU.” (Hosting)",
        f"INC-1 (incident, 2026-03-04, rated HIGH): “{LEAK}”",
    ]
    assert answer.recommendation == "Get a review before going ahead: INC-1 was rated HIGH."
    assert (answer.outcome, answer.risk_level) == ("undetermined", "HIGH")


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Deleting is prohibited. Blanking counts too.", "Deleting is prohibited."),
        ("Deleting is common. Blanking counts too.", "Blanking counts too."),
        ("- Deleting is prohibited.\n- Blanking counts too.", "Blanking counts too."),
    ],
)
def test_a_rule_goes_ahead_of_the_sentence_that_elaborates_on_it(text, first):
    assert quotes(policy(text, matching={"Blanking": 0.7, "Deleting": 0.6}))[0] == first


def test_a_ban_leads_a_permission_that_matches_about_as_well():
    text = "You can paste public text.\n\nNever paste customer data."

    assert quotes(policy(text, matching={"public": 0.6, "Never": 0.57}))[0].startswith("Never")
    assert quotes(policy(text, matching={"public": 0.7, "Never": 0.55}))[0].startswith("You")


def test_only_the_row_that_the_question_names_is_quoted():
    table = policy(
        "| City | Hotel |\n| --- | --- |\n| London | £180 |\n| Paris | £160 |",
        matching={"London": 0.7, "Paris": 0.6},
    )

    def rows(question):
        return len(assess_decision(Question(question=question), [table]).citations)

    assert rows("Can I book a £170 hotel in London?") == 1
    assert rows("What may a hotel in London or Paris cost?") == rows("What may a hotel cost?") == 2


def test_a_rule_with_an_amount_of_the_kind_asked_about_is_flagged_on_a_weaker_match():
    rule = policy("Gifts above £50 need written approval. " * 30, margin=0.01)

    def flags(question):
        return assess(rule, question=Question(question=question)).governance_flags

    assert flags("Can I keep an £80 hamper?") == ["policy_applies"]
    assert flags("Can I keep a hamper for 3 days?") == []


def test_a_barely_related_policy_does_not_lead_a_closer_record():
    barely = policy("Contractors must use a second factor.", similarity=0.35, margin=0.15)

    assert quotes(incident(similarity=0.44), barely) == [LEAK]
    assert quotes(incident(similarity=0.44, margin=0.15), barely) == [barely.text, LEAK]
    assert quotes(barely) == [barely.text]


def test_at_most_three_clauses_are_quoted_across_policies_and_each_wording_once():
    first = policy("Rule one. Rule two. Rule five.", matching={"one": 0.9, "two": 0.7, "five": 0.6})
    second = policy("Rule one. Rule three.", "POL-2", matching={"one": 0.85, "three": 0.8})

    assert quotes(first, second) == ["Rule one.", "Rule three.", "Rule two."]


def test_a_lead_in_is_quoted_with_its_items_and_they_are_not_quoted_again():
    rule = "New bots need approval from:\n\n- Security\n- The **Slack** admins"
    bots = policy(f"{rule}\n\nBots are fun.", matching={"New bots": 0.8, "Security": 0.7})
    bots.matches[0].qualifiers = bots.clauses[1:]

    (cited,) = assess_decision(QUESTION, [bots]).citations

    assert cited.quote == rule
    assert cited.claim == "New bots need approval from: Security; The Slack admins"


def test_headings_and_questions_are_not_quoted():
    text = "# Storage\n## Can I use Acme?\nIs it safe? Staff never use:\n- Acme"

    (cited,) = assess_decision(QUESTION, [policy(text)]).citations

    assert (cited.quote, cited.lead_in) == ("Acme", "Staff never use:")
    assert (cited.title, cited.claim) == ("Storage", "Staff never use: Acme")


def test_an_item_in_two_lists_is_cited_where_it_matched():
    text = "Guests may use:\n- Acme\n\nStaff must not use:\n- Acme"
    both = policy(text)
    both.matches = both.matches[-1:]

    (cited,) = assess_decision(QUESTION, [both]).citations

    assert (cited.lead_in, cited.end) == ("Staff must not use:", len(text))


@pytest.mark.parametrize(
    ("text", "is_flagged"),
    [
        ("Users are prohibited from deleting messages.", True),
        ("Staff must never:\n- Share passwords", True),
        ("Don’t share job postings.", True),
        ("Each plugin needs the approval of IT.", True),
        ("| Data | Kept for |\n| --- | --- |\n| Logs | 12 months |", True),
        ("We put our location after our names.", False),
    ],
)
def test_a_leading_rule_that_restricts_is_flagged(text, is_flagged):
    assert assess(policy(text)).governance_flags == ["policy_applies"] * is_flagged
    assert assess(recalled("NOTE", text)).governance_flags == []


def test_a_short_question_must_be_further_above_the_floor_to_be_flagged():
    rule = policy("Laptops must be locked. " * 30, margin=0.08)
    short = Question(question="Can I put stickers on my laptop?")
    long = Question(
        question="I work in cafés most days. Can I leave my laptop open on the table while I order?"
    )

    assert assess(rule, question=short).governance_flags == []
    assert assess(rule, question=long).governance_flags == ["policy_applies"]


def test_a_faint_match_is_neither_quoted_nor_flagged_and_is_no_approval():
    faint = policy("Visitors must wear badges.", similarity=0.15)

    assert (quotes(faint), assess(faint).governance_flags) == ([], [])
    assert "not an approval" in assess(faint).recommendation


@pytest.mark.parametrize(
    ("history", "risk"),
    [
        ([], "UNKNOWN"),
        ([incident(risk=None)], "UNKNOWN"),
        ([incident(margin=-0.05)], "UNKNOWN"),
        ([incident(risk="LOW", similarity=0.3)], "UNKNOWN"),
        ([decision("pending", "CRITICAL")], "UNKNOWN"),
        ([decision("approved", "HIGH")], "UNKNOWN"),
        ([decision("corrected", "LOW"), incident()], "HIGH"),
        ([decision("reopened", "CRITICAL"), incident(risk="LOW")], "LOW"),
        ([incident(risk="LOW"), incident("INC-2", similarity=0.6)], "HIGH"),
        ([incident(risk="LOW", similarity=0.95), incident("INC-2", similarity=0.45)], "HIGH"),
        ([incident(risk="MEDIUM"), incident("INC-2", "CRITICAL", similarity=0.3)], "MEDIUM"),
    ],
)
def test_risk_comes_only_from_close_source_records(history, risk):
    assert assess(*history).risk_level == risk


def test_a_ruling_on_another_question_is_cited_whole_and_only_if_it_is_much_alike():
    ruling = decision("approved", "LOW")

    assert quotes(ruling) == [ruling.text]
    assert assess(ruling).summary.endswith("It opens: “It was assessed as LOW risk.”")
    assert quotes(structs.replace(ruling, similarity=0.45)) == []
    assert quotes(decision("pending", "LOW")) == []


def test_what_the_rating_leaves_out_is_said():
    asked = Question(question=QUESTION.question, facts={"region": "eu"})

    graver, facts = assess(
        incident(risk="MEDIUM"), incident("INC-2", "CRITICAL", similarity=0.3), question=asked
    ).tradeoffs

    assert "INC-2" in graver
    assert "not weighed" in facts


@pytest.mark.parametrize(
    ("status", "quoted"),
    [
        ("## Status\n\nRejected", "Rejected"),
        ("* Status: rejected", "Status: rejected"),
        ("**Status:** Withdrawn", "**Status:** Withdrawn"),
        ("| **Status** | Rejected |", "Rejected"),
        ("Resolution: Won't Do.", "Resolution: Won't Do."),
    ],
)
def test_a_long_record_gives_its_best_clause_with_its_status_and_decision(status, quoted):
    text = f"# Hosting\n\n{status}\n\n## Context\n\n{LEAK} {FILLER}\n\n## Decision\n\nWe will stay."

    first, *rest = quotes(recalled("ADR-1", text, category="decision", matching={"Acme": 0.7}))

    assert quoted in first
    assert rest == [LEAK, "We will stay."]


def test_an_accepted_records_options_are_not_quoted_as_its_decision():
    text = (
        f"# Hosting\n\n## Status\n\nAccepted\n\n## Context\n\n{LEAK} {FILLER}\n\n## Decision\n\n"
        "We discussed two options:\n\n- move\n- stay\n\nWe will stay."
    )

    assert quotes(recalled("ADR-1", text, matching={"Acme": 0.7})) == [LEAK]


def test_of_two_like_clauses_the_one_under_the_heading_asked_about_leads():
    text = "## Public\nDisposal:\n- recycling\n\n## Confidential\nDisposal:\n- shredding"
    asked = Question(question="Can I put confidential printouts in the recycling?")

    found = assess_decision(asked, [policy(text, matching={"recycling": 0.6, "shredding": 0.5})])

    assert [one.quote for one in found.citations] == ["shredding", "recycling"]


def test_a_reflection_is_a_timeline():
    history = [incident("NEW"), incident("OLD", when="2024-01-01")]

    summary = assess_reflection(QUESTION, history).assessment.summary

    assert [line.split()[0] for line in summary.splitlines()] == ["OLD", "NEW"]


PIECES = ["Acme ", "records", ". ", "\n", "- ", "a. ", ":", "# ", "?", "é", "数据", "😀", "**", "|"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["policy", "note"]))
def test_every_quote_is_the_stored_text_between_its_offsets(text, category):
    units = text.encode("utf-16-le")

    for cited in assess_decision(QUESTION, [recalled("M", text, category=category)]).citations:
        assert cited.quote.strip()
        assert units[2 * cited.start : 2 * cited.end].decode("utf-16-le") == cited.quote
