"""Keeping from an asker what earlier versions showed their decision of other people's.

The sealed answer can't be changed, so this is done as it is read. Reviewers read it whole.
"""

from collections.abc import Collection

from msgspec.structs import replace

from sentinel.decisions.standing import ON_CONDITIONS, RULED
from sentinel.schemas.decision import MOST_IDS_LISTED, Answer, Recurrence

WITHHELD = "This drew on another person's decision, so only reviewers can read it."


def may_repeat(answer: Answer, memory_ids: Collection[str]) -> bool:
    """Say whether an answer's words may hold those of these memories, which it was shown."""
    return bool(memory_ids) and (answer.engine == "model" or _cites(answer, memory_ids))


def without_others(answer: Answer, hidden: Collection[str]) -> Answer:
    """Return an answer without these memories, and without a count of other people's questions."""
    counted, own_ids = answer.recurrence, answer.recurrence.decision_ids
    if answer.asked_via and len(own_ids) < min(counted.times_assessed, MOST_IDS_LISTED):
        answer = replace(
            answer,
            summary=answer.summary.replace(counted.note or "", "").strip(),
            recurrence=Recurrence(times_assessed=len(own_ids), decision_ids=own_ids),
        )
    if not hidden:
        return answer
    if may_repeat(answer, hidden):
        answer = replace(answer, summary=WITHHELD, tradeoffs=[])
    return replace(
        answer,
        recommendation=WITHHELD if _cites(answer, hidden) else answer.recommendation,
        history=[one for one in answer.history if one.id not in hidden],
        citations=[one for one in answer.citations if one.memory_id not in hidden],
        rejected_citations=[
            one for one in answer.rejected_citations if one.memory_id not in hidden
        ],
        warnings=[one for one in answer.warnings if one.memory_id not in hidden],
    )


def without_copied_ruling(answer: Answer) -> Answer:
    """Return an answer without the words that it took from a ruling on another's question."""
    conditions = [ON_CONDITIONS] if answer.conditions else []
    return replace(answer, summary=RULED, recommendation=RULED, conditions=conditions)


def _cites(answer: Answer, memory_ids: Collection[str]) -> bool:
    cited = {one.memory_id for one in answer.citations}
    return not cited.union(one.memory_id for one in answer.rejected_citations).isdisjoint(
        memory_ids
    )
