"""Load a backup in one transaction, never over anything that is already there."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import BinaryIO, cast

import asyncpg

from sentinel.db.database import Connection, checked_namespace
from sentinel.db.jobs import enqueue
from sentinel.db.migrate import connect, known_migrations, migrate
from sentinel.errors import ConflictError, InvalidInputError, NotFoundError, SetupError
from sentinel.operations.archive import FORMAT, MANIFEST, Manifest, member_name, stored_columns
from sentinel.schemas import codec
from sentinel.schemas.fields import MAX_BODY_BYTES

_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, EOFError, asyncpg.DataError)
_LARGEST_MANIFEST_BYTES = 16 * MAX_BODY_BYTES


async def restore(url: str, source: Path, only: str | None = None) -> Manifest:
    """An older backup is loaded into the schema that it was made from, which is then migrated."""
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = _read_manifest(archive, only)
            await migrate(url, manifest.migrations)
            connection = await connect(url)
            try:
                async with connection.transaction():
                    await _load(connection, archive, manifest)
            finally:
                await connection.close()
    except _DAMAGE as error:
        raise InvalidInputError(
            f"{source} is damaged, or is not a Sentinel backup. Nothing was restored."
        ) from error
    await migrate(url)
    return manifest


def _read_manifest(archive: zipfile.ZipFile, only: str | None) -> Manifest:
    with archive.open(MANIFEST) as member:
        manifest = codec.decode(member.read(_LARGEST_MANIFEST_BYTES), Manifest)
    if manifest.format > FORMAT or set(manifest.migrations) - set(known_migrations()):
        raise SetupError("This backup was made by a newer Sentinel. Upgrade this program.")
    if only is not None:
        if only not in manifest.namespaces:
            raise NotFoundError(f"The backup has no namespace {only!r}.")
        manifest.namespaces = {only: manifest.namespaces[only]}
    return manifest


async def _load(connection: Connection, archive: zipfile.ZipFile, manifest: Manifest) -> None:
    # Table and column names come from the catalogue, so a doctored manifest can't write SQL.
    columns = await stored_columns(connection)
    if columns != manifest.columns:
        raise ConflictError("This backup is of an older format. Restore it into a new database.")
    sql = "SELECT min(name) FROM namespaces WHERE name = ANY($1)"
    if taken := await connection.fetchval(sql, list(manifest.namespaces)):
        raise ConflictError(
            f"The namespace {taken!r} is already here, and a restore overwrites nothing. "
            "Restore into a new database or data folder, or erase that namespace first."
        )
    for table, names in columns.items():
        # COPY can't write to a table under row-level security, so rows pass through this one.
        await connection.execute(
            f"""CREATE TEMPORARY TABLE incoming AS SELECT {", ".join(names)} FROM {table} LIMIT 0;
                ALTER TABLE {table} DISABLE TRIGGER USER"""
        )
        for namespace, saved in manifest.namespaces.items():
            if saved.rows[table]:
                with archive.open(member_name(namespace, table)) as member:
                    await connection.copy_to_table("incoming", source=cast("BinaryIO", member))
                await connection.execute(
                    f"""SET LOCAL sentinel.namespace = '{checked_namespace(namespace)}';
                        INSERT INTO {table} ({", ".join(names)}) SELECT * FROM incoming;
                        TRUNCATE incoming"""
                )
        await connection.execute(
            f"DROP TABLE incoming; ALTER TABLE {table} ENABLE TRIGGER USER; ANALYZE {table}"
        )
    for saved in manifest.namespaces.values():
        for name, payload in saved.jobs:
            await enqueue(connection, name, json.loads(payload))
