"""Rewrite the embedded database's files, so that they hold nothing that was deleted from it."""

import asyncio
import shutil
import time
from collections.abc import AsyncIterator

import asyncpg

from sentinel.db.embedded import cluster
from sentinel.db.embedded.server import EmbeddedPostgres
from sentinel.db.route import OwnConnection, connect
from sentinel.errors import ConflictError
from sentinel.paths import LEAST_FREE_BYTES

WAIT_SECONDS = 120
_POLL_SECONDS = 0.1

_TABLES = """
    SELECT oid::regclass::text FROM pg_class
    WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace ORDER BY 1
"""
# A second copy of the largest table, and the log of every rewrite, which checkpoints bound.
_ROOM_NEEDED = """
    SELECT max(size) + least(sum(size), 2 * pg_size_bytes(current_setting('max_wal_size')))
    FROM unnest($1::text[]) AS name, pg_total_relation_size(name::regclass) AS size
"""
_FORGET_SAMPLES = """
    DELETE FROM pg_statistic
    WHERE starelid IN (SELECT oid FROM pg_class WHERE relnamespace = 'public'::regnamespace)
"""
_OLDER_TRANSACTION = """
    SELECT true FROM pg_stat_activity
    WHERE pid <> pg_backend_pid()
      AND greatest(age(backend_xid), age(backend_xmin)) >= age($1::text::xid8::xid)
"""
_NEWEST_SEGMENT = "SELECT max(name) FROM pg_ls_waldir() WHERE length(name) = 24"
_CURRENT_SEGMENT = "SELECT pg_walfile_name(pg_current_wal_insert_lsn())"


async def purge(server: EmbeddedPostgres) -> None:
    """Drop old row versions, the planner's samples of them, and the logs.

    Servers can keep running. Each table is locked while it is rewritten.
    """
    connection = await connect(server.url_for(cluster.DATABASE, role=cluster.ADMIN_ROLE))
    try:
        tables = [row[0] for row in await connection.fetch(_TABLES)]
        _check_room(server, int(await connection.fetchval(_ROOM_NEEDED, tables)))
        await _outlast_transactions(connection)
        for table in tables:
            await _rewrite(connection, table)
        # Deleted first, since ANALYZE leaves the samples of a table that is now empty.
        await connection.execute(f"{_FORGET_SAMPLES}; ANALYZE")
        await _outlast_transactions(connection)
        await _rewrite(connection, "pg_statistic")
        await _drop_write_ahead_log(connection)
        server.log.write_bytes(b"")
    finally:
        await connection.close()


def _check_room(server: EmbeddedPostgres, rewritten_bytes: int) -> None:
    """Refuse what would fill the disk, since PostgreSQL stops when it can't write its log."""
    needed = rewritten_bytes + 2 * LEAST_FREE_BYTES
    if (free := shutil.disk_usage(server.socket_folder).free) < needed:
        raise ConflictError(
            f"The purge needs {needed // 2**20 + 1} MiB free on the database's disk, which has "
            f"{free // 2**20}. Nothing was purged."
        )


async def _outlast_transactions(connection: OwnConnection) -> None:
    """Wait until nothing can still read a deleted row, since a rewrite keeps any such row."""
    newest = await connection.fetchval("SELECT pg_current_xact_id()::text")
    async for _ in _tries():
        if not await connection.fetchval(_OLDER_TRANSACTION, newest):
            return


async def _rewrite(connection: OwnConnection, table: str) -> None:
    # Waiting long for the lock would hold up every query that came after.
    await connection.execute("SET lock_timeout = '200ms'")
    async for _ in _tries():
        try:
            await connection.execute(f"VACUUM FULL {table}")
        except asyncpg.LockNotAvailableError:
            continue
        await connection.execute("RESET lock_timeout")
        return


async def _drop_write_ahead_log(connection: OwnConnection) -> None:
    """Move past every segment that exists, spare ones too, and have them deleted and not reused."""
    await connection.execute("ALTER SYSTEM SET wal_recycle = off")
    try:
        await connection.execute("SELECT pg_reload_conf()")
        await connection.execute("CHECKPOINT")
        newest = await connection.fetchval(_NEWEST_SEGMENT)
        while await connection.fetchval(_CURRENT_SEGMENT) <= newest:
            # A segment that holds nothing isn't left.
            await connection.execute("SELECT pg_create_restore_point('purge'), pg_switch_wal()")
        await connection.execute("CHECKPOINT")
    finally:
        await connection.execute("ALTER SYSTEM RESET wal_recycle")
        await connection.execute("SELECT pg_reload_conf()")


async def _tries() -> AsyncIterator[None]:
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        yield
        await asyncio.sleep(_POLL_SECONDS)
    raise ConflictError(
        f"A transaction, such as a backup's or a verify's, stayed open for {WAIT_SECONDS} seconds, "
        "so the purge is not complete. Run it again once that has ended."
    )
