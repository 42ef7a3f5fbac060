"""Approve, reject or correct a decision, with what follows for its memory."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import structs

from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.decisions.decision_memory import retainer_for
from sentinel.decisions.store import read_decision
from sentinel.decisions.validity import END_OF_GROUNDS, reopen_due
from sentinel.errors import ConflictError, ForbiddenError, InvalidInputError
from sentinel.ledger.chain import seal
from sentinel.ledger.journal import Change, Journal
from sentinel.memory.store import retract_decision_versions, set_grounds_end
from sentinel.recall.embedding_pool import EmbeddingPool
from sentinel.retention.rule import can_be_precedent
from sentinel.retention.sentence import retained_text
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Decision, RetentionReason
from sentinel.schemas.fields import AWAITING_REVIEW, ReviewStatus
from sentinel.schemas.review import Correction, Review, ReviewRequest
from sentinel.text.normalise import normalise

MOST_AT_ONCE = 200

_MATTERS = """
    SELECT count(DISTINCT queue_matter) FROM decisions WHERE namespace = $1 AND id = ANY($2)
"""
# The reviewer has seen the cited memories as they are now, so the verdict rests on those that
# still stand. It can't rest on the memory that it is about to replace.
_REBASE = """
    UPDATE decision_memories SET ground_version = (
        SELECT version FROM memories
        WHERE namespace = $1 AND id = memory_id AND replaced_at IS NULL AND id <> $3
          AND (stands_until IS NULL OR stands_until > $4))
    WHERE namespace = $1 AND decision_id = $2 AND part = 'cited'
"""


class Verdicts:
    def __init__(self, journal: Journal, encoding: EmbeddingPool) -> None:
        self._journal = journal
        self._encoding = encoding

    async def review(
        self,
        caller: Caller,
        decision_id: str,
        request: ReviewRequest,
        receipt: IdempotencyReceipt = UNKEYED,
    ) -> Decision:
        return (await self.review_together(caller, [decision_id], request, receipt))[0]

    async def review_together(
        self,
        caller: Caller,
        decision_ids: Sequence[str],
        request: ReviewRequest,
        receipt: IdempotencyReceipt = UNKEYED,
    ) -> list[Decision]:
        """One verdict for a decision and the open repeats that follow it, all or nothing.

        Only the ids given are closed, so a repeat that the reviewer hasn't seen stays open.
        """
        caller.require("reviewer")
        await reopen_due(self._journal, caller.namespace)
        ids = list(dict.fromkeys(decision_ids))
        async with self._journal.database.transaction(caller.namespace) as transaction:
            decisions = [await read_decision(transaction, caller, one) for one in ids]
            if len(ids) > 1 and await transaction.value(_MATTERS, ids) > 1:
                raise InvalidInputError("repeats: Must all be on the same matter as this decision")
        _refuse_wider_readership(*decisions)
        now = self._journal.clock()
        reviews = {ids[0]: review_of(decisions[0], caller, request, now)}
        reviews |= {one.id: _review_of_repeat(one, caller, request, now) for one in decisions[1:]}
        encoded = {one.id: await self._encoded(one, reviews[one.id]) for one in decisions}
        async with self._journal.change(caller.namespace, caller.name) as change:
            for decision in _in_order_of_closing(decisions):
                fresh = await read_decision(change, caller, decision.id)
                was = (decision.review.revision, decision.erased)
                if (fresh.review.revision, fresh.erased) != was:
                    raise ConflictError("revision: The decision changed just now. Read it again.")
                await self.apply(change, fresh, reviews[fresh.id], encoded[fresh.id])
            await receipt.record(change, " ".join(ids))
            return [await read_decision(change, caller, one) for one in ids]

    async def apply(
        self, change: Change, decision: Decision, review: Review, encoded: bytes | None
    ) -> None:
        """`encoded` is the text to retain, or None where this verdict retains nothing."""
        await _log(change, decision.id, review)
        memory_id = await change.value(
            "SELECT memory_id FROM decisions WHERE namespace = $1 AND id = $2", decision.id
        )
        reason: RetentionReason = "rejected" if review.status == "rejected" else "low_signal"
        retainer = None
        if encoded:
            retainer = await retainer_for(change, decision, decision.scopes, memory_id)
            memory_id, reason = retainer.memory_id, "reviewed"
        await change.run(_REBASE, decision.id, memory_id or "", change.now)
        await change.run(
            """UPDATE decisions
               SET review_status = $3, review_revision = $4, valid_until = $5, memory_id = $6,
                   retention_reason = $7, awaiting_since = NULL, reopened_because = NULL,
                   assignee = NULL, corrected_risk = $8
               WHERE namespace = $1 AND id = $2""",
            *(decision.id, review.status, review.revision, review.valid_until, memory_id, reason),
            review.correction.risk_level if review.correction else None,
        )
        grounds_end_at = await change.value(
            f"""UPDATE decisions SET grounds_end_at = {END_OF_GROUNDS}
                WHERE namespace = $1 AND id = $2 RETURNING grounds_end_at""",
            decision.id,
        )
        if review.status == "rejected" and memory_id:
            await retract_decision_versions(change, [decision.id])
        if review.status == "corrected":
            await set_grounds_end(change, {decision.id: change.now})
        if retainer and encoded:
            await retainer.retain(review, grounds_end_at, self._encoding.name, encoded)

    async def _encoded(self, decision: Decision, review: Review) -> bytes | None:
        if review.status == "rejected" or decision.erased or not can_be_precedent(decision):
            return None
        memory_id = decision.retention.memory_id or f"decision-{decision.id}"
        return (await self._encoding.memories([(memory_id, retained_text(decision, review))]))[0]


def is_own_question(decision: Decision, person: Caller) -> bool:
    return normalise(decision.asked_by) == normalise(person.name)


def review_of(decision: Decision, caller: Caller, request: ReviewRequest, now: datetime) -> Review:
    """The review that this request makes, or the reason why it can't."""
    before = decision.review
    if is_own_question(decision, caller):
        raise ForbiddenError("Nobody may review their own question.")
    if request.valid_until and request.valid_until <= now:
        raise InvalidInputError("valid_until: Must be in the future")
    is_open = before.revision == 0 or before.status == "reopened"
    if request.revision != before.revision and not (request.revision is None and is_open):
        raise ConflictError(
            f"revision: This decision is {before.status}, at revision {before.revision}. "
            "Send that revision to change its verdict."
        )
    correction = _standing_correction(before, request)
    upheld: ReviewStatus = "corrected" if correction else "approved"
    return Review(
        status="rejected" if request.verdict == "reject" else upheld,
        revision=before.revision + 1,
        verdict=request.verdict,
        by=caller.name,
        at=now,
        rationale=request.rationale,
        correction=correction,
        valid_until=request.valid_until,
    )


