"""A bound on the work in flight, so that overload is a quick refusal and not a growing queue."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from sentinel.schemas.caller import Caller
from sentinel.shares import Party, Share, current_party, working_for

T = TypeVar("T")

# Whoever has not signed in gets, all together, the share of one end user.
_VISITORS = Party(is_end_user=True)


class Admission:
    """Shares out the requests that one process has in flight."""

    def __init__(self, most_in_flight: int) -> None:
        self._requests = Share("requests in flight", most_in_flight)
        self._detached: set[asyncio.Task[Any]] = set()

    @property
    def in_flight(self) -> int:
        return self._requests.capacity - self._requests.free

    @contextmanager
    def admit(self, caller: Caller | None) -> Iterator[None]:
        """Count a request against the caller's share, and charge all that it takes to them."""
        with working_for(Party.of(caller) if caller else _VISITORS), self._requests.held():
            yield

    def detach(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start work that goes on, and still counts as in flight, if its client leaves."""
        # The request was admitted, so its work is never refused.
        self._requests.add(party := current_party(), 1)
        task = asyncio.create_task(work)
        self._detached.add(task)
        task.add_done_callback(self._detached.discard)
        task.add_done_callback(lambda _: self._requests.give_back(party))
        return task

    async def drain(self) -> None:
        await asyncio.gather(*self._detached, return_exceptions=True)
