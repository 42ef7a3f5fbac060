"""Probes, which need no key."""

import asyncio
from typing import Literal

from litestar import Response, get
from litestar.datastructures import State
from msgspec import Struct

from sentinel.errors import UnavailableError
from sentinel.wiring import Services

PROBE_SECONDS = 2


class Health(Struct):
    """`degraded` still answers: `checks` says what is wrong."""

    status: Literal["ok", "degraded", "unavailable"]
    checks: dict[str, str]


@get("/healthz")
async def health() -> Health:
    return Health("ok", {})


@get("/readyz")
async def readiness(state: State) -> Response[Health]:
    services: Services = state.services
    database, limits = await asyncio.gather(database_health(services), services.limits.health())
    checks = {"database": database, "rate_limits": limits}
    if database != "ok":
        return Response(Health("unavailable", checks), status_code=503)
    return Response(Health("ok" if limits in ("local", "shared") else "degraded", checks))


async def database_health(services: Services) -> str:
    try:
        # Shielded, since cancelling a statement waits for the very server that isn't answering.
        return await asyncio.wait_for(asyncio.shield(_probe(services)), PROBE_SECONDS)
    except TimeoutError:
        return "down"


async def _probe(services: Services) -> str:
    try:
        async with services.database.connection() as connection:
            await connection.execute("SELECT 1")
    except UnavailableError:
        return "down"
    return "ok"
