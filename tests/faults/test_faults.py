import pytest

from tests.faults.harness import run_faults


@pytest.mark.slow
async def test_nothing_acknowledged_is_lost_doubled_or_wrongly_served_under_faults():
    record = await run_faults(18, seed=1)

    assert record.violations == []
    assert min(record.acknowledged[kind] for kind in ("memory", "decision", "review")) > 5
    assert record.retries.total() > 0
