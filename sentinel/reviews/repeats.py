"""The repeats of a decision, and how much of its ruling each may be told."""

from dataclasses import dataclass

from sentinel.decisions.life_cycle import UPHELD, Disclosure
from sentinel.decisions.log import Log
from sentinel.decisions.rows import StoredDecision
from sentinel.schemas.caller import SERVER_KEYS

_CLOSING = """
    SELECT id, audience, question_key, incident_id, memory_id,
           CASE WHEN ruling_id = $2 AND last_verdict IS NOT NULL THEN disclosure END
    FROM decisions
    WHERE namespace = $1 AND id <> $2 AND (
        id = ANY($3) OR ruling_id = ANY($3) OR (ruling_id = $2 AND last_verdict IS NOT NULL)
        OR (ruling_id = $4 AND audience = $5 AND scopes @> $6 AND review_status <> 'pending'))
    ORDER BY id
"""


@dataclass(frozen=True)
class Repeat:
    id: str
    memory_id: str | None
    disclosure: Disclosure


def has_a_ruling_to_change(decision: StoredDecision) -> bool:
    """Say whether a repeat shows the words of its ruling, and not a rejection or nothing."""
    ruled = decision.ruled
    return bool(ruled and ruled.state.last_verdict in UPHELD and not ruled.state.erased_at)


def ruling_to_change(decision: StoredDecision) -> StoredDecision | None:
    """Return the lead whose ruling a verdict on this repeat changes or leaves. A trial has none."""
    return decision.lead if has_a_ruling_to_change(decision) and not decision.answer.trial else None


def is_same_question(
    decision: StoredDecision, question_key: str | None, incident_id: str | None
) -> bool:
    own = (decision.question_key, decision.answer.incident_id)
    return question_key is not None and (question_key, incident_id) == own


def disclosure_to(
    ruled: StoredDecision, audience: str, question_key: str | None, incident_id: str | None
) -> Disclosure:
    """Return how much of the ruling on `ruled` is told to the asker of a repeat."""
    if ruled.audience in (SERVER_KEYS, audience):
        return "whole"
    return "verdict" if is_same_question(ruled, question_key, incident_id) else "shared"


async def repeats_closing_with(
    log: Log, decision: StoredDecision, named_ids: list[str]
) -> list[Repeat]:
    """Return all that a verdict closes: those named, their repeats, and those it closed before.

    A repeat that leaves a ruling for one of its own takes along that ruling's other repeats which
    have no more readers, or its asker would be left with two answers.
    """
    left = ruling_to_change(decision)
    rows = await log.rows(
        *(_CLOSING, decision.id, [one for one in named_ids if one != decision.id]),
        *(left.id if left else None, decision.audience, decision.scopes),
    )
    return [
        Repeat(repeat_id, memory_id, told or disclosure_to(decision, audience, key, incident_id))
        for repeat_id, audience, key, incident_id, memory_id, told in rows
    ]
