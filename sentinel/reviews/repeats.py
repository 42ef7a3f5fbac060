"""The repeats of a decision, and how much of its ruling each may be told."""

from dataclasses import dataclass

from sentinel.decisions.life_cycle import Disclosure
from sentinel.decisions.log import Log
from sentinel.decisions.rows import StoredDecision
from sentinel.schemas.caller import SERVER_KEYS

_CLOSING = """
    SELECT id, audience, question_key, incident_id, memory_id,
           CASE WHEN ruling_id = $2 AND last_verdict IS NOT NULL THEN disclosure END
    FROM decisions
    WHERE namespace = $1 AND id <> $2 AND (
        id = ANY($3) OR ruling_id = ANY($3) OR (ruling_id = $2 AND last_verdict IS NOT NULL))
    ORDER BY id
"""
_SAW_OTHER_QUESTIONS = """
    SELECT EXISTS (
        SELECT FROM decision_memories AS seen JOIN memories
          ON memories.namespace = $1 AND id = memory_id AND memories.version = seen.version
        WHERE seen.namespace = $1 AND seen.decision_id = $2 AND audience IS NOT NULL
          AND id IS DISTINCT FROM $3)
"""


@dataclass(frozen=True)
class RuledQuestion:
    """A decision that is ruled on. `is_self_contained` if it saw no other private question."""

    decision: StoredDecision
    is_self_contained: bool

    def is_same_as(self, question_key: str | None, incident_id: str | None) -> bool:
        own = (self.decision.question_key, self.decision.answer.incident_id)
        return question_key is not None and (question_key, incident_id) == own

    def disclosure_to(
        self, audience: str, question_key: str | None, incident_id: str | None
    ) -> Disclosure:
        """Another person's ruling is told only as far as it says nothing new of their question."""
        if self.decision.audience in (SERVER_KEYS, audience):
            return "whole"
        is_alike = self.is_self_contained and self.is_same_as(question_key, incident_id)
        return "verdict" if is_alike else "shared"


@dataclass(frozen=True)
class Repeat:
    id: str
    memory_id: str | None
    disclosure: Disclosure


async def ruled_question(log: Log, decision: StoredDecision) -> RuledQuestion:
    is_private = decision.audience != SERVER_KEYS
    saw_others = is_private and await log.value(
        _SAW_OTHER_QUESTIONS, decision.id, decision.memory_id
    )
    return RuledQuestion(decision, not (saw_others or decision.withheld))


async def repeats_closing_with(
    log: Log, decision: StoredDecision, named_ids: list[str]
) -> list[Repeat]:
    """Return all that a verdict closes: those named, their repeats, and those it closed before."""
    rows = await log.rows(_CLOSING, decision.id, [one for one in named_ids if one != decision.id])
    if not rows:
        return []
    ruled = await ruled_question(log, decision)
    return [
        Repeat(repeat_id, memory_id, told or ruled.disclosure_to(audience, key, incident_id))
        for repeat_id, audience, key, incident_id, memory_id, told in rows
    ]
