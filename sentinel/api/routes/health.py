"""Probes, which need no key."""

import asyncio
from typing import Literal

import structlog
from litestar import Response, get
from litestar.datastructures import State
from msgspec import Struct

from sentinel.db.storage import storage_problem
from sentinel.errors import UnavailableError
from sentinel.wiring import Services

PROBE_SECONDS = 2

_DOWN = {"database": "down"}
_log = structlog.get_logger()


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
    found, limits = await asyncio.gather(database_checks(services), services.limits.health())
    checks = found | {"rate_limits": limits}
    if set(found.values()) != {"ok"}:
        _log.error("not_ready", **checks)
        return Response(Health("unavailable", checks), status_code=503)
    return Response(Health("ok" if limits in ("local", "shared") else "degraded", checks))


async def database_checks(services: Services) -> dict[str, str]:
    """Say what is wrong with `storage` or, if nothing is, whether the `database` answers."""
    try:
        # Shielded, since cancelling a statement waits for the very server that isn't answering.
        return await asyncio.wait_for(asyncio.shield(_probe(services)), PROBE_SECONDS)
    except TimeoutError:
        return _DOWN


async def _probe(services: Services) -> dict[str, str]:
    try:
        problem = await storage_problem(services.database, services.settings)
    except UnavailableError:
        return _DOWN
    return {"storage": problem} if problem else {"database": "ok"}
