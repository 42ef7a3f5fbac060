from typing import Any

from sentinel.ttl.schedule import SWEEP_JOB
from sentinel.ttl.sweeper import sweep
from sentinel.wiring import Services

NAME = SWEEP_JOB


async def run(services: Services, _payload: dict[str, Any]) -> None:
    await services.engine.tend()
    await sweep(services.journal)
