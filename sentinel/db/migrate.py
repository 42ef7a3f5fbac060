"""Bring a database's schema up to this program's, safely when several start at once."""

import logging
import shutil
import tempfile
from pathlib import Path

import asyncpg

from sentinel.db.database import Connection
from sentinel.db.route import PLAIN_ROLE, SKIPS_ROW_SECURITY, OwnConnection
from sentinel.db.route import connect as connect
from sentinel.errors import SetupError

MIGRATIONS = Path(__file__).parent / "migrations"
_LOCK = 0x53454E54
# A user who would skip row-level security works as the plain role, which needs that user's tables.
_GRANTS = f"""
    SELECT string_agg(format('GRANT ALL ON %s TO {PLAIN_ROLE}', oid::regclass), '; ')
    FROM pg_class
    WHERE {SKIPS_ROW_SECURITY} AND relkind IN ('r', 'v', 'S')
      AND relnamespace = 'public'::regnamespace AND pg_has_role(relowner, 'USAGE')
      AND relowner = (SELECT relowner FROM pg_class WHERE oid = to_regclass('namespaces'))
      AND NOT has_table_privilege('{PLAIN_ROLE}', oid, 'SELECT')
"""


def known_migrations() -> list[str]:
    return sorted(path.stem for path in MIGRATIONS.glob("*.sql"))


async def migrate(url: str, wanted: list[str] | None = None) -> None:
    """Apply the migrations that are missing. `wanted` stops at an earlier schema."""
    wanted = wanted or known_migrations()
    connection = await connect(url)
    try:
        if await _has(connection, wanted) and not await connection.fetchval(_GRANTS):
            return
        # One transaction: an upgrade is all or nothing, and a pooler keeps it on one connection.
        async with connection.transaction():
            await connection.execute("SELECT pg_advisory_xact_lock($1)", _LOCK)
            if not await _has(connection, wanted):
                await _apply(connection, wanted)
            if grants := await connection.fetchval(_GRANTS):
                await connection.execute(grants)
    except asyncpg.InsufficientPrivilegeError as error:
        raise SetupError(
            f"The database user can't create Sentinel's tables ({error}). Make it the owner."
        ) from error
    finally:
        await connection.close()


async def applied_migrations(connection: "Connection | OwnConnection") -> list[str]:
    """List the database's migrations, in order. One that this program lacks is an error."""
    sql = "SELECT true FROM pg_tables WHERE (schemaname, tablename) = ('public', '_pogo_migration')"
    if not await connection.fetchval(sql):
        return []
    rows = await connection.fetch("SELECT migration_id FROM public._pogo_migration")
    applied = {row[0] for row in rows}
    if newer := applied.difference(known_migrations()):
        raise SetupError(
            f"This database was upgraded by a newer Sentinel (migration {max(newer)}). "
            "Upgrade this program; nothing was changed."
        )
    return sorted(applied)


async def _has(connection: OwnConnection, wanted: list[str]) -> bool:
    return set(wanted) <= set(await applied_migrations(connection))


async def _apply(connection: OwnConnection, wanted: list[str]) -> None:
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
