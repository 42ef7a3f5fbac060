"""Fair shares of what all tenants use: requests, body bytes, connections and model threads.

One rule shares everything. A tenant may take more only while it holds less than four times what
is still free, and an end user only while they hold less than a quarter of it. So a lone tenant
gets four fifths, nothing is set aside for tenants that are idle, and a newcomer finds room. Those
who must wait are served in rotation: by tenant, and within a tenant by member.
"""

import asyncio
import os
import sys
import time
from collections import Counter, OrderedDict, deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple, Self, TypeVar, TypeVarTuple

from sentinel.errors import UnavailableError
from sentinel.schemas.caller import Caller

T = TypeVar("T")
Item = TypeVar("Item")
Arguments = TypeVarTuple("Arguments")

_TENANT_TO_FREE = 4
_END_USER_TO_FREE = 1 / 4
_SLICE_SECONDS = 0.0005
_THREAD_SLICE_SECONDS = 0.003


class Party(NamedTuple):
    """Whom work is done for. `member` is a key, a signed-in person or an end user."""

    tenant: str = ""
    member: str = ""
    is_end_user: bool = False

    @classmethod
    def of(cls, caller: Caller) -> Self:
        return cls(caller.namespace, caller.name, caller.is_end_user)


NOBODY = Party()
_party = ContextVar("party", default=NOBODY)


@contextmanager
def working_for(party: Party) -> Iterator[None]:
    """Charge to `party` whatever this block, and any task that it starts, takes of a share."""
    token = _party.set(party)
    try:
        yield
    finally:
        _party.reset(token)


def current_party(tenant: str | None = None) -> Party:
    """Return whom this task works for or, if that is not someone of `tenant`, the tenant itself."""
    party = _party.get()
    return party if tenant in (None, party.tenant) else Party(tenant or "")


class BusyError(UnavailableError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"This server has no room for more {what} from this caller. Try again shortly.",
            retry_after_seconds=1,
        )


class Share:
    """An amount that is taken at once or refused. `what` names it in the refusal."""

    def __init__(self, what: str, capacity: int, *, most_per_tenant: int | None = None) -> None:
        self.what = what
        self.capacity = self.free = capacity
        self._most_per_tenant = most_per_tenant or capacity
        self._held: Counter[str | Party] = Counter()

    def has_room(self, party: Party, amount: int = 1) -> bool:
        return (
            amount <= self.free
            and self._held[party.tenant] < min(self._most_per_tenant, self.free * _TENANT_TO_FREE)
            and not (party.is_end_user and self._held[party] >= self.free * _END_USER_TO_FREE)
        )

    def take(self, party: Party, amount: int = 1) -> None:
        """Take `amount`, or raise `BusyError`."""
        if not self.has_room(party, amount):
            raise BusyError(self.what)
        self.add(party, amount)

    def give_back(self, party: Party, amount: int = 1) -> None:
        self.add(party, -amount)

    @contextmanager
    def held(self, party: Party | None = None) -> Iterator[None]:
        """Hold one for the block, or raise `BusyError`."""
        self.take(party := party or current_party())
        try:
            yield
        finally:
            self.give_back(party)

    def add(self, party: Party, amount: int) -> None:
        """Count `amount` as held, whether or not there is room."""
        self.free -= amount
        for holder in (party.tenant, party):
            self._held[holder] += amount
            if not self._held[holder]:
                del self._held[holder]


