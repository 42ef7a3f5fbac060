from datetime import UTC, datetime

from sentinel.citations.check import check_assessment
from sentinel.citations.default import DefaultChecker
from sentinel.schemas.assessment import Assessment, ClaimedCitation
from sentinel.schemas.decision import Question
from sentinel.schemas.memory import Recalled

TODAY = datetime(2026, 10, 9, 12, tzinfo=UTC)
OCCURRED = datetime(2026, 3, 4, 9, 30, tzinfo=UTC)


def recalled(text, **fields):
    defaults = {
        "id": "INC-2041",
        "version": 1,
        "category": "incident",
        "status": "active",
        "recorded_at": OCCURRED,
        "occurred_at": OCCURRED,
        "similarity": 0.7,
        "excerpt": text[:500],
    }
    return Recalled(text=text, **defaults | fields)


async def checked(history, *citations, question=None, checker=None, known=(), **fields):
    """Each citation is a memory's id, a quote and a claim."""
    defaults = {
        "summary": "Not yet.",
        "risk_level": "MEDIUM",
        "confidence": 0.9,
        "recommendation": "Wait.",
        "tradeoffs": [],
        "governance_flags": [],
        "citations": [ClaimedCitation(*one) for one in citations],
    }
    return await check_assessment(
        Assessment(**defaults | fields),
        history,
        question or Question(question="Should we renew the contract?"),
        today=TODAY,
        checker=checker or DefaultChecker(),
        known=known,
    )


async def cite(text, quote, claim=None, **options):
    """The one citation of one memory, whether verified or rejected."""
    result = await checked([recalled(text)], ("INC-2041", quote, claim or quote), **options)
    (outcome,) = result.citations + result.rejected_citations
    return outcome


def codes(result):
    return [warning.code for warning in result.warnings]
