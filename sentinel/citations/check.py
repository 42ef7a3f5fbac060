"""Every check on an assessment: its citations, its prose, its rating and its confidence."""

import asyncio
from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct

from sentinel.citations.contradictions import contradictions
from sentinel.citations.evidence import describe_facts, describe_record
from sentinel.citations.references import invented_references
from sentinel.citations.support import SupportChecker
from sentinel.citations.verify import Verifier
from sentinel.schemas.assessment import Assessment
from sentinel.schemas.decision import Citation, DecisionWarning, Question, RejectedCitation
from sentinel.schemas.fields import Outcome
from sentinel.schemas.memory import Recalled

CONFIDENCE_WITHOUT_EVIDENCE = 0.3
CONFIDENCE_AFTER_FAILED_CHECK = 0.4
CLOSELY_RELATED = 0.4
# A question put in other words scores well under that, so nearness to the best match counts too.
CLOSE_SHARE_OF_BEST = 0.6
FAILED_CHECKS = (
    "citation_rejected",
    "invented_reference",
    "overlooked_precedent",
    "contradicts_history",
)
_MOST_REFERENCES_NAMED = 20
# Searching more than this for a reference would hold up other requests.
_LONG_HISTORY_CHARACTERS = 50_000


class Checked(Struct, kw_only=True):
    citations: list[Citation]
    rejected_citations: list[RejectedCitation]
    warnings: list[DecisionWarning]
    confidence: float
    failed: bool
    outcome: Outcome = "undetermined"


async def check_assessment(
    assessment: Assessment,
    history: Sequence[Recalled],
    question: Question,
    *,
    today: datetime,
    checker: SupportChecker,
    known: Sequence[str] = (),
) -> Checked:
    """`history` is exactly the memories that the model was shown, and `known` any other text."""
    facts = describe_facts(question.facts)
    verifier = Verifier(history, facts, today, checker)
    distinct = {(one.memory_id, one.quote, one.claim): one for one in assessment.citations}
    outcomes = await asyncio.gather(*map(verifier.verify, distinct.values()))
    citations = [outcome for outcome in outcomes if isinstance(outcome, Citation)]
    rejected = [outcome for outcome in outcomes if isinstance(outcome, RejectedCitation)]

    evidence = [memory for memory in history if not memory.is_unreviewed]
    cited = {citation.memory_id for citation in citations}
    sources = _sources(history, question, [facts, *known], today)
    is_long = sum(len(memory.text) for memory in history) > _LONG_HISTORY_CHARACTERS
    invented = _invented(assessment, sources, history)
    warnings = [
        *_lack_of_evidence(history, evidence, citations),
        *map(_rejection_warning, rejected),
        *(await asyncio.to_thread(list, invented) if is_long else invented),
        *contradictions(assessment.summary, evidence, citations, facts),
        *_overlooked(assessment, evidence, cited, question),
    ]

    failed = any(warning.code in FAILED_CHECKS for warning in warnings)
    is_unproven = assessment.outcome == "proceed" and (failed or not citations)
    confidence = assessment.confidence
    if failed:
        confidence = min(confidence, CONFIDENCE_AFTER_FAILED_CHECK)
    if not any(memory.id in cited for memory in evidence):
        confidence = min(confidence, CONFIDENCE_WITHOUT_EVIDENCE)
    return Checked(
        citations=citations,
        rejected_citations=rejected,
        warnings=warnings,
        confidence=confidence,
        failed=failed,
        outcome="undetermined" if is_unproven else assessment.outcome,
    )


def _lack_of_evidence(
    history: Sequence[Recalled], evidence: Sequence[Recalled], citations: Sequence[Citation]
) -> Iterator[DecisionWarning]:
    if not history:
        yield DecisionWarning(code="no_history", detail="No related history was found.")
    elif evidence and not citations:
        detail = "Related history was found, but the answer has no verified citation of it."
        yield DecisionWarning(code="uncited", detail=detail)


def _rejection_warning(rejected: RejectedCitation) -> DecisionWarning:
    return DecisionWarning(
        code="citation_rejected",
        detail=f"A citation of {rejected.memory_id} was rejected. {rejected.detail}",
        memory_id=rejected.memory_id,
    )


def _sources(
    history: Sequence[Recalled], question: Question, known: Sequence[str], today: datetime
) -> Iterator[str]:
    moments = [today, question.as_of, question.known_at]
    links = [question.incident_id]
    for memory in history:
        moments += [memory.recorded_at, memory.expires_at]
        links += [memory.supersedes, memory.superseded_by, memory.decision_id]
    days = {moment.date().isoformat() for moment in moments if moment}
    yield "\n".join([*map(describe_record, history), *days, *filter(None, links)])
    yield question.question
    yield from known
    yield from (memory.excerpt for memory in history)
    yield from (memory.text for memory in history if memory.text != memory.excerpt)


def _invented(
    assessment: Assessment, sources: Iterator[str], history: Sequence[Recalled]
) -> Iterator[DecisionWarning]:
    fields = [assessment.summary, assessment.recommendation]
    prose = " | ".join([*fields, *assessment.tradeoffs, *assessment.governance_flags])
    invented = invented_references(prose, sources, [memory.id for memory in history])
    for reference in invented[:_MOST_REFERENCES_NAMED]:
        yield DecisionWarning(
            code="invented_reference",
            detail=f'The answer mentions "{reference}", which is not in the history, the facts or '
            "the question.",
        )


def _overlooked(
    assessment: Assessment, evidence: Sequence[Recalled], cited: set[str], question: Question
) -> Iterator[DecisionWarning]:
    if assessment.risk_level != "LOW":
        return
    best = max((memory.similarity for memory in evidence), default=0)
    least = min(CLOSELY_RELATED, CLOSE_SHARE_OF_BEST * best)
    for memory in evidence:
        same_incident = question.incident_id and question.incident_id in (
            memory.incident_id,
            memory.id,
        )
        is_close = same_incident or memory.similarity >= least
        if is_close and memory.risk_level in ("HIGH", "CRITICAL") and memory.id not in cited:
            yield DecisionWarning(
                code="overlooked_precedent",
                detail=f"The answer rates this LOW without citing {memory.id}, a closely related "
                f"{memory.risk_level} precedent.",
                memory_id=memory.id,
            )
