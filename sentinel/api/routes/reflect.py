from litestar.response import ServerSentEvent

from sentinel.api.call import Call
from sentinel.api.endpoints import endpoint
from sentinel.api.routes.decisions import MODEL_ERRORS
from sentinel.api.streaming import EVENT_STREAM, EVENTS, stream_decision, wants_stream
from sentinel.decisions.context import OnHistory
from sentinel.decisions.reflection import Reflection, ReflectionQuestion, reflection_of


@endpoint(
    "POST",
    "/reflect",
    status=201,
    returns=Reflection,
    idempotent=True,
    errors=MODEL_ERRORS,
    other_media={EVENT_STREAM: EVENTS},
    example={"question": "Why did we accept the risk of Acme's data transfers?"},
)
async def reflect(call: Call, body: ReflectionQuestion) -> Reflection | ServerSentEvent:
    """Answer a question about the history, with checked citations and a dated timeline.

    It is logged like a decision, but remembered only if a reviewer approves or corrects it. A plain
    lookup calls no model. Takes the role `asker`. With `Accept: text/event-stream` the answer is
    200 and streamed.
    """

    async def answer(on_history: OnHistory | None = None) -> Reflection:
        decision = await call.once(
            lambda receipt: call.services.decider.decide(
                call.caller, body, kind="reflection", receipt=receipt, on_history=on_history
            ),
            lambda result: call.services.decisions.get(call.caller, result),
        )
        return reflection_of(decision)

    return await (stream_decision(call, answer) if wants_stream(call) else answer())


ENDPOINTS = [reflect]
