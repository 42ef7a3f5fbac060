import asyncio
import gc
import itertools
import statistics
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import pytest
import uvloop

from sentinel.event_loop import LoopShares, share_the_interpreter
from sentinel.shares import Party, SharedThreads, working_for

ACME, GLOBEX = Party("acme"), Party("globex")


def starter():
    return partial(LoopShares().new_task, asyncio.get_running_loop())


async def test_a_light_request_waits_for_few_of_a_heavy_tenant_s_steps():
    start, heavy_steps, waited_for = starter(), [], []

    async def heavy():
        while True:
            time.sleep(0.001)  # noqa: ASYNC251
            heavy_steps.append(1)
            await asyncio.sleep(0)

    async def light():
        before = len(heavy_steps)
        for _ in range(10):
            await asyncio.sleep(0)
        waited_for.append(len(heavy_steps) - before)

    with working_for(ACME):
        load = [start(heavy()) for _ in range(20)]
    for _ in range(9):
        await asyncio.sleep(0.06)
        with working_for(GLOBEX):
            await start(light())
    for task in load:
        task.cancel()
    await asyncio.wait(load)

    # In order of arrival, it would be 200.
    assert statistics.median(waited_for) < 10
    assert len(heavy_steps) > sum(waited_for) and all(task.cancelled() for task in load)


@pytest.mark.parametrize(("neighbour", "at_once"), [(ACME, 3), (GLOBEX, 1)])
async def test_a_tenant_that_is_heavy_on_threads_takes_one_at_a_time_beside_a_light_one(
    monkeypatch, neighbour, at_once
):
    clock = SimpleNamespace(perf_counter=lambda: 0, thread_time=itertools.count().__next__)
    monkeypatch.setattr("sentinel.event_loop.time", clock)
    shares, threads, go, called = LoopShares(), SharedThreads("work", 3), threading.Event(), []
    start = partial(shares.new_task, asyncio.get_running_loop())

    async def call(work):
        called.append(work)
        await shares.call(threads, work)

    with working_for(neighbour):
        await start(asyncio.sleep(0))
    clock.perf_counter = lambda: 1
    with working_for(ACME):
        await start(call(list))  # It takes a second of the processor.
        calls = [start(call(go.wait)) for _ in range(3)]
    for _ in range(20):
        await asyncio.sleep(0)
    started = called.count(go.wait)
    go.set()
    await asyncio.gather(*calls)
    threads.close()

    assert started == at_once


async def test_results_errors_and_timeouts_pass_through():
    async def work(seconds):
        async with asyncio.timeout(0.01):
            await asyncio.sleep(seconds)
        return "done"

    with working_for(ACME):
        assert await starter()(work(0)) == "done"
        with pytest.raises(TimeoutError):
            await starter()(work(60))


def test_one_tenant_s_blocking_calls_leave_threads_for_another_s():
    async def serve():
        share_the_interpreter()
        go = threading.Event()
        with working_for(ACME):
            blocked = asyncio.gather(*(asyncio.to_thread(go.wait, 30) for _ in range(50)))
        await asyncio.sleep(0)
        with working_for(GLOBEX):
            await asyncio.to_thread(go.set)
        return await blocked

    usual = sys.getswitchinterval()
    with ThreadPoolExecutor(1) as elsewhere:
        assert elsewhere.submit(uvloop.run, serve()).result() == [True] * 50
    sys.setswitchinterval(usual)
    gc.unfreeze()
