"""What the checks cost: CPU for one answer, and what running flat out does to other requests.

python -m benchmarks.support_speed
"""

import asyncio
import time
from collections import Counter
from statistics import median, quantiles

import psutil
from msgspec import structs

from benchmarks.load import serving
from benchmarks.load_client import after, one_after_another, percentile_ms
from benchmarks.support_answers import HANDBOOKS, check, fresh_cases, handbook_cases
from sentinel.decisions.checkers import load_checker
from sentinel.settings import Settings
from tests.support.stub_model import StubModel

SECONDS = 8
DECISIONS = 40
BURST = 200


def merged(cases):
    """One long answer, with the sentences and citations of several."""
    history, citations = [], []
    for at, case in enumerate(cases):
        history += [structs.replace(one, id=f"{one.id}-{at}") for one in case.history]
        citations += [
            structs.replace(one, memory_id=f"{one.memory_id}-{at}") for one in case.answer.citations
        ]
    summary = " ".join(case.answer.summary for case in cases)
    answer = structs.replace(cases[0].answer, citations=citations, summary=summary)
    return cases[0]._replace(answer=answer, history=history)


async def cpu_of(name, cases, checker):
    in_all, on_the_loop = [], []
    for case in cases:
        process, loop = time.process_time(), time.thread_time()
        await check(case, checker)
        in_all.append(1_000 * (time.process_time() - process))
        on_the_loop.append(1_000 * (time.thread_time() - loop))
    p95 = quantiles(in_all, n=20, method="inclusive")[-1]
    print(
        f"{name}: p50 {median(in_all):.0f} ms of CPU (target 200), p95 {p95:.0f} ms; "
        f"{median(on_the_loop):.1f} ms of it on the event loop"
    )


async def in_process():
    checker = load_checker(Settings(), None)
    cases = [case for name in HANDBOOKS for case in handbook_cases(name)] + fresh_cases()
    right = [case for case in cases if not case.fault]
    await cpu_of("the labelled answers", cases[::3], checker)
    for count, samples in ((3, 12), (16, 2)):
        groups = [right[at * count :][:count] for at in range(samples)]
        await cpu_of(f"{count} answers as one", map(merged, groups), checker)


def loop_seconds(server):
    (main,) = (
        one for one in psutil.Process(server.process.pid).threads() if one.id == server.process.pid
    )
    return main.user_time + main.system_time


async def over_http():
    with StubModel() as model:
        async with serving(**model.settings) as (server, client, _):
            await one_after_another(client.recall, after(1))
            await client.ask(0)
            before = loop_seconds(server)
            for number in range(1, DECISIONS + 1):
                await client.ask(number)
            spent = 1_000 * (loop_seconds(server) - before) / DECISIONS
            print(f"a whole decision: {spent:.1f} ms of the event loop (target 5)")

            idle = await one_after_another(client.recall, after(SECONDS))
            is_over = after(SECONDS)
            busy, *asked = await asyncio.gather(
                one_after_another(client.recall, is_over),
                *(one_after_another(client.ask, is_over) for _ in range(4)),
            )
            idle_ms, busy_ms = percentile_ms(idle, 95), percentile_ms(busy, 95)
            print(
                f"recall p95: {idle_ms:.1f} ms idle, {busy_ms:.1f} ms beside "
                f"{sum(map(len, asked)) / SECONDS:.0f} checked answers a second, "
                f"{busy_ms / idle_ms:.1f} times (target 2)"
            )

            burst = asyncio.gather(*map(client.ask, range(BURST)))
            await asyncio.sleep(2)
            late = [await client.ask(0) for _ in range(3)]
            statuses = Counter(one.status for one in await burst)
            refused = [one for one in await burst if one.status == 503]
            print(
                f"{BURST} questions at once: {dict(statuses)}, refusals at p50 "
                f"{percentile_ms(refused, 50):.0f} ms; three more, 2 s later: "
                f"{[one.status for one in late]}, p50 {percentile_ms(late, 50):.0f} ms"
            )


if __name__ == "__main__":
    asyncio.run(in_process())
    asyncio.run(over_http())
