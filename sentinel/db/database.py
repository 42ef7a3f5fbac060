"""The connection pool, and transactions that can see one namespace only."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, TypeAlias

import asyncpg
import structlog
from asyncpg.pool import PoolConnectionProxy

from sentinel.db.route import Route, find_route
from sentinel.db.url import CONNECT_TIMEOUT_SECONDS
from sentinel.db.watchdog import Loan, Watchdog
from sentinel.errors import InvalidInputError, UnavailableError
from sentinel.schemas.fields import is_namespace
from sentinel.shares import Party, Turns, current_party
from sentinel.telemetry.logs import fault_fields

Row = asyncpg.Record
Connection: TypeAlias = "asyncpg.Connection[Row] | PoolConnectionProxy[Row]"

ACQUIRE_TIMEOUT_SECONDS = 30
HEAVY_WORK_AT_ONCE = 2
# A disk that refused a write counts as full for this long, though a smaller one might fit.
FULL_FOR_SECONDS = 10
_CLOSE_SECONDS = 5
# The timeout frees a namespace's lock from a process that stalls while it holds it.
_BEGIN = (
    "BEGIN{mode}; SET LOCAL sentinel.namespace = '{namespace}';"
    " SET LOCAL idle_in_transaction_session_timeout = '{idle_seconds}s'"
)
# A filter on no column is evaluated once, before any table is read.
_IN_NAMESPACE = """
    SELECT * FROM ({} OFFSET 0) AS own
    WHERE (SELECT set_config('sentinel.namespace', $1, true)) IS NOT NULL
