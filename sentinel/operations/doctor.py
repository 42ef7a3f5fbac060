"""Try each thing that Sentinel stands on, and say how to mend what doesn't work."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from typing import Literal

from msgspec import Struct

from sentinel.access.limits import Limits
from sentinel.db.location import database_url
from sentinel.db.migrate import connect, migrate
from sentinel.decisions.checkers import support_checker
from sentinel.errors import SentinelError, SetupError
from sentinel.llm.client import ModelClient
from sentinel.llm.endpoint import wants_model
from sentinel.memory.search.encoder import Encoder
from sentinel.settings import Settings


class Finding(Struct):
    part: str
    status: Literal["ok", "failed"]
    detail: str


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    """Each part stands alone, so that one failure doesn't hide another."""
    checks: dict[str, Callable[[Settings], Awaitable[str]]] = {
        "database": _database,
        "embedder": _embedder,
        "model": _model,
        "support checker": _support_checker,
        "hindsight": _hindsight,
        "redis": _redis,
    }
    for part, check in checks.items():
        try:
            yield Finding(part, "ok", await check(settings))
        except SentinelError as error:
            yield Finding(part, "failed", error.detail)


async def _database(settings: Settings) -> str:
    with database_url(settings) as url:
        await migrate(url)
        connection = await connect(url)
        try:
            count = await connection.fetchval("SELECT count(*) FROM namespaces")
        finally:
            await connection.close()
    kind = "PostgreSQL" if settings.database_url else "The embedded PostgreSQL"
    return f"{kind} {connection.get_server_version().major}; schema up to date; namespaces: {count}"


async def _embedder(settings: Settings) -> str:
    try:
        query = await asyncio.to_thread(Encoder(settings.embedding_model).query, "Should we?")
    except SetupError as error:
        raise SetupError(f"{error.detail} See SENTINEL_EMBEDDING_MODEL.") from error
    return f"{settings.embedding_model}, {len(query.vector)} dimensions"


async def _model(settings: Settings) -> str:
    if not wants_model(settings):
        return "None is set, so the precedent engine answers. See SENTINEL_MODEL."
    async with aclosing(ModelClient(settings)) as model:
        await model.probe()
        return f"{model.name} answers, and takes prompts of {model.prompt_budget_tokens} tokens"


async def _support_checker(settings: Settings) -> str:
    await asyncio.to_thread(
        support_checker, settings, ModelClient(settings) if wants_model(settings) else None
    )
    return settings.support_checker


async def _hindsight(settings: Settings) -> str:
    if not settings.hindsight_url:
        return "Not used: recall is built in."
    from sentinel.memory.hindsight.client import Client

    async with aclosing(Client(settings.hindsight_url, settings.hindsight_api_key)) as client:
        return f"Hindsight {await client.version()}"


async def _redis(settings: Settings) -> str:
    async with aclosing(Limits(settings)) as limits:
        health = await limits.health()
    if health == "local":
        return "Not used: each process keeps its own rate limits."
    if health != "shared":
        raise SetupError("Redis doesn't answer. Start it, or check SENTINEL_REDIS_URL.")
    return "Rate limits are shared."
