"""Gives up on a client that stops reading, whose answer would otherwise stay in memory for ever."""

import asyncio

import structlog
from litestar.types import ASGIApp, Message, Receive, Scope, Send

LONGEST_WAIT_SECONDS = 60
_PART_BYTES = 256 * 2**10

_log = structlog.get_logger()


def dropping_slow_readers(app: ASGIApp) -> ASGIApp:
    async def bounded(scope: Scope, receive: Receive, send: Send) -> None:
        deadline, loop = asyncio.timeout(None), asyncio.get_running_loop()

        async def send_in_parts(message: Message) -> None:
            if message["type"] != "http.response.body":
                return await send(message)
            # The server takes a part whole, and waits for the client only before the next.
            body, goes_on = message["body"], message.get("more_body", False)
            for start in range(0, len(body) or 1, _PART_BYTES):
                end = start + _PART_BYTES
                more = goes_on or end < len(body)
                deadline.reschedule(loop.time() + LONGEST_WAIT_SECONDS)
                await send({"type": message["type"], "body": body[start:end], "more_body": more})
            return deadline.reschedule(None)

        try:
            async with deadline:
                await app(scope, receive, send_in_parts)
        except TimeoutError:
            if not deadline.expired():
                raise
            _log.warning("client_stopped_reading")

    return bounded
