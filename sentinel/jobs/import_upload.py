from typing import Any

from sentinel.imports.uploads import IMPORT_JOB
from sentinel.wiring import Services

NAME = IMPORT_JOB
MOST_AT_ONCE = 4


async def run(services: Services, payload: dict[str, Any]) -> None:
    await services.uploads.run(**payload)
