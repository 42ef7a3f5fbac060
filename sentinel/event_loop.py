"""Shares the event loop, and the interpreter under it, between tenants.

The loop runs whatever is ready in order of arrival. So beside twenty costly requests, each of the
dozen steps of another tenant's request would wait for twenty of theirs. Threads are no way out,
since one that runs Python holds the interpreter, so their time is counted with the loop's.
"""

import asyncio
import gc
import math
import sys
import time
from collections import OrderedDict
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from types import coroutine
from typing import Any, TypeVar

from sentinel.shares import SharedThreads, current_party

T = TypeVar("T")

# A tenant gives way only while it takes more than this part of a core, so it is never starved.
_ASSURED_LOAD = 0.2
_MUCH_HEAVIER = 1.5
_LOAD_FADES_IN_SECONDS = 0.25
# A request that has been still for longer is waiting for a model, not for a query or the embedder.
_UNDER_WAY_SECONDS = 0.008
_ACTIVE_SECONDS = 10
_LONGEST_PAUSE_MS = 30


@dataclass
class _Usage:
    """The part of the interpreter's recent time that a tenant took, as of its last step."""

    load: float = 0
    last_step_at: float = -math.inf
    # When each of its calls on a thread began.
    calls: list[float] = field(default_factory=list)
    queue: asyncio.Lock = field(default_factory=asyncio.Lock)

    def load_at(self, now: float) -> float:
        return self.load * math.exp((self.last_step_at - now) / _LOAD_FADES_IN_SECONDS)

    def demand_at(self, now: float) -> float:
        """The load, with the calls that have not been charged yet."""
        return self.load_at(now) + sum(now - began for began in self.calls) / _LOAD_FADES_IN_SECONDS

    @property
    def has_just_called(self) -> bool:
        """Whether a call is on a thread. One that proves long holds nothing else up."""
        return bool(self.calls) and time.perf_counter() - self.calls[-1] < _LONGEST_PAUSE_MS / 1_000


class LoopShares:
    """Makes a tenant that takes much of the interpreter give way to those that take little.

    While a light tenant is about, the heavy one runs one step or call at a time, and pauses when a
    light request is under way. A tenant on its own is never slowed.
    """

    def __init__(self) -> None:
        # In the order of their last steps.
        self._usages: OrderedDict[str, _Usage] = OrderedDict()

    def new_task(
        self, loop: asyncio.AbstractEventLoop, work: Any, **options: Any
    ) -> asyncio.Task[Any]:
        """Make a task whose every step is charged to the tenant that it is then working for."""

        async def run() -> Any:
            return await self._in_steps(work)

        task = asyncio.Task(run(), loop=loop, **options)
        # A task that is cancelled before it starts never reaches `work`.
        task.add_done_callback(lambda _: work.close())
        return task

    def call(self, threads: SharedThreads, work: Callable[[], T]) -> asyncio.Future[T]:
        """Run `work` on a thread, and charge the processor time that it takes to the tenant."""
        tenant, seconds = current_party().tenant, 0.0

        def timed() -> T:
            nonlocal seconds
            started = time.thread_time()
            try:
                return work()
            finally:
                seconds = time.thread_time() - started

        def settle(_: object) -> None:
            calls.remove(began)
            self._charge(tenant, seconds)

        calls = self._usages[tenant].calls if tenant in self._usages else []
        calls.append(began := time.perf_counter())
        running = threads.run(timed)
        running.add_done_callback(settle)
        return running

    @coroutine
    def _in_steps(self, work: Coroutine[Any, Any, T]) -> Generator[Any, Any, T]:
        interruption: BaseException | None = None
        while True:
            tenant = current_party().tenant
            if interruption is None and self._must_give_way(tenant, _ACTIVE_SECONDS):
                try:
                    yield from self._give_way(tenant).__await__()
                except BaseException as error:
                    interruption = error
            started = time.perf_counter()
            try:
                awaited = work.send(None) if interruption is None else work.throw(interruption)
            except StopIteration as finished:
                result: T = finished.value
                return result
            finally:
                interruption = None
                self._charge(current_party().tenant or tenant, time.perf_counter() - started)
            try:
                yield awaited
            except BaseException as error:
                interruption = error

    def _charge(self, tenant: str, seconds: float) -> None:
        if not tenant:
            return
        usage = self._usages.get(tenant) or self._usages.setdefault(tenant, _Usage())
        now = time.perf_counter()
        usage.load = usage.load_at(now) + seconds / _LOAD_FADES_IN_SECONDS
        usage.last_step_at = now
        self._usages.move_to_end(tenant)

    def _must_give_way(self, tenant: str, within_seconds: float) -> bool:
        """Say whether the tenant is heavy, and a much lighter one has run within that time."""
        now, own = time.perf_counter(), self._usages.get(tenant)
        if own is None or (demand := own.demand_at(now)) < _ASSURED_LOAD:
            return False
        latest = reversed(self._usages.values())
        recent = takewhile(lambda other: now - other.last_step_at < within_seconds, latest)
        return any(other.demand_at(now) * _MUCH_HEAVIER < demand for other in recent)

    async def _give_way(self, tenant: str) -> None:
        own = self._usages[tenant]
        async with own.queue:
            await asyncio.sleep(0)
            for _ in range(_LONGEST_PAUSE_MS):
                if not (own.has_just_called or self._must_give_way(tenant, _UNDER_WAY_SECONDS)):
                    break
                await asyncio.sleep(0.001)


class _SharedExecutor(ThreadPoolExecutor):
    """`SharedThreads` in the form that an event loop takes as its default executor."""

    def __init__(self, shares: LoopShares, threads: SharedThreads) -> None:
        super().__init__()
        self._shares, self._shared = shares, threads

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **_: Any) -> Any:
        return self._shares.call(self._shared, partial(work, *arguments))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._shared.close()


def share_the_interpreter() -> None:
    """Share out the running loop and the threads of `asyncio.to_thread`. Call it after start-up."""
    loop, shares = asyncio.get_running_loop(), LoopShares()
    loop.set_task_factory(shares.new_task)
    threads = SharedThreads("background work", 12, most_per_tenant=3)
    loop.set_default_executor(_SharedExecutor(shares, threads))
    # A full collection stops every request while it walks the heap, most of which is libraries.
    gc.collect()
    gc.freeze()
    # After each of its system calls, the loop waits this long for a thread that is running Python.
    # A request makes dozens, and the default is 5 ms.
    sys.setswitchinterval(0.0002)
