"""Approve, reject or correct a decision, with what follows for its repeats and its memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from msgspec import structs

from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.decisions.commit import seen_by
from sentinel.decisions.decision_memory import memory_text, retain, slot_for
from sentinel.decisions.grounds import (
    TrackedGround,
    first_end,
    grounds_of_answer,
    read_grounds,
    with_fresh_ends,
)
from sentinel.decisions.life_cycle import Reviewed
from sentinel.decisions.log import Log, change_log, open_log, read_all_stored
from sentinel.decisions.rows import StoredDecision
from sentinel.decisions.standing import is_exception, standing_of
from sentinel.decisions.store.decisions import record_verdict
from sentinel.decisions.store.grounds import clear_grounds, insert_memories
from sentinel.errors import ConflictError
from sentinel.ledger.journal import Change, Journal
from sentinel.memory.store import retract_decision_versions, set_grounds_end
from sentinel.recall.embedding_pool import EmbeddingPool
from sentinel.retention.rule import can_be_precedent
from sentinel.reviews import verdict_rules as rules
from sentinel.reviews.repeats import Repeat, has_a_ruling_to_change, repeats_closing_with
from sentinel.reviews.ruling_clauses import RulingBasis, basis_of, basis_of_citations
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Decision, RetentionReason
from sentinel.schemas.recall import TextToEncode
from sentinel.schemas.review import Review, ReviewRequest

MOST_AT_ONCE = 200
_MOST_PASSES = 3


@dataclass(frozen=True, kw_only=True)
class _Plan:
    """A verdict worked out on a snapshot. `named` are the decisions as it found them."""

    named: list[StoredDecision]
    decision: StoredDecision
    review: Review
    basis: RulingBasis

    @property
    def is_retained(self) -> bool:
        is_kept = can_be_precedent(self.decision.answer) and not self.decision.state.erased_at
        return is_kept and self.review.status != "rejected"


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
        """Give one verdict on the first decision, and close the others with it, all or nothing.

        Only the ids given are closed, so a repeat that the reviewer hasn't seen stays open.
        """
        caller.require("reviewer")
        ids = list(dict.fromkeys(decision_ids))
        # Splitting and embedding are slow, so they happen outside the lock. Others may get in.
        for _ in range(_MOST_PASSES):
            async with open_log(self._journal, caller.namespace) as log:
                plan = await _plan(log, caller, ids, request)
            encoding = await self._encode(caller, plan) if plan.is_retained else None
            async with change_log(self._journal, caller) as (change, log):
                named = await read_all_stored(log, caller, ids)
                grounds = await with_fresh_ends(log, plan.basis.grounds.values(), log.now)
                if named == plan.named and all(one.stands(log.now) for one in grounds):
                    repeats = await repeats_closing_with(log, plan.decision, ids)
                    rules.check_share(plan.review, repeats)
                    await _apply(change, plan, grounds, repeats, encoding)
                    await receipt.record(change, " ".join(ids))
                    return [
                        one.as_read_by(caller) for one in await read_all_stored(log, caller, ids)
                    ]
        raise ConflictError("This decision kept changing, so nothing was recorded. Read it again.")

    async def _encode(self, caller: Caller, plan: _Plan) -> tuple[str, bytes]:
        decision = plan.decision
        memory_id = decision.memory_id or f"decision-{decision.id}"
        text = TextToEncode(memory_id, memory_text(decision.answer, plan.review), None)
        return self._encoding.name, (await self._encoding.encode(caller, [text]))[0]


async def _plan(log: Log, caller: Caller, ids: list[str], request: ReviewRequest) -> _Plan:
    read, *repeats = named = await read_all_stored(log, caller, ids)
    decision = rules.decision_to_rule_on(read)
    rules.check_reviewer(caller, decision, *named)
    rules.check_repeats(read, repeats)
    basis = await current_basis(log, read)
    rules.check_revision(read, request.revision, basis.changes)

    before = rules.review_on_screen(read, decision)
    review = rules.review_of(decision.answer, before, request, caller, log.now)
    if request.correction and request.correction.citations is not None:
        basis = await basis_of_citations(log, caller, decision, request.correction.citations)
    elif review.status == "rejected" and before.correction:
        # A later approval would be of the first answer, and so rest on what that cited.
        basis = await _first_basis(log, decision)
    review.revision = 1 + max(one.revision for one in named)
    review.clauses = [] if review.status == "rejected" else list(basis.clauses.values())
    return _Plan(named=named, decision=decision, review=review, basis=basis)


async def current_basis(log: Log, decision: StoredDecision) -> RulingBasis:
    """Return what an approval of this decision would rest on, and what has changed under it."""
    has_own_words = not (has_a_ruling_to_change(decision) or decision.answer.answered_by)
    source = decision if has_own_words else decision.lead
    grounds = (await read_grounds(log, [source.id], log.now))[source.id]
    return await basis_of(log, grounds, about_the_past=source.answer.options.is_about_the_past)


async def _first_basis(log: Log, decision: StoredDecision) -> RulingBasis:
    answer = decision.answer
    grounds = await grounds_of_answer(log, answer, log.now)
    return await basis_of(log, grounds, about_the_past=answer.options.is_about_the_past)


async def _apply(
    change: Change,
    plan: _Plan,
    grounds: list[TrackedGround],
    repeats: list[Repeat],
    encoding: tuple[str, bytes] | None,
) -> None:
    decision, review, answer = plan.decision, plan.review, plan.decision.answer
    is_upheld = review.status != "rejected"
    ends_at = review.valid_until
    if is_upheld and (plan.basis.is_partial or not grounds):
        ends_at = first_end((), ends_at, change.rules.expiry("policy", change.now))
    grounds_end_at = first_end(grounds, ends_at)

    # A repeat's own first answer never becomes precedent, and nor does what was overruled.
    withdrawn = [one.id for one in repeats if one.memory_id] + ([] if is_upheld else [decision.id])
    if withdrawn:
        await retract_decision_versions(change, withdrawn)
    memory_id = decision.memory_id
    if encoding:
        await set_grounds_end(change, {decision.id: change.now})
        slot = await slot_for(change, decision)
        await retain(change, slot, decision, review, grounds_end_at, encoding)
        memory_id = slot.memory_id

    events = _events(plan, grounds, repeats, ends_at, memory_id)
    quoted = plan.basis.quoted | {(one.ground.memory_id, one.ground.version) for one in grounds}
    quoted -= {(one, version) for one, version, _ in seen_by(answer)}
    await clear_grounds(change, decision.id, [repeat.id for repeat in repeats])
    await insert_memories(
        change, decision.id, [(*one, "quoted") for one in quoted], grounds, is_ruling=is_upheld
    )
    await record_verdict(
        *(change, decision.id, review, events),
        grounds_end_at=grounds_end_at,
        memory_id=memory_id,
        overruled=rules.overruled_by(answer, review),
        is_exception=is_exception(standing_of(answer, review), review),
    )


def _events(
    plan: _Plan,
    grounds: list[TrackedGround],
    repeats: list[Repeat],
    ends_at: datetime | None,
    memory_id: str | None,
) -> dict[str, Reviewed]:
    """Return the verdict's event for the decision ruled on, and for each repeat that it closes."""
    decision, review = plan.decision, plan.review
    standing = standing_of(decision.answer, review, erased=bool(decision.state.erased_at))
    unretained: RetentionReason = "rejected" if review.status == "rejected" else "low_signal"
    own = Reviewed(
        revision=review.revision,
        status=rules.status_of(review),
        retention="reviewed" if plan.is_retained else unretained,
        outcome=standing.outcome,
        risk_level=standing.risk_level,
        valid_until=review.valid_until,
        ends_at=ends_at,
        shared=review.share is not None,
        grounds=[one.ground for one in grounds],
    )
    return {decision.id: own} | {
        repeat.id: structs.replace(
            own,
            retention=own.retention if repeat.memory_id == memory_id else unretained,
            ruling=decision.id,
            disclosure=repeat.disclosure,
            shared=False,
            grounds=None,
        )
        for repeat in repeats
    }
