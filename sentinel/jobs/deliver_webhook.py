from typing import Any

from sentinel.webhooks.deliveries import DELIVERY_JOB
from sentinel.webhooks.sending import deliver
from sentinel.wiring import Services

NAME = DELIVERY_JOB
MOST_AT_ONCE = 8


async def run(services: Services, payload: dict[str, Any]) -> None:
    await deliver(services.database, services.settings, **payload)
