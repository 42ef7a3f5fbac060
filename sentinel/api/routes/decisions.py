from litestar.response import ServerSentEvent

from sentinel.api.call import Call
from sentinel.api.endpoints import endpoint
from sentinel.api.streaming import EVENT_STREAM, EVENTS, stream_decision, wants_stream
from sentinel.decisions.attempts import AttemptQuery, LoggedAttempt, attempts_page
from sentinel.decisions.context import OnHistory
from sentinel.decisions.log import DecisionQuery
from sentinel.reviews import feedback
from sentinel.schemas.decision import Decision, Question
from sentinel.schemas.fields import Page
from sentinel.schemas.review import Feedback, ReviewRequest

MODEL_ERRORS = {
    502: "The model can't be reached, or gave no valid answer.",
    504: "The model didn't answer in time.",
}


@endpoint(
    "POST",
    "/decisions",
    status=201,
    returns=Decision,
    idempotent=True,
    errors=MODEL_ERRORS,
    other_media={EVENT_STREAM: EVENTS},
    example={"question": "Should we renew Acme's contract?", "facts": {"region": "eu-west-1"}},
)
async def ask(call: Call, body: Question) -> Decision | ServerSentEvent:
    """Answer a question from the namespace's history, with checked citations.

    Takes the role `asker`. With `Accept: text/event-stream` the answer is 200 and streamed.
    """

    async def decide(on_history: OnHistory | None = None) -> Decision:
        return await call.once(
            lambda receipt: call.services.decider.decide(
                call.caller, body, receipt=receipt, on_history=on_history
            ),
            lambda result: call.services.decisions.get(call.caller, result),
        )

    return await (stream_decision(call, decide) if wants_stream(call) else decide())


@endpoint("GET", "/decisions")
async def list_decisions(call: Call, query: DecisionQuery) -> Page[Decision]:
    """List decisions, newest first.

    An asker sees its own. A reviewer or auditor sees all that are within its scopes.
    """
    return await call.services.decisions.page(call.caller, query)


@endpoint("GET", "/decisions/{decision_id}")
async def get_decision(call: Call, decision_id: str) -> Decision:
    """Read a decision, with where it now stands in review."""
    return await call.services.decisions.get(call.caller, decision_id)


@endpoint(
    "POST",
    "/decisions/{decision_id}/review",
    idempotent=True,
    errors={409: "A verdict or a cited clause has changed, and `revision` is missing or stale."},
    example={"verdict": "approve", "rationale": "Acme now pins our data to the EU."},
)
async def review_decision(call: Call, decision_id: str, body: ReviewRequest) -> Decision:
    """Approve, reject or correct a decision.

    Takes the role `reviewer`. Nobody may review their own question.
    """
    return await call.once(
        lambda receipt: call.services.verdicts.review(call.caller, decision_id, body, receipt),
        lambda result: call.services.decisions.get(call.caller, result),
    )


@endpoint(
    "POST",
    "/decisions/{decision_id}/feedback",
    idempotent=True,
    errors={409: "The decision was erased, or has had all the feedback that it takes."},
    example={"useful": False, "note": "It missed the March audit."},
)
async def give_feedback(call: Call, decision_id: str, body: Feedback) -> Decision:
    """Say whether a decision was useful.

    "Not useful" sends it to review, or reopens its approval. Takes the role `asker`.
    """
    journal = call.services.journal
    return await call.once(
        lambda receipt: feedback.give_feedback(journal, call.caller, decision_id, body, receipt),
        lambda result: call.services.decisions.get(call.caller, result),
    )


@endpoint("GET", "/attempts")
async def list_attempts(call: Call, query: AttemptQuery) -> Page[LoggedAttempt]:
    """List calls to the model, failures too, with what it was shown and what it said.

    Takes the role `reviewer` or `auditor`.
    """
    return await attempts_page(call.services.journal, call.caller, query)


ENDPOINTS = [ask, list_decisions, get_decision, review_decision, give_feedback, list_attempts]
