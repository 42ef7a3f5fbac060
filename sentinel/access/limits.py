"""Limits a minute, shared through Redis, or kept by this process while there is none."""

import asyncio
import hashlib
import math
import time
from typing import TYPE_CHECKING, Literal

from sentinel.errors import RateLimitedError, SetupError
from sentinel.schemas.caller import Caller
from sentinel.settings import Settings
from sentinel.shares import current_party

if TYPE_CHECKING:
    from redis.asyncio import Redis

WINDOW_SECONDS = 60
END_USER_SHARES = 5
REDIS_TIMEOUT_SECONDS = 0.5
REDIS_REST_SECONDS = 2

_COUNT = """
local used = redis.call('INCR', KEYS[1])
if used == 1 then redis.call('EXPIRE', KEYS[1], ARGV[1]) end
return {used, redis.call('PTTL', KEYS[1])}
"""


class Limits:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._redis = _connect(settings.redis_url) if settings.redis_url else None
        self._redis_rests_until = 0.0
        # In the order they began, so that ended windows are always at the front.
        self._windows: dict[str, tuple[int, float]] = {}

    async def count_request(self, caller: Caller) -> None:
        """Count a request against its key's allowance, or against its end user's own."""
        who = f"{caller.namespace} {caller.key_id} {caller.name if caller.is_end_user else ''}"
        await self._count(who, self._settings.rate_limit, "requests")

    async def count_model_call(self, namespace: str) -> None:
        """Count a call against the namespace's budget, of which one end user gets a fifth."""
        limit, party = self._settings.model_calls_per_minute, current_party(namespace)
        if party.is_end_user:
            own = f"{namespace} model {party.member}"
            await self._count(own, math.ceil(limit / END_USER_SHARES), "model calls for one person")
        await self._count(namespace, limit, "model calls for this namespace")

    async def health(self) -> Literal["local", "shared", "redis_down_limiting_locally"]:
        if self._redis is None:
            return "local"
        return "shared" if await self._count_shared("health") else "redis_down_limiting_locally"

    async def aclose(self) -> None:
        if self._redis is not None:
            await self._redis.aclose()

    async def _count(self, who: str, limit: int, what: str) -> None:
        if limit == 0:
            return
        local = self._count_locally(who)
        used, seconds_left = await self._count_shared(who) or local
        if used > limit:
            wait_seconds = max(1, math.ceil(seconds_left))
            raise RateLimitedError(
                f"More than {limit} {what} in a minute. Try again in {wait_seconds} s.",
                retry_after_seconds=wait_seconds,
            )

    def _count_locally(self, who: str) -> tuple[int, float]:
        now = time.monotonic()
        while (oldest := next(iter(self._windows), None)) and self._windows[oldest][1] <= now:
            del self._windows[oldest]
        used, ends_at = self._windows.get(who, (0, now + WINDOW_SECONDS))
        self._windows[who] = (used + 1, ends_at)
        return used + 1, ends_at - now

    async def _count_shared(self, who: str) -> tuple[int, float] | None:
        if self._redis is None or time.monotonic() < self._redis_rests_until:
            return None
        from redis import RedisError

        name = f"sentinel:limit:{hashlib.sha256(who.encode()).hexdigest()[:32]}"
        try:
            async with asyncio.timeout(REDIS_TIMEOUT_SECONDS):
                used, milliseconds_left = await self._redis.eval(_COUNT, 1, name, WINDOW_SECONDS)
        except (RedisError, OSError):
            self._redis_rests_until = time.monotonic() + REDIS_REST_SECONDS
            return None
        return used, milliseconds_left / 1000


def _connect(url: str) -> "Redis":
    from redis.asyncio import BlockingConnectionPool, Redis

    try:
        return Redis.from_pool(BlockingConnectionPool.from_url(url, max_connections=50))
    except ValueError as error:
        raise SetupError(f"SENTINEL_REDIS_URL is not valid. {error}") from error
