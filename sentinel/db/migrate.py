"""Bring a database's schema up to this program's, safely when several start at once."""

import logging
from pathlib import Path

import asyncpg

from sentinel.db.database import CONNECT_TIMEOUT_SECONDS, Row
from sentinel.errors import SetupError

MIGRATIONS = Path(__file__).parent / "migrations"
_LOCK = 0x53454E54


async def migrate(url: str) -> None:
    connection = await _connect(url)
    try:
        if await _is_current(connection):
            return
        await connection.execute("SELECT pg_advisory_lock($1)", _LOCK)
        if not await _is_current(connection):
            await _apply(connection)
    except asyncpg.InsufficientPrivilegeError as error:
        raise SetupError(
            f"The database user can't create Sentinel's tables ({error}). Make it the owner."
        ) from error
    finally:
        await connection.close()


async def _connect(url: str) -> "asyncpg.Connection[Row]":
    try:
        return await asyncpg.connect(url, timeout=CONNECT_TIMEOUT_SECONDS)
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        cause = str(error) or type(error).__name__
        raise SetupError(
            f"Can't connect to PostgreSQL: {cause}. Check SENTINEL_DATABASE_URL."
        ) from error


async def _is_current(connection: "asyncpg.Connection[Row]") -> bool:
    try:
        rows = await connection.fetch("SELECT migration_id FROM public._pogo_migration")
    except asyncpg.UndefinedTableError:
        return False
    applied = {row[0] for row in rows}
    known = {path.stem for path in MIGRATIONS.glob("*.sql")}
    if newer := applied - known:
        raise SetupError(
            f"This database was upgraded by a newer Sentinel (migration {max(newer)}). "
            "Upgrade this program; nothing was changed."
        )
    return applied == known


async def _apply(connection: "asyncpg.Connection[Row]") -> None:
    # Imported here because most starts have nothing to migrate.
    from pgqueuer import Queries
    from pogo_core.util.migrate import apply

    await Queries.from_asyncpg_connection(connection).upgrade()
    quiet = logging.getLogger("sentinel.migrations")
    quiet.setLevel(logging.ERROR)
    await apply(connection, MIGRATIONS, schema_name="public", logger=quiet)
