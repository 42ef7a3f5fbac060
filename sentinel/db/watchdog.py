"""Tells a slow statement from a server that has stopped answering.

A timeout on every statement would end backups and large erasures too. So when a connection has
been out for a while, a new one asks whether the server is there.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

import asyncpg
import structlog
from asyncpg.pool import PoolConnectionProxy

from sentinel.db.route import Route

PATIENCE_SECONDS = 1
PROBE_SECONDS = 4
# One late probe may only mean that this process was busy.
SILENCES_THAT_MEAN_DOWN = 2

_log = structlog.get_logger()


@dataclass(eq=False)
class Loan:
    since: float = field(default_factory=time.monotonic)
    connection: "PoolConnectionProxy[asyncpg.Record] | None" = None


class Watchdog:
    def __init__(self, route: Route) -> None:
        self._route = route
        self._silences = 0
        self.loans: set[Loan] = set()

    @property
    def is_down(self) -> bool:
        return self._silences >= SILENCES_THAT_MEAN_DOWN

    async def watch(self) -> None:
        while True:
            if not self._silences:
                await asyncio.sleep(PATIENCE_SECONDS)
            overdue = time.monotonic() - PATIENCE_SECONDS
            if self._silences or any(loan.since < overdue for loan in self.loans):
                await self._check()

    async def _check(self) -> None:
        lent = [loan.connection for loan in self.loans if loan.connection]
        try:
            backends = await self._backends()
        except TimeoutError:
            self._silences += 1
            if self.is_down:
                _log.warning("database_silent")
                self._cut(
                    sparing=[], among=[one.connection for one in self.loans if one.connection]
                )
        except (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError):
            self._silences = 0
        except OSError:
            # Nothing is there, so a connection that seems open is waiting for nobody. But one
            # failed look-up, or a server that is closing gracefully, must not cut work short.
            self._silences += 1
            if self.is_down:
                self._cut(sparing=[], among=lent)
            await asyncio.sleep(PATIENCE_SECONDS)
        else:
            self._silences = 0
            if not self._route.is_pooled:
                # After a failover another server answers, and knows nothing of our connections.
                self._cut(sparing=backends, among=lent)

    async def _backends(self) -> list[int]:
        async with asyncio.timeout(PROBE_SECONDS):
            connection = await self._route.connect()
            try:
                return [
                    row[0] for row in await connection.fetch("SELECT pid FROM pg_stat_activity")
                ]
            finally:
                connection.terminate()

    @staticmethod
    def _cut(sparing: list[int], among: "list[PoolConnectionProxy[asyncpg.Record]]") -> None:
        for connection in among:
            with suppress(asyncpg.InterfaceError):  # It has gone back to the pool.
                if connection.get_server_pid() not in sparing:
                    connection.terminate()
