"""A decision's memory. Each question has one, and each decision on it adds a version."""

from datetime import datetime

from sentinel.db.database import Row
from sentinel.ledger.journal import Change
from sentinel.memory.store import append_versions, current_by_retention_key, current_versions
from sentinel.memory.versions import NewVersion, Written, next_version
from sentinel.retention.identity import query_hash, retention_key
from sentinel.retention.sentence import retained_text, standing_risk
from sentinel.schemas.clock import timed_id
from sentinel.schemas.decision import Answer
from sentinel.schemas.review import Review


class Retainer:
    """Open one with `retainer_for`, under the change's lock."""

    def __init__(
        self,
        change: Change,
        answer: Answer,
        scopes: list[str],
        *,
        key: str | None,
        memory_id: str,
        current: Row | None,
    ) -> None:
        self._change = change
        self._answer = answer
        self._scopes = scopes
        self._key = key
        self.memory_id = memory_id
        self._current = current

    @property
    def is_taken_by_a_review(self) -> bool:
        current = self._current
        return bool(
            current and current["review_status"] != "pending" and not current["retracted_at"]
        )

    async def retain(
        self, review: Review, grounds_end_at: datetime | None, encoder: str, encoded: bytes
    ) -> None:
        answer, change = self._answer, self._change
        written = Written(
            id=self.memory_id,
            version=next_version(self._current),
            recorded_at=change.now,
            text=retained_text(answer, review),
            category="decision",
            occurred_at=answer.asked_at,
            risk_level=standing_risk(answer, review),
            tags=sorted(set(answer.options.tags or ())),
            written_scopes=self._scopes,
            incident_id=answer.incident_id,
            written_expires_at=change.rules.expiry("decision", change.now),
            decision_id=answer.id,
            query_hash=query_hash(answer.question),
            review_status=review.status,
        )
        version = NewVersion(
            written=written,
            encoded=encoded,
            previous=self._current,
            retention_key=self._key,
            grounds_end_at=grounds_end_at,
        )
        await append_versions(change, [version], encoder)


async def retainer_for(
    change: Change, answer: Answer, scopes: list[str], memory_id: str | None = None
) -> Retainer:
    """`memory_id` is the memory that this decision already has, if any."""
    key = retention_key(answer.question, answer.facts, scopes, answer.kind)
    own = (await current_versions(change, [memory_id])).get(memory_id) if memory_id else None
    # Scopes added since may have hidden its memory, or the decision, from some who saw it.
    if own and set(own["scopes"]) <= set(scopes):
        kept_key = key if own["retention_key"] == key else None
        return Retainer(change, answer, scopes, key=kept_key, memory_id=own["id"], current=own)
    current = await current_by_retention_key(change, key)
    new_id = f"decision-{timed_id(change.now) if own else answer.id}"
    memory_id = current["id"] if current else new_id
    return Retainer(change, answer, scopes, key=key, memory_id=memory_id, current=current)
