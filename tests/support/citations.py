from contextlib import nullcontext
from datetime import UTC, datetime

from sentinel.citations.check import check_assessment
from sentinel.citations.support import Support
from sentinel.decisions.checkers import load_checker
from sentinel.schemas.assessment import Assessment, ClaimedCitation
from sentinel.schemas.decision import Question
from sentinel.settings import Settings
from tests.support import recalled as histories

TODAY = datetime(2026, 10, 9, 12, tzinfo=UTC)
OCCURRED = datetime(2026, 3, 4, 9, 30, tzinfo=UTC)


def default_checker():
    """The real entailment model, which is loaded once for all tests."""
    return load_checker(Settings(), None)


class Agreeable:
    """A checker that objects to nothing, for tests of what code decides. It keeps its claims."""

    def __init__(self):
        self.claims = []

    def admitted(self):
        return nullcontext()

    async def check_claims(self, claims):
        self.claims += claims
        return [Support(supported=True, score=0.5)] * len(claims)

    async def check_conclusion(self, conclusion):
        return []


def recalled(text, id="INC-2041", **fields):
    usual = {"category": "incident", "recorded_at": OCCURRED, "occurred_at": OCCURRED}
    return histories.recalled(id, text, **usual | fields)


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
        checker=checker or Agreeable(),
        known=known,
    )


async def cite(text, quote, claim=None, **options):
    """The one citation of one memory, whether verified or rejected."""
    result = await checked([recalled(text)], ("INC-2041", quote, claim or quote), **options)
    (outcome,) = result.citations + result.rejected_citations
    return outcome


def codes(result):
    return [warning.code for warning in result.warnings]