"""
_OUTAGES = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.ReadOnlySQLTransactionError,
)

_log = structlog.get_logger()


class DatabaseDownError(UnavailableError):
    def __init__(self, cause: BaseException) -> None:
        state = f"The database can't be reached ({type(cause).__name__})"
        if isinstance(cause, asyncpg.DiskFullError):
            state = "The database's disk is full"
        elif isinstance(cause, asyncpg.ReadOnlySQLTransactionError):
            state = "The database is read-only"
        super().__init__(f"{state}. Try again shortly.", retry_after_seconds=1)


class Transaction:
    """Runs statements with the namespace as `$1`. Row-level security holds them to it."""

    def __init__(self, connection: Connection, namespace: str) -> None:
        self.connection = connection
        self.namespace = namespace

    async def rows(self, sql: str, *arguments: object) -> list[Row]:
        return await self.connection.fetch(sql, self.namespace, *arguments)

    async def row(self, sql: str, *arguments: object) -> Row | None:
        return await self.connection.fetchrow(sql, self.namespace, *arguments)

    async def value(self, sql: str, *arguments: object) -> Any:
        return await self.connection.fetchval(sql, self.namespace, *arguments)

    async def column(self, sql: str, *arguments: object) -> list[Any]:
        return [row[0] for row in await self.rows(sql, *arguments)]

    async def run(self, sql: str, *arguments: object) -> None:
        await self.connection.execute(sql, self.namespace, *arguments)

    async def run_each(self, sql: str, argument_rows: list[tuple[Any, ...]]) -> None:
        if argument_rows:
            rows = [(self.namespace, *arguments) for arguments in argument_rows]
            await self.connection.executemany(sql, rows)


class Database:
    def __init__(self, pool: "asyncpg.Pool[Row]", route: Route, watchdog: Watchdog) -> None:
        self._pool = pool
        self.route = route
        self._watchdog = watchdog
        # Waiters queue here and not in the pool, so that they all hear of an outage at once.
        self._places = Turns(
            "database work", pool.get_max_size(), wait_seconds=ACQUIRE_TIMEOUT_SECONDS
        )
        self._heavy_work = Turns("heavy work", HEAVY_WORK_AT_ONCE, most_per_tenant=1)
        self._doing_heavy_work: set[asyncio.Task[Any] | None] = set()
        self._last_failed_at: dict[type, float] = {}
        self._begin = _BEGIN + (f"; SET LOCAL ROLE {route.role}" if route.role else "")

    @property
    def was_lately_full(self) -> bool:
        return self._seconds_since(asyncpg.DiskFullError) < FULL_FOR_SECONDS

    def _seconds_since(self, failure: type) -> float:
        return time.monotonic() - self._last_failed_at.get(failure, -math.inf)

    def _outage(self, cause: BaseException) -> DatabaseDownError:
        """Log the cause, at most once a second, and return the error that callers get."""
        if self._seconds_since(type(cause)) > 1:
            self._last_failed_at[type(cause)] = time.monotonic()
            _log.error("database_failed", **fault_fields(cause))
        return DatabaseDownError(cause)

    @asynccontextmanager
    async def connection(self, party: Party | None = None) -> AsyncIterator[Connection]:
        """Lend a connection from `party`'s share of the pool, with no namespace set.

        It is for the few tables that belong to no namespace: the directory and the job queue.
        """
        if self._watchdog.is_down:
            raise DatabaseDownError(TimeoutError())
        await self._places.take(party := party or current_party())
        loan = Loan()
        self._watchdog.loans.add(loan)
        try:
            connection = loan.connection = await self._acquire()
            try:
                yield connection
            except _OUTAGES as error:
                raise self._outage(error) from error
            finally:
                with suppress(*_OUTAGES):
                    await self._pool.release(connection)
        finally:
            self._watchdog.loans.discard(loan)
            self._places.give_back(party)

    @asynccontextmanager
    async def heavy_work(self, namespace: str) -> AsyncIterator[None]:
        """Wait for a turn at work that reads or rewrites a whole namespace, such as a verify.

        Enter it before any transaction. A task that has a turn already keeps it.
        """
        if (task := asyncio.current_task()) in self._doing_heavy_work:
            yield
            return
        async with self._heavy_work.turn(current_party(namespace)):
            self._doing_heavy_work.add(task)
            try:
                yield
            finally:
                self._doing_heavy_work.discard(task)

    async def _acquire(self) -> "PoolConnectionProxy[Row]":
        if self._watchdog.is_down:
            raise DatabaseDownError(TimeoutError())
        try:
            return await self._pool.acquire()
        except (*_OUTAGES, asyncpg.PostgresError) as error:
            raise self._outage(error) from error

    @asynccontextmanager
    async def turn(self, name: str) -> AsyncIterator[bool]:
        """Try for a lock that one process holds at a time, on a connection outside the pool."""
        async with AsyncExitStack() as stack:
            try:
                connection = await self.route.connect(command_timeout=CONNECT_TIMEOUT_SECONDS)
                stack.callback(connection.terminate)
                # A transaction's lock, since a pooler would hand a session's to someone else.
                await connection.execute("BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0")
                sql = "SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0))"
                is_mine = await connection.fetchval(sql, name)
            except (*_OUTAGES, asyncpg.PostgresError) as error:
                raise self._outage(error) from error
            yield is_mine
            with suppress(*_OUTAGES):
                await connection.execute("ROLLBACK")

    @asynccontextmanager
    async def transaction(
        self, namespace: str, *, snapshot: bool = False
    ) -> AsyncIterator[Transaction]:
        """Open a transaction on one namespace. A `snapshot` only reads, and sees one moment."""
        # The name's pattern makes it safe as a literal, which saves a round trip.
        begin = self._begin.format(
            namespace=checked_namespace(namespace),
            mode=" ISOLATION LEVEL REPEATABLE READ READ ONLY" if snapshot else "",
            idle_seconds=0 if snapshot else 30,
        )
        async with self.connection(current_party(namespace)) as connection:
            try:
                await connection.execute(begin)
                yield Transaction(connection, namespace)
            except BaseException:
                with suppress(*_OUTAGES):
                    await connection.execute("ROLLBACK")
                raise
            await connection.execute("COMMIT")

    async def read(self, namespace: str, sql: str, *arguments: object) -> list[Row]:
        """Run one SELECT as a transaction would, but in one round trip and not three."""
        if self.route.role:
            # A role has to be taken before the statement is planned.
            async with self.transaction(namespace) as transaction:
                return await transaction.rows(sql, *arguments)
        async with self.connection(current_party(namespace)) as connection:
            return await connection.fetch(_IN_NAMESPACE.format(sql), namespace, *arguments)

    async def namespaces(self) -> list[str]:
        async with self.connection() as connection:
            return [
                row[0] for row in await connection.fetch("SELECT name FROM namespaces ORDER BY 1")
            ]


def checked_namespace(name: str) -> str:
    if not is_namespace(name):
        raise InvalidInputError(
            "namespace: Must be 1 to 63 letters, digits and ._- and start with a letter or digit"
        )
    return name


@asynccontextmanager
async def open_database(url: str, pool_size: int) -> AsyncIterator[Database]:
    route = await find_route(url)
    pool = await asyncpg.create_pool(
        min_size=0, max_size=pool_size, reset=_leave_as_is, **route.options
    )
    watchdog = Watchdog(route)
    watching = asyncio.create_task(watchdog.watch())
    try:
        yield Database(pool, route, watchdog)
    finally:
        watching.cancel()
        with suppress(*_OUTAGES):
            await asyncio.wait_for(pool.close(), _CLOSE_SECONDS)


async def _leave_as_is(_connection: object) -> None:
    """Skip the pool's reset, a wasted round trip where nothing outlives a transaction."""
