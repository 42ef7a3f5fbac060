import pytest

from sentinel.schemas.decision import Question
from tests.support.citations import OCCURRED, Agreeable, checked, codes, recalled

TEXT = "Acme kept EU data in the US for 11 days."
GOOD = ("INC-2041", TEXT, TEXT)


async def test_a_verified_citation_leaves_the_answer_as_it_was():
    result = await checked([recalled(TEXT, version=3)], GOOD, GOOD)
    (citation,) = result.citations
    assert (citation.version, citation.occurred_at, citation.support) == (3, OCCURRED, 1)
    assert (result.warnings, result.confidence, result.failed) == ([], 0.9, False)


async def test_an_id_may_keep_the_brackets_that_the_prompt_gave_it():
    result = await checked([recalled(TEXT)], ("[INC-2041]", TEXT, TEXT))
    assert result.citations[0].memory_id == "INC-2041"


async def test_each_failed_citation_is_rejected_with_its_reason_and_caps_confidence():
    history = [recalled(TEXT), recalled("Keys rotate yearly.", id="POL-1")]
    result = await checked(
        history,
        GOOD,
        ("INC-9999", TEXT, TEXT),
        ("POL-1", TEXT, TEXT),
        ("INC-2041", TEXT, TEXT.replace("days", "hours")),
    )
    reasons = [one.reason for one in result.rejected_citations]
    assert reasons == ["unknown_id", "quote_not_found", "unsupported"]
    assert codes(result) == ["citation_rejected"] * 3
    assert (len(result.citations), result.confidence, result.failed) == (1, 0.4, True)


@pytest.mark.parametrize(("history", "code"), [([], "no_history"), ([recalled(TEXT)], "uncited")])
async def test_an_answer_without_evidence_is_capped_but_has_not_failed(history, code):
    result = await checked(history)
    assert (codes(result), result.confidence, result.failed) == ([code], 0.3, False)


async def test_a_cap_never_raises_confidence():
    assert (await checked([], confidence=0.1, summary="See INC-7.")).confidence == 0.1


@pytest.mark.parametrize("status", ["pending", "reopened"])
async def test_an_unreviewed_decision_is_citable_but_is_no_evidence(status):
    earlier = recalled(TEXT, review_status=status, risk_level="CRITICAL")
    result = await checked([earlier], GOOD)
    assert (result.citations[0].review_status, result.confidence) == (status, 0.3)
    assert codes(await checked([earlier], risk_level="LOW")) == []


async def test_an_approved_decision_is_evidence():
    assert (await checked([recalled(TEXT, review_status="approved")], GOOD)).confidence == 0.9


@pytest.mark.parametrize(
    ("rating", "precedent", "is_overlooked"),
    [
        ("LOW", {"risk_level": "HIGH", "similarity": 0.4}, True),
        ("LOW", {"risk_level": "CRITICAL", "review_status": "approved"}, True),
        ("LOW", {"risk_level": "HIGH", "similarity": 0.1, "incident_id": "leak"}, True),
        ("LOW", {"risk_level": "HIGH", "similarity": 0.1}, False),
        ("LOW", {"risk_level": "MEDIUM"}, False),
        ("MEDIUM", {"risk_level": "HIGH"}, False),
    ],
)
async def test_a_low_rating_may_not_pass_over_a_grave_precedent(rating, precedent, is_overlooked):
    history = [recalled(TEXT), recalled("Acme leaked keys.", id="INC-1", **precedent)]
    question = Question(question="Should we renew?", incident_id="leak")
    result = await checked(history, GOOD, risk_level=rating, question=question)
    found = [(one.code, one.memory_id) for one in result.warnings]
    assert found == [("overlooked_precedent", "INC-1")] * is_overlooked
    assert result.failed == is_overlooked


async def test_only_a_verified_citation_answers_for_a_precedent():
    history = [recalled(TEXT, risk_level="HIGH")]
    assert codes(await checked(history, GOOD, risk_level="LOW")) == []
    misquoted = await checked(history, ("INC-2041", "Acme was fine", "Fine"), risk_level="LOW")
    assert "overlooked_precedent" in codes(misquoted)


async def test_the_best_match_is_close_however_differently_it_is_worded():
    history = [recalled(TEXT, risk_level="HIGH", similarity=0.2)]
    assert "overlooked_precedent" in codes(await checked(history, risk_level="LOW"))


@pytest.mark.parametrize(
    ("said", "citations", "summary", "goes_out"),
    [
        ("proceed", [GOOD], "Yes.", "proceed"),
        ("proceed", [], "Yes.", "undetermined"),
        ("proceed", [GOOD, ("INC-9", TEXT, TEXT)], "Yes.", "undetermined"),
        ("proceed", [GOOD], "Yes, as in INC-7.", "undetermined"),
        ("do_not_proceed", [], "No, as in INC-7.", "do_not_proceed"),
        ("needs_approval", [], "Ask.", "needs_approval"),
    ],
)
async def test_proceed_needs_a_citation_and_no_failed_check(said, citations, summary, goes_out):
    result = await checked([recalled(TEXT)], *citations, summary=summary, outcome=said)
    assert result.outcome == goes_out


async def test_proceed_cannot_rest_on_an_unreviewed_decision():
    result = await checked([recalled(TEXT, review_status="pending")], GOOD, outcome="proceed")
    assert result.outcome == "undetermined"


async def test_claims_past_the_bound_are_rejected_unread():
    checker = Agreeable()
    reworded = [("INC-2041", TEXT, "Acme kept data" + "!" * count) for count in range(30)]
    result = await checked([recalled(TEXT)], *reworded, checker=checker)
    assert (len(checker.claims), len(result.citations)) == (20, 20)
    assert "could not be checked" in result.rejected_citations[0].detail


async def test_a_claim_that_cannot_name_its_memory_is_read_the_same_under_any_id():
    checker, text = Agreeable(), "The vendor lost a laptop with payroll records."
    for memory_id in ("vendor-breach", "doc.d5aaa1d641ba5b315a1d"):
        claimed = (memory_id, text, "Payroll records were on a laptop that the vendor lost.")
        await checked([recalled(text, id=memory_id)], claimed, checker=checker)

    first, second = checker.claims
    assert first.context and first == second
