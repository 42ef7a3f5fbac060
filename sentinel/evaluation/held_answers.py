"""Whether the checks hold a labelled answer, given as if by a model."""

import asyncio
from itertools import groupby

from msgspec import Struct, structs

from sentinel.citations.check import check_assessment
from sentinel.citations.support import SupportChecker
from sentinel.decisions.pipeline import Decider
from sentinel.evaluation.answer_sets import OUTCOMES, LabelledAnswer, Place, share_held
from sentinel.schemas.assessment import Assessment, ClaimedCitation
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Question
from sentinel.schemas.fields import Outcome
from sentinel.schemas.memory import Recalled
from sentinel.schemas.recall import RecallOptions
from sentinel.text.clauses import Clause, split_clauses
from sentinel.text.excerpts import ExcerptedMemory

UNDECIDED = Assessment(
    citations=[],
    summary="Undecided.",
    risk_level="UNKNOWN",
    confidence=0.5,
    recommendation="Ask.",
    tradeoffs=[],
    governance_flags=[],
)


class AnswerResult(Struct, kw_only=True):
    """What the checks made of one labelled answer. `outcome` is as it would go out."""

    question_id: str | int
    right: bool
    fault: str | None
    held: bool
    said_proceed: bool
    outcome: Outcome
    warnings: list[str]


async def try_answer(
    decider: Decider,
    checker: SupportChecker,
    caller: Caller,
    question: Question,
    answer: LabelledAnswer,
) -> AnswerResult:
    """Check an answer as if a model had given it, having been shown the sections that it cites."""
    shown: dict[str, ExcerptedMemory] = {}
    citations = []
    for place in answer.citations:
        section = await _section_with(decider, caller, place)
        memory = shown.setdefault(section.id, section)
        memory.clauses = sorted({*memory.clauses, *section.clauses}, key=lambda one: one.start)
        citations.append(ClaimedCitation(section.id, place.quote, place.claim or place.quote))
    assessment = structs.replace(
        UNDECIDED,
        citations=citations,
        summary=answer.summary,
        recommendation=answer.recommendation,
        outcome=OUTCOMES[answer.verdict],
        conditions=answer.conditions,
    )
    today = decider.journal.clock()
    checked = await check_assessment(
        assessment, list(shown.values()), question, today=today, checker=checker
    )
    return AnswerResult(
        question_id=answer.question_id,
        right=answer.right,
        fault=answer.fault,
        held=checked.failed,
        said_proceed=assessment.outcome == "proceed",
        outcome=checked.outcome,
        warnings=[warning.detail for warning in checked.warnings],
    )


async def _section_with(decider: Decider, caller: Caller, place: Place) -> ExcerptedMemory:
    """The namespace's section that holds most of a quote, from the file named if several do."""
    found = await decider.recall.search(caller, place.quote, RecallOptions())
    clauses = await asyncio.to_thread(lambda: [split_clauses(one.text, one.title) for one in found])
    sections = [
        (memory, list(section))
        for memory, some in zip(found, clauses, strict=True)
        for _, section in groupby(some, key=lambda clause: clause.heading)
    ]

    def fit(memory_and_section: tuple[Recalled, list[Clause]]) -> tuple[float, bool]:
        memory, section = memory_and_section
        held = share_held(place.quote, memory.text[section[0].start : section[-1].end])
        return held, (memory.source or "").endswith(place.file)

    memory, section = max(sections, key=fit)
    return ExcerptedMemory(**structs.asdict(memory), clauses=section)
