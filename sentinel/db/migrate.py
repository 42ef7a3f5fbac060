"""Bring a database's schema up to this program's, safely when several start at once."""

import logging
import shutil
import tempfile
from pathlib import Path

import asyncpg

from sentinel.db.database import CONNECT_TIMEOUT_SECONDS, Row
from sentinel.errors import SetupError

MIGRATIONS = Path(__file__).parent / "migrations"
_LOCK = 0x53454E54


def known_migrations() -> list[str]:
    return sorted(path.stem for path in MIGRATIONS.glob("*.sql"))


async def migrate(url: str, wanted: list[str] | None = None) -> None:
    """`wanted` stops at an earlier schema, which an older backup can be loaded into."""
    wanted = wanted or known_migrations()
    connection = await connect(url)
    try:
        if await _has(connection, wanted):
            return
        await connection.execute("SELECT pg_advisory_lock($1)", _LOCK)
        if not await _has(connection, wanted):
            await _apply(connection, wanted)
    except asyncpg.InsufficientPrivilegeError as error:
        raise SetupError(
            f"The database user can't create Sentinel's tables ({error}). Make it the owner."
        ) from error
    finally:
        await connection.close()


async def connect(url: str) -> "asyncpg.Connection[Row]":
    try:
        return await asyncpg.connect(url, timeout=CONNECT_TIMEOUT_SECONDS)
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        cause = str(error) or type(error).__name__
        raise SetupError(
            f"Can't connect to PostgreSQL: {cause}. Check SENTINEL_DATABASE_URL."
        ) from error


async def _has(connection: "asyncpg.Connection[Row]", wanted: list[str]) -> bool:
    try:
        rows = await connection.fetch("SELECT migration_id FROM public._pogo_migration")
    except asyncpg.UndefinedTableError:
        return False
    applied = {row[0] for row in rows}
    if newer := applied.difference(known_migrations()):
        raise SetupError(
            f"This database was upgraded by a newer Sentinel (migration {max(newer)}). "
            "Upgrade this program; nothing was changed."
        )
    return applied.issuperset(wanted)


async def _apply(connection: "asyncpg.Connection[Row]", wanted: list[str]) -> None:
    # Imported here because most starts have nothing to migrate.
    from pgqueuer import Queries
    from pogo_core.util.migrate import apply

    await Queries.from_asyncpg_connection(connection).upgrade()
    quiet = logging.getLogger("sentinel.migrations")
    quiet.setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        for name in wanted:
            shutil.copy(MIGRATIONS / f"{name}.sql", folder)
        await apply(connection, Path(folder), schema_name="public", logger=quiet)