class Turns:
    """A few places that are waited for, in rotation.

    The `most_waiting` places in the queue are a share too. Past them, or after `wait_seconds`,
    the waiter gets `BusyError`.
    """

    def __init__(
        self,
        what: str,
        places: int,
        *,
        most_per_tenant: int | None = None,
        most_waiting: int = 1_000_000,
        wait_seconds: float | None = None,
    ) -> None:
        self._places = Share(what, places, most_per_tenant=most_per_tenant)
        self._queue = Share(what, most_waiting)
        self._wait_seconds = wait_seconds
        self._waiting: OrderedDict[str, OrderedDict[Party, deque[asyncio.Future[None]]]]
        self._waiting = OrderedDict()

    @asynccontextmanager
    async def turn(self, party: Party | None = None) -> AsyncIterator[None]:
        """Hold a place for the block."""
        await self.take(party := party or current_party())
        try:
            yield
        finally:
            self.give_back(party)

    def take_if_free(self, party: Party) -> bool:
        # This jumps no queue: whoever waits has no room, or they would have been served.
        if has_room := self._places.has_room(party):
            self._places.take(party)
        return has_room

    async def take(self, party: Party) -> None:
        if self.take_if_free(party):
            return
        served = asyncio.get_running_loop().create_future()
        with self._queue.held(party):
            members = self._waiting.setdefault(party.tenant, OrderedDict())
            members.setdefault(party, deque()).append(served)
            try:
                async with asyncio.timeout(self._wait_seconds):
                    await asyncio.shield(served)
            except BaseException as error:
                if served.done():
                    self.give_back(party)
                else:
                    self._leave_queue(party, served)
                if isinstance(error, TimeoutError):
                    raise BusyError(self._places.what) from None
                raise

    def give_back(self, party: Party) -> None:
        self._places.give_back(party)
        self._send_to_back(party)
        while self._places.free and (next_up := self._next_with_room()):
            served = self._waiting[next_up.tenant][next_up][0]
            self._leave_queue(next_up, served)
            self._send_to_back(next_up)
            self._places.take(next_up)
            served.set_result(None)

    def _next_with_room(self) -> Party | None:
        for tenant, members in self._waiting.items():
            if self._places.has_room(Party(tenant)):
                for party in filter(self._places.has_room, members):
                    return party
        return None

    def _send_to_back(self, party: Party) -> None:
        with suppress(KeyError):
            self._waiting.move_to_end(party.tenant)
            self._waiting[party.tenant].move_to_end(party)

    def _leave_queue(self, party: Party, served: asyncio.Future[None]) -> None:
        members = self._waiting[party.tenant]
        members[party].remove(served)
        if not members[party]:
            del members[party]
        if not members:
            del self._waiting[party.tenant]


class SharedThreads:
    """Threads for CPU work, taken in turns. A newcomer waits for one call, so keep calls short.

    Threads with a `niceness` give up their processor to the process's others.
    """

    def __init__(
        self,
        what: str,
        threads: int,
        *,
        most_per_tenant: int | None = None,
        most_waiting: int = 1_000_000,
        niceness: int = 0,
    ) -> None:
        self._turns = Turns(
            what, threads, most_per_tenant=most_per_tenant, most_waiting=most_waiting
        )
        self._executor = ThreadPoolExecutor(threads, what, _be_nice, (niceness,))

    def run(self, work: Callable[[*Arguments], T], *arguments: *Arguments) -> asyncio.Future[T]:
        """Call `work` for the current party. If a thread is free it starts before any `await`."""
        party, loop = current_party(), asyncio.get_running_loop()

        def start() -> asyncio.Future[T]:
            running = loop.run_in_executor(self._executor, work, *arguments)
            running.add_done_callback(lambda _: self._turns.give_back(party))
            return running

        async def start_in_turn() -> T:
            await self._turns.take(party)
            return await start()

        return start() if self._turns.take_if_free(party) else loop.create_task(start_in_turn())

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)


def _be_nice(niceness: int) -> None:
    # Only Linux keeps a priority for each thread; elsewhere this would slow the whole process.
    if sys.platform == "linux":
        os.nice(niceness)


async def giving_way(items: Iterable[T]) -> AsyncIterator[T]:
    """Yield the items, and let other requests run after each half millisecond of work on them."""
    slice_ends = time.perf_counter() + _SLICE_SECONDS
    for item in items:
        yield item
        if time.perf_counter() > slice_ends:
            await asyncio.sleep(0)
            slice_ends = time.perf_counter() + _SLICE_SECONDS


async def map_on_a_thread(work: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
    """Map the items off the event loop, in calls so short that other tenants can go between."""
    waiting = deque(items)
    results: list[T] = []

    def work_for_a_while() -> None:
        slice_ends = time.perf_counter() + _THREAD_SLICE_SECONDS
        results.append(work(waiting.popleft()))
        while waiting and time.perf_counter() < slice_ends:
            results.append(work(waiting.popleft()))

    while waiting:
        await asyncio.to_thread(work_for_a_while)
    return results
