"""One decision's evidence: what was known, what was answered, and who decided."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, structs

from sentinel.db.scopes import in_scope
from sentinel.decisions.attempts import LoggedAttempt
from sentinel.decisions.log import Log, feedback_on, open_log, read_decision, reviews_of
from sentinel.evidence.checkpoints import Head, read_head
from sentinel.evidence.events import LedgerEvent, events_of_decision
from sentinel.ledger.journal import Journal
from sentinel.memory.rows import memory_columns, memory_from
from sentinel.schemas import codec
from sentinel.schemas.attempt import Attempt
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Decision
from sentinel.schemas.memory import Memory
from sentinel.schemas.review import GivenFeedback, Review

_SEEN = f"""
    SELECT found.*, part FROM decision_memories AS seen, LATERAL (
        SELECT {{columns}} FROM memories
        WHERE namespace = $1 AND id = seen.memory_id AND version = seen.version
          AND {in_scope("$3")}
    ) AS found
    WHERE namespace = $1 AND seen.decision_id = $2 AND part <> 'ground' ORDER BY part, id
"""
_SEALED = f"""
    SELECT 'answer' AS record, 0 AS number, answer AS text, salt FROM decisions
    WHERE namespace = $1 AND id = $2
    UNION ALL
    SELECT 'review', revision, review, salt FROM reviews WHERE namespace = $1 AND decision_id = $2
    UNION ALL
    SELECT 'feedback', number, feedback, salt FROM feedback
    WHERE namespace = $1 AND decision_id = $2
    UNION ALL
    SELECT 'attempt', number, attempt, salt FROM model_attempts
    WHERE namespace = $1 AND decision_id = $2 AND {in_scope("$3")}
    ORDER BY record, number
"""


class SeenMemory(Memory, kw_only=True):
    """The version that a decision saw. `part` is `cited`, `shown`, `missed` or `quoted`."""

    part: str


class SealedText(Struct, kw_only=True):
    """A record as stored. The SHA-256 of `salt` and then `text` is the `digest` of its event."""

    record: Literal["answer", "review", "feedback", "attempt"]
    number: int
    text: str
    salt: str


class Evidence(Struct, kw_only=True):
    """`head` is the chain's at export, and null for a caller that doesn't hold every scope."""

    namespace: str
    exported_at: datetime
    exported_by: str
    decision: Decision
    reviews: list[Review]
    feedback: list[GivenFeedback]
    attempts: list[LoggedAttempt]
    memories: list[SeenMemory]
    events: list[LedgerEvent]
    sealed: list[SealedText]
    head: Head | None


async def decision_evidence(journal: Journal, caller: Caller, decision_id: str) -> Evidence:
    caller.require("reviewer", "auditor")
    async with open_log(journal, caller.namespace) as log:
        return await read_evidence(log, caller, decision_id)


async def read_evidence(
    log: Log, caller: Caller, decision_id: str, *, with_sources: bool = True
) -> Evidence:
    """Gather a decision's evidence. Without `with_sources`, its memories come with no text."""
    decision = await read_decision(log, caller, decision_id)
    columns = memory_columns("$4", "text" if with_sources else "''")
    seen = await log.rows(_SEEN.format(columns=columns), decision_id, caller.scope_limit, log.now)
    sealed = [SealedText(**row) for row in await log.rows(_SEALED, decision_id, caller.scope_limit)]
    return Evidence(
        namespace=caller.namespace,
        exported_at=log.now,
        exported_by=caller.name,
        decision=decision,
        reviews=await reviews_of(log, decision_id),
        feedback=await feedback_on(log, decision_id),
        attempts=[_attempt(decision_id, one) for one in sealed if one.record == "attempt"],
        memories=[memory_from(row, SeenMemory, part=row["part"]) for row in seen],
        events=await events_of_decision(log, caller, decision_id),
        sealed=sealed,
        head=await read_head(log) if caller.scope_limit is None else None,
    )


def _attempt(decision_id: str, sealed: SealedText) -> LoggedAttempt:
    attempt = structs.asdict(codec.decode(sealed.text, Attempt))
    return LoggedAttempt(**attempt, decision_id=decision_id, number=sealed.number)
