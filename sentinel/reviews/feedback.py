"""An asker's opinion of a decision. It brings a reviewer in; it never makes precedent."""

from sentinel.db.database import Transaction
from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.decisions.store import read_decision
from sentinel.errors import ConflictError
from sentinel.ledger.chain import seal
from sentinel.ledger.journal import Change, Journal
from sentinel.memory.store import set_grounds_end
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Decision
from sentinel.schemas.review import Feedback, GivenFeedback

__all__ = ["GivenFeedback", "feedback_on", "give_feedback"]

MOST_FEEDBACK = 100
_DISAGREES = "Feedback disagrees with its verdict."


async def give_feedback(
    journal: Journal,
    caller: Caller,
    decision_id: str,
    feedback: Feedback,
    receipt: IdempotencyReceipt = UNKEYED,
) -> Decision:
    caller.require("asker", or_end_user=True)
    async with journal.change(caller.namespace, caller.name) as change:
        decision = await read_decision(change, caller, decision_id)
        number = len(await feedback_on(change, decision_id)) + 1
        if decision.erased:
            raise ConflictError("This decision was erased, so it takes no feedback.")
        if number > MOST_FEEDBACK:
            raise ConflictError(f"A decision takes feedback at most {MOST_FEEDBACK} times.")
        given = GivenFeedback(
            by=caller.name, at=change.now, useful=feedback.useful, note=feedback.note
        )
        text = codec.encode(given).decode()
        sealed = seal(text)
        sql = "INSERT INTO feedback VALUES ($1, $2, $3, $4, $5)"
        await change.run(sql, decision_id, number, text, sealed.salt)
        change.record(
            "decision.feedback", decision_id, sealed.digest, number=number, useful=feedback.useful
        )
        await _send_to_review(change, decision, feedback)
        await receipt.record(change, decision_id)
        return await read_decision(change, caller, decision_id)


async def feedback_on(transaction: Transaction, decision_id: str) -> list[GivenFeedback]:
    sql = "SELECT feedback FROM feedback WHERE namespace = $1 AND decision_id = $2 ORDER BY number"
    return [
        codec.decode(text, GivenFeedback) for text in await transaction.column(sql, decision_id)
    ]


async def _send_to_review(change: Change, decision: Decision, feedback: Feedback) -> None:
    """Feedback that agrees with a verdict leaves it standing."""
    status = decision.review.status
    update = "UPDATE decisions SET awaiting_since = $3, {} WHERE namespace = $1 AND id = $2"
    if status == "not_required":
        await change.run(update.format("review_status = 'pending'"), decision.id, change.now)
        change.record("decision.flagged", decision.id, risk_level=decision.risk_level)
    elif status in (("rejected",) if feedback.useful else ("approved", "corrected")):
        reopen = "review_status = 'reopened', grounds_end_at = $3, reopened_because = $4"
        await change.run(update.format(reopen), decision.id, change.now, _DISAGREES)
        await set_grounds_end(change, {decision.id: change.now})
        change.record("decision.reopened", decision.id, because=_DISAGREES)
