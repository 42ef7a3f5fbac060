"""Try each thing that Sentinel stands on, and say how to mend what doesn't work."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from typing import Literal

from msgspec import Struct

from sentinel.access.limits import Limits
from sentinel.access.oidc import probe_provider
from sentinel.db.database import open_database
from sentinel.db.jobs import parked_jobs
from sentinel.db.location import database_url
from sentinel.db.migrate import migrate
from sentinel.db.route import find_route
from sentinel.db.storage import storage_problem
from sentinel.decisions.checkers import support_checker
from sentinel.errors import SentinelError, SetupError, UnavailableError
from sentinel.llm.client import configured_model
from sentinel.operations.model_probe import probe_model
from sentinel.recall.search.encoder import Encoder
from sentinel.settings import Settings


class Diagnosis(Struct):
    part: str
    status: Literal["ok", "warning", "failed"]
    detail: str


class _WarningError(Exception):
    """It works, but the operator should change something."""


async def examine(settings: Settings) -> AsyncIterator[Diagnosis]:
    """Try each part in turn, and alone, so that one failure doesn't hide another."""
    checks: dict[str, Callable[[Settings], Awaitable[str]]] = {
        "database": _database,
        "embedder": _embedder,
        "model": _model,
        "support checker": _support_checker,
        "hindsight": _hindsight,
        "redis": _redis,
        "sign-in": _sign_in,
    }
    for part, check in checks.items():
        try:
            yield Diagnosis(part, "ok", await check(settings))
        except _WarningError as warning:
            yield Diagnosis(part, "warning", str(warning))
        except SentinelError as error:
            yield Diagnosis(part, "failed", error.detail)


async def _database(settings: Settings) -> str:
    with database_url(settings) as url:
        await migrate(url)
        route = await find_route(url)
        async with open_database(url, 1) as database:
            if problem := await storage_problem(database, settings):
                raise SetupError(problem)
            count = len(await database.namespaces())
            async with database.connection() as connection:
                version = connection.get_server_version().major
                parked = await parked_jobs(connection)
    if not route.has_row_security:
        raise _WarningError(
            "This database user skips row-level security. Make it the database's owner, or take "
            "away its BYPASSRLS."
        )
    if parked:
        jobs = ", ".join(f"{number} of {name}" for name, number in parked.items())
        raise _WarningError(
            f"Jobs that kept failing are parked: {jobs}. The log says why; a restart retries them."
        )
    kind = "PostgreSQL" if settings.database_url else "The embedded PostgreSQL"
    return f"{kind} {version}; schema up to date; namespaces: {count}"


async def _embedder(settings: Settings) -> str:
    try:
        query = await asyncio.to_thread(Encoder(settings.embedding_model).query, "Should we?")
    except SetupError as error:
        raise SetupError(f"{error.detail} See SENTINEL_EMBEDDING_MODEL.") from error
    return f"{settings.embedding_model}, {len(query.vector)} dimensions"


async def _model(settings: Settings) -> str:
    async with configured_model(settings) as model:
        if model is None:
            return "None is set, so the precedent engine answers. See SENTINEL_MODEL."
        probe = await probe_model(model, settings.model_timeout_seconds)
    if probe.warnings:
        raise _WarningError(" ".join([probe.detail, *probe.warnings]))
    return probe.detail


async def _support_checker(settings: Settings) -> str:
    async with configured_model(settings) as model:
        await asyncio.to_thread(support_checker, settings, model)
    if model is None:
        return "With no model there is nothing to check, so no checker is fetched."
    return f"{settings.support_checker}: it loads."


async def _hindsight(settings: Settings) -> str:
    if not settings.hindsight_url:
        return "Not used: recall is built in."
    from sentinel.recall.hindsight.client import Client

    async with aclosing(Client(settings.hindsight_url, settings.hindsight_api_key)) as client:
        try:
            probe = await client.probe()
        except UnavailableError as error:
            raise SetupError(f"{error.detail} Is it running at SENTINEL_HINDSIGHT_URL?") from error
    if probe.warnings:
        raise _WarningError(" ".join([f"{probe.name} answers.", *probe.warnings]))
    return probe.name


async def _redis(settings: Settings) -> str:
    async with aclosing(Limits(settings)) as limits:
        health = await limits.health()
    if health == "local":
        return "Not used: each process keeps its own rate limits."
    if health != "shared":
        raise SetupError("Redis doesn't answer. Start it, or check SENTINEL_REDIS_URL.")
    return "Rate limits are shared."


async def _sign_in(settings: Settings) -> str:
    if not settings.oidc_issuer:
        return "No identity provider is set: people sign in with a key or a link."
    return await probe_provider(settings)
