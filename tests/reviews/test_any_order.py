"""Whatever people do to decisions, in whatever order, the invariants of rulings hold."""

from collections import Counter

import pytest

from tests.support.harness import ok
from tests.support.rulings import SELF_CHECKED, or_agreeing
from tests.support.walk import Walk

STEPS = 14
SEQUENCES_PER_TEST = 50


@pytest.fixture
async def sentinel(start, model):
    return await start(**SELF_CHECKED)


async def run_sequences(sentinel, model, seeds):
    done = Counter()
    for seed in seeds:
        started_at, walk = sentinel.clock(), Walk(sentinel, seed)
        model.says(or_agreeing(walk.reply))
        try:
            await walk.start()
            for _ in range(STEPS):
                await walk.step()
            await walk.check_views()
            await walk.empty_the_queue()
            await walk.read_log()
            await walk.check_rulings()
            assert ok(await walk.admin.post("/verify"))["problems"] == []
        except AssertionError as error:
            error.add_note(f"seed {seed}, after {dict(walk.done)}")
            raise
        done += walk.done
        model.requests.clear()
        sentinel.clock.advance(days=-(sentinel.clock() - started_at).days)
    return done


async def test_a_few_sequences(sentinel, model):
    done = await run_sequences(sentinel, model, range(1_000, 1_006))

    assert done["give_verdict"] >= 6 and len(done) >= 8, done


@pytest.mark.slow
@pytest.mark.parametrize("first", range(0, 1_000, SEQUENCES_PER_TEST))
async def test_a_thousand_sequences(sentinel, model, first):
    done = await run_sequences(sentinel, model, range(first, first + SEQUENCES_PER_TEST))

    assert len(done) == 12, done
