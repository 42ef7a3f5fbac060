"""A decision's memory. Each question has one, and each decision on it adds a version."""

from dataclasses import dataclass
from datetime import datetime

from sentinel.db.database import Row
from sentinel.decisions.rows import StoredDecision
from sentinel.decisions.standing import standing_of
from sentinel.decisions.withholding import may_repeat
from sentinel.ledger.journal import Change
from sentinel.memory.store import append_versions, current_by_retention_key, current_versions
from sentinel.memory.versions import NewVersion, Written, next_version
from sentinel.retention.identity import query_hash, retention_key
from sentinel.retention.memory_text import retained_text
from sentinel.schemas.caller import REVIEWERS_ONLY, SERVER_KEYS
from sentinel.schemas.clock import timed_id
from sentinel.schemas.decision import Answer
from sentinel.schemas.review import Review


@dataclass(frozen=True)
class MemorySlot:
    """The memory that a decision is retained in. `current` is its latest version, if it exists."""

    memory_id: str
    key: str | None
    current: Row | None

    @property
    def is_taken_by_a_review(self) -> bool:
        current = self.current
        return bool(
            current and current["review_status"] != "pending" and not current["retracted_at"]
        )


def memory_text(answer: Answer, review: Review) -> str:
    return retained_text(answer, standing_of(answer, review), review)


async def slot_for(change: Change, decision: StoredDecision) -> MemorySlot:
    """Find the decision's own memory, or else its question's, or else name a new one."""
    key = retention_key(decision.answer, decision.scopes, decision.audience)
    own_id = decision.memory_id
    own = (await current_versions(change, [own_id])).get(own_id) if own_id else None
    # Scopes added since may have hidden its memory, or the decision, from some who saw it.
    if own and set(own["scopes"]) <= set(decision.scopes):
        if own["retention_key"] == key:
            return MemorySlot(own["id"], key, own)
        if own["decision_id"] == decision.id:
            return MemorySlot(own["id"], None, own)
    if current := await current_by_retention_key(change, key):
        return MemorySlot(current["id"], key, current)
    return MemorySlot(f"decision-{timed_id(change.now) if own else decision.id}", key, None)


async def retain(
    change: Change,
    slot: MemorySlot,
    decision: StoredDecision,
    review: Review,
    grounds_end_at: datetime | None,
    encoding: tuple[str, bytes],
) -> None:
    """Append the decision, as `review` leaves it, to its memory. `encoding` names its encoder."""
    answer, (encoder, encoded) = decision.answer, encoding
    written = Written(
        id=slot.memory_id,
        version=next_version(slot.current),
        recorded_at=change.now,
        text=memory_text(answer, review),
        category="decision",
        occurred_at=review.at,
        risk_level=standing_of(answer, review).risk_level,
        tags=[],
        written_scopes=decision.scopes,
        written_expires_at=change.rules.expiry("decision", change.now),
        decision_id=answer.id,
        review_status=review.status,
    )
    # What is shared says nothing of how or when it was asked.
    if not review.share:
        written.occurred_at, written.incident_id = answer.asked_at, answer.incident_id
        written.tags = sorted(set(answer.options.tags or ()))
        written.query_hash = query_hash(answer.question)
    version = NewVersion(
        written=written,
        encoded=encoded,
        previous=slot.current,
        retention_key=slot.key,
        grounds_end_at=grounds_end_at,
        audience=_audience_of(decision, review),
    )
    await append_versions(change, [version], encoder)


def _audience_of(decision: StoredDecision, review: Review) -> str | None:
    """Return who may read a decision's memory. None is everyone in scope."""
    if review.share or (review.verdict and decision.audience == SERVER_KEYS):
        return None
    return REVIEWERS_ONLY if may_repeat(decision.answer, decision.withheld) else decision.audience
