"""Every check on a model's answer: its citations, prose, outcome, rating and confidence."""

import asyncio
from collections.abc import Iterator, Sequence
from datetime import datetime
from textwrap import shorten

from msgspec import Struct

from sentinel.citations.conclusion import Prose
from sentinel.citations.support import Objection, SupportChecker
from sentinel.citations.verify import Locator, Verified, verify
from sentinel.schemas.assessment import Assessment
from sentinel.schemas.decision import Citation, DecisionWarning, Question, RejectedCitation
from sentinel.schemas.fields import Outcome
from sentinel.schemas.memory import Recalled
from sentinel.text.excerpts import ExcerptedMemory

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
    "unsupported_conclusion",
)
_MOST_NAMED = 20
_OPENING_CHARACTERS = 100


class Checked(Struct, kw_only=True):
    """What the checks made of an answer. `outcome` and `confidence` are as they go out."""

    citations: list[Citation]
    rejected_citations: list[RejectedCitation]
    warnings: list[DecisionWarning]
    confidence: float
    failed: bool
    outcome: Outcome = "undetermined"


async def check_assessment(
    assessment: Assessment,
    history: Sequence[ExcerptedMemory],
    question: Question,
    *,
    today: datetime,
    checker: SupportChecker,
    known: Sequence[str] = (),
) -> Checked:
    """Check an answer. `history` has only the clauses that were shown, and `known` any other text.

    Raises a 503 if the caller's share of the checker is full.
    """
    locator = Locator(history, question, today)
    distinct = {(one.memory_id, one.quote, one.claim): one for one in assessment.citations}
    with checker.admitted():
        located = await asyncio.to_thread(list, map(locator.locate, distinct.values()))
        verdicts = await verify(located, checker)
        verified = [one for one in verdicts if isinstance(one, Verified)]
        prose = Prose(assessment, verified, history, question, known, today)
        invented, objections, conclusion = await asyncio.to_thread(prose.read)
        objections += await checker.check_conclusion(conclusion)

    citations = [one.citation for one in verified]
    rejected = [one for one in verdicts if isinstance(one, RejectedCitation)]
    evidence = [memory for memory in history if not memory.is_unreviewed]
    cited = {citation.memory_id for citation in citations}
    warnings = [
        *_lack_of_evidence(history, evidence, citations),
        *map(_rejection_warning, rejected),
        *map(_invention_warning, invented[:_MOST_NAMED]),
        *_objection_warnings(objections),
        *_overlooked(assessment, evidence, cited, question),
    ]
    failed = any(warning.code in FAILED_CHECKS for warning in warnings)
    has_evidence = any(memory.id in cited for memory in evidence)
    confidence = min(
        assessment.confidence,
        CONFIDENCE_AFTER_FAILED_CHECK if failed else 1,
        1 if has_evidence else CONFIDENCE_WITHOUT_EVIDENCE,
    )
    is_unsafe = assessment.outcome == "proceed" and (failed or not has_evidence)
    return Checked(
        citations=citations,
        rejected_citations=rejected,
        warnings=warnings,
        confidence=confidence,
        failed=failed,
        outcome="undetermined" if is_unsafe else assessment.outcome,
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


def _invention_warning(reference: str) -> DecisionWarning:
    return DecisionWarning(
        code="invented_reference",
        detail=f'The answer mentions "{reference}", which is not in the history, the facts or '
        "the question.",
    )


def _objection_warnings(objections: Sequence[Objection]) -> list[DecisionWarning]:
    """One warning for each sentence, however many checks it failed."""
    first: dict[str, Objection] = {}
    for objection in objections:
        first.setdefault(objection.sentence, objection)
    return [
        DecisionWarning(
            code=objection.code,
            detail=f'{objection.detail} ("{shorten(objection.sentence, _OPENING_CHARACTERS)}")',
            memory_id=clause.memory_id if clause else None,
            sentence=objection.sentence,
            clause=clause.written if clause else None,
        )
        for objection in list(first.values())[:_MOST_NAMED]
        for clause in [objection.evidence]
    ]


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
