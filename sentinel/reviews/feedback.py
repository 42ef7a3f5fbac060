"""An asker's opinion of a decision. A complaint brings a reviewer in; none makes precedent."""

from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.decisions.life_cycle import Flagged, Reopened, after_feedback
from sentinel.decisions.log import change_log, feedback_on, read_decision, read_stored
from sentinel.decisions.reopening import reopen
from sentinel.decisions.store.decisions import flag_for_review, record_feedback
from sentinel.errors import ConflictError
from sentinel.ledger.journal import Journal
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Decision
from sentinel.schemas.review import Feedback, GivenFeedback

MOST_FEEDBACK = 100


async def give_feedback(
    journal: Journal,
    caller: Caller,
    decision_id: str,
    feedback: Feedback,
    receipt: IdempotencyReceipt = UNKEYED,
) -> Decision:
    caller.require("asker", or_end_user=True)
    async with change_log(journal, caller) as (change, log):
        decision = await read_stored(log, caller, decision_id)
        number = len(await feedback_on(log, decision_id)) + 1
        if decision.state.erased_at:
            raise ConflictError("This decision was erased, so it takes no feedback.")
        if number > MOST_FEEDBACK:
            raise ConflictError(f"A decision takes feedback at most {MOST_FEEDBACK} times.")
        given = GivenFeedback(
            by=caller.name, at=log.now, useful=feedback.useful, note=feedback.note
        )
        await record_feedback(change, decision_id, number, given)
        match after_feedback(decision.state, useful=feedback.useful, trial=decision.answer.trial):
            case Flagged():
                await flag_for_review(change, decision_id)
            case Reopened() as event:
                await reopen(change, {decision_id: event})
        await receipt.record(change, decision_id)
        return await read_decision(log, caller, decision_id)
