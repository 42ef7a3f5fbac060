from typing import Any

from sentinel.memory.hindsight.jobs import sync_for_a_while
from sentinel.memory.hindsight.queueing import SYNC_JOB
from sentinel.wiring import Services

NAME = SYNC_JOB
MOST_AT_ONCE = 4


async def run(services: Services, payload: dict[str, Any]) -> None:
    await sync_for_a_while(services.banks, services.database, **payload)
