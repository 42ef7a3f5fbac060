"""Put reviewed questions to the configured engine again, and compare it with the reviewers."""

from collections import Counter
from collections.abc import AsyncIterator
from datetime import timedelta

from msgspec import Struct, structs

from sentinel.decisions.log import latest_reviewed
from sentinel.decisions.pipeline import Decider, Draft
from sentinel.errors import InvalidInputError
from sentinel.llm.errors import ModelError
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Decision, Question
from sentinel.schemas.fields import RISK_RANK, Instant, Outcome, RiskLevel


class Replay(Struct, kw_only=True):
    """One question put again. The `reviewed_` fields are what the reviewer upheld or rejected."""

    namespace: str
    decision_id: str
    was_rejected: bool
    reviewed_risk: RiskLevel
    reviewed_outcome: Outcome
    replayed_risk: RiskLevel | None = None
    replayed_outcome: Outcome | None = None
    verified_citations: int = 0
    rejection_reasons: list[str] = []
    failed_a_check: bool = False
    error: str | None = None


class DecisionsReport(Struct, kw_only=True):
    """The replays added up. A rate of nothing is null, and no answer counts as disagreement."""

    replayed: int
    unanswered: int
    upheld: int
    agreement: float | None
    outcome_agreement: float | None
    rated_too_low: float | None
    rejected: int
    rejected_rating_repeated: float | None
    citations: int
    citation_failure_rate: float | None
    citation_failures: dict[str, int]
    failed_check_rate: float | None
    replays: list[Replay]


async def replay_reviewed(decider: Decider, namespace: str, most: int) -> AsyncIterator[Replay]:
    """Ask the latest `most` again, each on what had been recorded then. Nothing is written."""
    for decision in await latest_reviewed(decider.journal, namespace, most):
        if decision.follows:  # It means little alone, and only its asker may follow the first.
            continue
        was_rejected = decision.review.verdict == "reject"
        reviewed = decision if was_rejected else decision.standing
        replay = Replay(
            namespace=namespace,
            decision_id=decision.id,
            was_rejected=was_rejected,
            reviewed_risk=reviewed.risk_level,
            reviewed_outcome=reviewed.outcome,
        )
        try:
            answer, replay.failed_a_check = await _answer_again(decider, namespace, decision)
        except (ModelError, InvalidInputError) as error:
            replay.error = error.detail
        else:
            replay.replayed_risk, replay.replayed_outcome = answer.risk_level, answer.outcome
            replay.verified_citations = len(answer.citations)
            replay.rejection_reasons = [one.reason for one in answer.rejected_citations]
        yield replay


async def _answer_again(decider: Decider, namespace: str, decision: Decision) -> Draft:
    just_before = Instant.of(decision.asked_at - timedelta(microseconds=1))
    known_at = min(decision.options.known_at or just_before, just_before)
    options = structs.replace(decision.options, known_at=known_at, scopes=decision.scopes)
    question = Question(
        **structs.asdict(options),
        question=decision.question,
        facts=decision.facts,
        incident_id=decision.incident_id,
    )
    return await decider.rehearse(Caller.operator(namespace), question, decision.kind)


def summarise(replays: list[Replay]) -> DecisionsReport:
    upheld = [one for one in replays if not one.was_rejected]
    rejected = [one for one in replays if one.was_rejected]
    answered = [one for one in replays if one.replayed_risk]
    failures = Counter(reason for one in replays for reason in one.rejection_reasons)
    citations = failures.total() + sum(one.verified_citations for one in replays)
    too_low = sum(
        RISK_RANK[one.replayed_risk] < RISK_RANK[one.reviewed_risk]
        for one in upheld
        if one.replayed_risk
    )
    return DecisionsReport(
        replayed=len(replays),
        unanswered=len(replays) - len(answered),
        upheld=len(upheld),
        agreement=_same_rating(upheld),
        outcome_agreement=_rate(
            sum(one.replayed_outcome == one.reviewed_outcome for one in upheld), len(upheld)
        ),
        rated_too_low=_rate(too_low, len(upheld)),
        rejected=len(rejected),
        rejected_rating_repeated=_same_rating(rejected),
        citations=citations,
        citation_failure_rate=_rate(failures.total(), citations),
        citation_failures=dict(failures),
        failed_check_rate=_rate(sum(one.failed_a_check for one in answered), len(answered)),
        replays=replays,
    )


def _same_rating(replays: list[Replay]) -> float | None:
    return _rate(sum(one.replayed_risk == one.reviewed_risk for one in replays), len(replays))


def _rate(count: int, of: int) -> float | None:
    return count / of if of else None
