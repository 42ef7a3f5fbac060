"""A bound on the work in flight, so that overload is a quick refusal and not a growing queue."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from sentinel.errors import UnavailableError

T = TypeVar("T")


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
