"""Bounds on reading a request's body: its size, its pace, and its sender's share of memory."""

import asyncio

from litestar.enums import ScopeType
from litestar.types import ASGIApp, HTTPScope, Receive, ReceiveMessage, Scope, Send

from sentinel.api.slow_readers import dropping_slow_readers
from sentinel.errors import MalformedInputError, RequestTimeoutError, TooLargeError
from sentinel.schemas.fields import MAX_BODY_BYTES
from sentinel.shares import NOBODY, Share, current_party

# A handler's option, for a limit below MAX_BODY_BYTES.
MOST_BYTES = "most_body_bytes"
USUAL_BODY_BYTES = 2**20
BODIES_IN_FLIGHT_BYTES = 128 * 2**20
LONGEST_PAUSE_SECONDS = 10
SLOWEST_BYTES_PER_SECOND = 16 * 2**10
# The count of requests in flight bounds these, so large bodies never crowd out a question.
_ALWAYS_ADMITTED_BYTES = 32 * 2**10


def within_body_limits(app: ASGIApp) -> ASGIApp:
    """Bound the reading of each request's body, and the wait for its answer to be read."""
    memory = Share("large bodies", BODIES_IN_FLIGHT_BYTES)

    async def bounded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != ScopeType.HTTP:
            return await app(scope, receive, send)
        body = _Body(scope, receive, memory)
        try:
            return await app(scope, body.receive, send)
        finally:
            memory.give_back(body.sender, body.held_bytes)

    return dropping_slow_readers(bounded)


class _Body:
    """One request's body. It is first read once its sender is known and admitted."""

    def __init__(self, scope: HTTPScope, receive: Receive, memory: Share) -> None:
        self._scope, self._receive, self._memory = scope, receive, memory
        headers = dict(scope["headers"])
        self._announced_bytes = int(headers.get(b"content-length", 0))
        self._is_whole = not (self._announced_bytes or b"transfer-encoding" in headers)
        self._bytes = 0
        self._deadline: float | None = None
        self.sender = NOBODY
        self.held_bytes = 0

    async def receive(self) -> ReceiveMessage:
        if self._is_whole:  # A streamed answer goes on listening, for the client to leave.
            return await self._receive()
        now = asyncio.get_running_loop().time()
        if self._deadline is None:
            self.sender, self._deadline = current_party(), now + LONGEST_PAUSE_SECONDS
            self._check_size(self._announced_bytes)
        message = await self._next_part(min(self._deadline, now + LONGEST_PAUSE_SECONDS))
        if message["type"] != "http.request":
            raise MalformedInputError("The client left before its body was whole.")
        size = len(message.get("body", b""))
        self._bytes += size
        self._check_size(self._bytes)
        self._deadline += size / SLOWEST_BYTES_PER_SECOND
        self._is_whole = not message.get("more_body")
        if self._bytes > _ALWAYS_ADMITTED_BYTES:
            self._memory.take(self.sender, size)
            self.held_bytes += size
        return message

    async def _next_part(self, deadline: float) -> ReceiveMessage:
        try:
            async with asyncio.timeout_at(deadline):
                return await self._receive()
        except TimeoutError:
            raise RequestTimeoutError(
                f"The body paused for {LONGEST_PAUSE_SECONDS} s, or came at under "
                f"{SLOWEST_BYTES_PER_SECOND // 2**10} KiB a second. Nothing was done."
            ) from None

    def _check_size(self, size: int) -> None:
        most = self._scope["route_handler"].opt.get(MOST_BYTES, MAX_BODY_BYTES)
        if not self.sender.tenant:  # Nobody has signed in.
            most = USUAL_BODY_BYTES
        if size > most:
            raise TooLargeError(f"The body is larger than {most // 2**20} MiB, this route's limit.")
