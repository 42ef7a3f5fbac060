"""Load a backup in one transaction, never over anything that is already there."""

import asyncio
import json
import secrets
import time
import zipfile
import zlib
from collections.abc import AsyncIterator, Iterable
from io import BytesIO
from pathlib import Path

import asyncpg

from sentinel.db import migrate
from sentinel.db.database import Connection, checked_namespace
from sentinel.db.jobs import enqueue
from sentinel.errors import ConflictError, InvalidInputError, NotFoundError, SetupError
from sentinel.operations.archive import (
    FORMAT,
    MANIFEST,
    Manifest,
    member_name,
    owner_column,
    stored_columns,
)
from sentinel.schemas import codec
from sentinel.schemas.fields import MAX_BODY_BYTES

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, KeyError, EOFError),
    *(asyncpg.DataError, asyncpg.IntegrityConstraintViolationError),
)
_LARGEST_MANIFEST_BYTES = 16 * MAX_BODY_BYTES
_BATCH_BYTES = 2**19
# In the formats that had triggers, those fill these two tables as the decisions are loaded.
_FILLED_BY_TRIGGERS = ("tallies", "queue_entries")


async def restore(url: str, source: Path, only: str | None = None) -> Manifest:
    """Load a backup's namespaces, or just one. Restores take turns, and lock nobody else's rows."""
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = _read_manifest(archive, only)
            await migrate.migrate(url)
            connection = await migrate.connect(url)
            try:
                async with connection.transaction():
                    await _restore(connection, archive, manifest)
                await connection.execute(f"ANALYZE {', '.join(await stored_columns(connection))}")
            finally:
                await connection.close()
    except _DAMAGE as error:
        raise InvalidInputError(
            f"{source} is damaged, or is not a Sentinel backup. Nothing was restored."
        ) from error
    return manifest


def _read_manifest(archive: zipfile.ZipFile, only: str | None) -> Manifest:
    with archive.open(MANIFEST) as member:
        manifest = codec.decode(member.read(_LARGEST_MANIFEST_BYTES), Manifest)
    if manifest.format > FORMAT or set(manifest.migrations) - set(migrate.known_migrations()):
        raise SetupError("This backup was made by a newer Sentinel. Upgrade this program.")
    if only is not None:
        if only not in manifest.namespaces:
            raise NotFoundError(f"The backup has no namespace {only!r}.")
        manifest.namespaces = {only: manifest.namespaces[only]}
    return manifest


async def _restore(connection: Connection, archive: zipfile.ZipFile, manifest: Manifest) -> None:
    await connection.execute("SELECT pg_advisory_xact_lock(hashtextextended('restore', 0))")
    sql = "SELECT min(name) FROM namespaces WHERE name = ANY($1)"
    if taken := await connection.fetchval(sql, list(manifest.namespaces)):
        raise ConflictError(
            f"The namespace {taken!r} is already here, and a restore overwrites nothing. "
            "Restore into a new database or data folder, or erase that namespace first."
        )
    is_in_use = await connection.fetchval("SELECT EXISTS (SELECT FROM namespaces)")
    is_current = set(manifest.migrations) == set(migrate.known_migrations())
    await (_load if is_current else _load_and_upgrade)(connection, archive, manifest, is_in_use)
    for saved in manifest.namespaces.values():
        for name, payload in saved.jobs:
            await enqueue(connection, name, json.loads(payload))


async def _load_and_upgrade(
    connection: Connection, archive: zipfile.ZipFile, manifest: Manifest, is_in_use: bool
) -> None:
    """Build the schema of the backup's day aside, load and migrate it, and move the rows over."""
    aside = f"restore_{secrets.token_hex(8)}"
    home = await connection.fetchval("SHOW search_path")
    set_path = "SELECT set_config('search_path', $1, true)"
    await connection.execute(f"CREATE SCHEMA {aside}")
    await connection.execute(set_path, f"{aside}, {home}")
    known = migrate.known_migrations()
    await _apply(connection, [name for name in known if name in manifest.migrations])
    await _load(connection, archive, manifest, is_in_use)
    await _apply(connection, [name for name in known if name not in manifest.migrations])
    await connection.execute(set_path, home)
    columns = await stored_columns(connection)
    for table in await _without_derived(connection, columns):
        for namespace in manifest.namespaces:
            await _insert(connection, namespace, table, columns[table], f"{aside}.{table}")
    await connection.execute(f"DROP SCHEMA {aside} CASCADE")


async def _apply(connection: Connection, migrations: list[str]) -> None:
    for name in migrations:
        script = (migrate.MIGRATIONS / f"{name}.sql").read_text()
        await connection.execute(script.partition("-- migrate: rollback")[0])


async def _load(
    connection: Connection, archive: zipfile.ZipFile, manifest: Manifest, is_in_use: bool
) -> None:
    columns = await stored_columns(connection)
    # Names are held to the catalogue's, so a doctored manifest can't write SQL.
    if _as_sets(columns) != _as_sets(manifest.columns):
        raise ConflictError(
            "This backup's tables are not those of its format. Nothing was restored."
        )
    for table in await _without_derived(connection, columns):
        names = manifest.columns[table]
        # COPY can't write to a table under row-level security, so rows pass through this one.
        await connection.execute(
            f"CREATE TEMPORARY TABLE incoming AS SELECT {', '.join(names)} FROM {table} LIMIT 0"
        )
        for namespace, saved in manifest.namespaces.items():
            loaded = 0
            async for batch in _batches(archive, member_name(namespace, table), rests=is_in_use):
                await connection.copy_to_table("incoming", source=batch)
                loaded += await _insert(connection, namespace, table, names, "incoming")
                await connection.execute("TRUNCATE incoming")
            if loaded != saved.rows[table]:
                raise zipfile.BadZipFile("Rows are missing.")
        await connection.execute("DROP TABLE incoming")


async def _batches(archive: zipfile.ZipFile, name: str, *, rests: bool) -> AsyncIterator[BytesIO]:
    """Yield a member's rows a few at a time. With `rests`, pause for as long as each batch took.

    Every commit waits for the log that came before it, so a load at full speed slows all writers.
    """
    with archive.open(name) as member:
        while rows := member.read(_BATCH_BYTES):
            started = time.monotonic()
            yield BytesIO(rows if rows.endswith(b"\n") else rows + member.readline())
            if rests:
                await asyncio.sleep(time.monotonic() - started)


async def _without_derived(connection: Connection, tables: Iterable[str]) -> list[str]:
    has_triggers = await connection.fetchval(
        "SELECT true FROM pg_trigger WHERE tgrelid = 'decisions'::regclass AND tgname = 'count_new'"
    )
    return [table for table in tables if not (has_triggers and table in _FILLED_BY_TRIGGERS)]


async def _insert(
    connection: Connection, namespace: str, table: str, names: list[str], source: str
) -> int:
    """Copy one namespace's rows from the table `source`, and count them."""
    listed, own = ", ".join(names), f"'{checked_namespace(namespace)}'"
    status = await connection.execute(
        f"""SET LOCAL sentinel.namespace = {own};
            INSERT INTO {table} ({listed})
            SELECT {listed} FROM {source} WHERE {owner_column(table)} = {own}"""
    )
    return int(status.split()[-1])


def _as_sets(columns: dict[str, list[str]]) -> dict[str, set[str]]:
    return {table: set(names) for table, names in columns.items()}