def _refuse_wider_readership(read: Decision, *repeats: Decision) -> None:
    """The rationale is copied to each repeat, and may tell of anything on the decision read."""
    for repeat in repeats:
        if not set(read.scopes) <= set(repeat.scopes):
            raise InvalidInputError(
                f"repeats: {repeat.id} lacks a scope that this decision has, so more people would "
                "read the rationale. Review it by itself."
            )


def _review_of_repeat(
    repeat: Decision, caller: Caller, request: ReviewRequest, now: datetime
) -> Review:
    if repeat.review.status not in AWAITING_REVIEW:
        raise ConflictError(f"repeats: {repeat.id} no longer awaits review. Leave it out.")
    return review_of(repeat, caller, structs.replace(request, revision=None), now)


def _in_order_of_closing(decisions: list[Decision]) -> list[Decision]:
    """Repeats with the same scopes share a memory, which ends with the last one closed: so that is
    the one that the reviewer read. Older memories go first, since newer decisions may cite them."""

    def place(decision: Decision) -> tuple[str, bool, str]:
        oldest = min(one.id for one in decisions if one.scopes == decision.scopes)
        return oldest, decision is decisions[0], decision.id

    return sorted(decisions, key=place)


def _standing_correction(before: Review, request: ReviewRequest) -> Correction | None:
    """Approving a reopened correction upholds it: it must not bring back what was overruled."""
    if request.correction:
        changes = {k: v for k, v in structs.asdict(request.correction).items() if v is not None}
        return structs.replace(before.correction or Correction(), **changes)
    upheld = request.verdict == "approve" and before.status == "reopened"
    return before.correction if upheld else None


async def _log(change: Change, decision_id: str, review: Review) -> None:
    text = codec.encode(review).decode()
    sealed = seal(text)
    await change.run(
        "INSERT INTO reviews VALUES ($1, $2, $3, $4, $5)",
        *(decision_id, review.revision, text, sealed.salt),
    )
    change.record(
        "decision.reviewed",
        decision_id,
        sealed.digest,
        revision=review.revision,
        status=review.status,
        valid_until=review.valid_until,
    )
