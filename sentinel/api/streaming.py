"""A decision as server-sent events: its history at once, then the checked answer or an error."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

from litestar.response import ServerSentEvent, ServerSentEventMessage
from msgspec import Struct

from sentinel.api.call import Call
from sentinel.api.endpoints import PRIVATE
from sentinel.api.problems import Problem, for_the_caller, problem_of
from sentinel.decisions.context import OnHistory
from sentinel.schemas import codec
from sentinel.schemas.decision import Decision, HistoryEntry

EVENT_STREAM = "text/event-stream"
KEEP_ALIVE_SECONDS = 2.0
EVENTS = (
    'The event `history`, with `{"history": [...]}` as in a decision, then comments as '
    "keep-alives, then `decision` or `error`, a problem. `history` comes again if it changes."
)


class HistoryEvent(Struct):
    """The memories that the decision is about to be made from."""

    history: list[HistoryEntry]


EVENT_DATA = {"history": HistoryEvent, "decision": Decision, "error": Problem}

Step = list[HistoryEntry] | Decision | Exception


def wants_stream(call: Call) -> bool:
    return EVENT_STREAM in call.request.headers.get("accept", "").lower()


async def stream_decision(
    call: Call, decide: Callable[[OnHistory], Awaitable[Decision]]
) -> ServerSentEvent:
    steps: asyncio.Queue[Step] = asyncio.Queue()

    async def work() -> None:
        try:
            steps.put_nowait(await decide(steps.put_nowait))
        except Exception as error:
            # Logged here, since the client may have left.
            steps.put_nowait(for_the_caller(error))

    # Detached, so that a retry after a dropped connection finds the one decision.
    call.request.app.state.admission.detach(work())
    first = await _next_step(steps)
    if isinstance(first, Exception):
        raise first  # Nothing has been sent, so it can have its own HTTP status.
    return ServerSentEvent(_events(first, steps), status_code=200, headers=PRIVATE)


async def _next_step(steps: asyncio.Queue[Step]) -> Step | None:
    with suppress(TimeoutError):
        async with asyncio.timeout(KEEP_ALIVE_SECONDS):
            return await steps.get()
    return None


async def _events(
    step: Step | None, steps: asyncio.Queue[Step]
) -> AsyncIterator[ServerSentEventMessage]:
    has_sent_history = False
    while not isinstance(step, Decision | Exception):
        if step is None:
            yield ServerSentEventMessage(data=None, comment="keep-alive")
        else:
            yield _event("history", HistoryEvent(step))
            has_sent_history = True
        step = await _next_step(steps)
    if isinstance(step, Exception):
        yield _event("error", problem_of(step))
        return
    if not has_sent_history:
        yield _event("history", HistoryEvent(step.history))
    yield _event("decision", step)


def _event(name: str, data: object) -> ServerSentEventMessage:
    # Some readers split lines on these too.
    text = codec.encode(data).decode()
    for separator in "\x85\u2028\u2029":
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    return ServerSentEventMessage(event=name, data=text)
