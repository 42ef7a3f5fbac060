from typing import Any

from sentinel.memory.hindsight.jobs import delete_bank
from sentinel.memory.hindsight.queueing import DELETE_JOB
from sentinel.wiring import Services

NAME = DELETE_JOB
MOST_AT_ONCE = 2


async def run(services: Services, payload: dict[str, Any]) -> None:
    await delete_bank(services.banks, **payload)
