"""A bound on the work in flight, so that overload is a quick refusal and not a growing queue."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from litestar.types import ASGIApp, Receive, ReceiveMessage, Scope, Send

from sentinel.errors import UnavailableError

T = TypeVar("T")

BODIES_IN_FLIGHT_BYTES = 128 * 2**20
_ALWAYS_ADMITTED_BYTES = 256 * 2**10


class Admission:
    def __init__(self, most_in_flight: int) -> None:
        self._most_in_flight = most_in_flight
        self._requests = 0
        self._detached: set[asyncio.Task[Any]] = set()

    @property
    def in_flight(self) -> int:
        return self._requests + len(self._detached)

    @contextmanager
    def admit(self) -> Iterator[None]:
        if self.in_flight >= self._most_in_flight:
            raise UnavailableError(
                f"This server already has {self._most_in_flight} requests in flight.",
                retry_after_seconds=1,
            )
        self._requests += 1
        try:
            yield
        finally:
            self._requests -= 1

    def detach(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Work that goes on if its client leaves."""
        task = asyncio.create_task(work)
        self._detached.add(task)
        task.add_done_callback(self._detached.discard)
        return task

    async def drain(self) -> None:
        await asyncio.gather(*self._detached, return_exceptions=True)


def within_body_budget(app: ASGIApp) -> ASGIApp:
    """A count of requests alone would let a thousand bodies of 16 MiB in at once."""
    held_bytes = 0

    async def bounded(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal held_bytes
        own_bytes = 0

        async def counting_receive() -> ReceiveMessage:
            nonlocal held_bytes, own_bytes
            message = await receive()
            if message["type"] == "http.request":
                size = len(message.get("body", b""))
                own_bytes, held_bytes = own_bytes + size, held_bytes + size
                if own_bytes > _ALWAYS_ADMITTED_BYTES and held_bytes > BODIES_IN_FLIGHT_BYTES:
                    raise UnavailableError(
                        "This server is busy with other large requests.", retry_after_seconds=1
                    )
            return message

        try:
            await app(scope, counting_receive, send)
        finally:
            held_bytes -= own_bytes

    return bounded
