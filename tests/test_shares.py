import asyncio
import random
import threading
import time

import pytest

from sentinel.shares import (
    BusyError,
    Party,
    Share,
    SharedThreads,
    Turns,
    current_party,
    giving_way,
    map_on_a_thread,
    working_for,
)

ACME, GLOBEX = Party("acme"), Party("globex")
ANN, BEN = Party("acme", "ann", is_end_user=True), Party("acme", "ben", is_end_user=True)


def take_all(share, party):
    taken = 0
    while share.has_room(party):
        share.take(party)
        taken += 1
    return taken


def test_each_greedy_tenant_leaves_room_for_the_next():
    share = Share("requests", 1_000)

    assert [take_all(share, Party(name)) for name in "abcd"] == [800, 160, 32, 7]


def test_a_greedy_end_user_leaves_room_in_their_own_tenant():
    share = Share("requests", 1_000)

    assert take_all(share, ANN) == 200
    with pytest.raises(BusyError, match="no room for more requests"):
        share.take(ANN)
    assert share.has_room(BEN) and share.has_room(ACME)


async def test_waiters_are_served_in_rotation_by_tenant_and_then_by_member():
    turns, order = Turns("work", 1), []

    async def work(party):
        async with turns.turn(party):
            order.append(party)
            await asyncio.sleep(0)

    await asyncio.gather(*map(work, [ANN, ANN, ANN, BEN, GLOBEX, GLOBEX]))

    assert order == [ANN, GLOBEX, BEN, GLOBEX, ANN, ANN]


async def test_a_full_queue_refuses_its_filler_and_not_a_newcomer():
    turns = Turns("work", 1, most_waiting=5, wait_seconds=0.05)
    await turns.take(ACME)
    waiting = [asyncio.create_task(turns.take(party)) for party in [ACME] * 5 + [GLOBEX]]
    await asyncio.sleep(0)

    assert [task.done() for task in waiting] == [False] * 4 + [True, False]
    turns.give_back(ACME)
    results = await asyncio.gather(*waiting, return_exceptions=True)
    assert [type(result) for result in results] == [BusyError] * 5 + [type(None)]


@pytest.mark.parametrize("seed", range(20))
async def test_no_place_is_lost_or_doubled_whenever_work_is_cancelled(seed):
    chance, turns, inside = random.Random(seed), Turns("work", 3), []

    async def work(party):
        async with turns.turn(party):
            inside.append(party)
            try:
                assert len(inside) <= 3
                for _ in range(chance.randrange(3)):
                    await asyncio.sleep(0)
            finally:
                inside.remove(party)

    tasks = [asyncio.create_task(work(chance.choice([ACME, GLOBEX, ANN, BEN]))) for _ in range(60)]
    for task in chance.sample(tasks, 30):
        await asyncio.sleep(0)
        task.cancel()
    results = await asyncio.wait_for(asyncio.gather(*tasks, return_exceptions=True), 10)

    assert not any(isinstance(result, Exception) for result in results)
    assert [turns.take_if_free(ACME) for _ in range(4)] == [True, True, True, False]


async def test_a_tenants_one_call_goes_ahead_of_anothers_backlog():
    threads, go, order = SharedThreads("work", 1), threading.Event(), []
    with working_for(ACME):
        calls = [threads.run(go.wait), *(threads.run(order.append, "acme") for _ in range(3))]
    with working_for(GLOBEX):
        calls.append(threads.run(order.append, "globex"))
    await asyncio.sleep(0)
    go.set()
    await asyncio.gather(*calls)
    threads.close()

    assert order == ["globex", "acme", "acme", "acme"]


def test_work_in_another_namespace_is_not_charged_to_the_caller():
    with working_for(ANN):
        assert (current_party(), current_party("acme"), current_party("globex")) == (
            (ANN, ANN, GLOBEX)
        )


async def test_a_long_loop_lets_other_work_run():
    other = asyncio.create_task(asyncio.sleep(0))

    async for _ in giving_way(range(10_000_000)):
        if other.done():
            break

    assert other.done()


async def test_slow_work_on_a_thread_is_cut_into_calls_and_keeps_its_order(monkeypatch):
    calls, to_thread = [], asyncio.to_thread
    monkeypatch.setattr(asyncio, "to_thread", lambda work: calls.append(1) or to_thread(work))

    doubled = await map_on_a_thread(lambda one: time.sleep(0.01) or 2 * one, range(5))

    assert (doubled, len(calls)) == ([0, 2, 4, 6, 8], 5)
