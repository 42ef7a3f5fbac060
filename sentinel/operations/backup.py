"""Everything that a namespace holds, from one moment, while servers keep running."""

import errno
import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from sentinel.db.database import Transaction
from sentinel.db.jobs import waiting_jobs
from sentinel.db.migrate import applied_migrations
from sentinel.errors import InvalidInputError, NotFoundError
from sentinel.ledger.journal import Journal
from sentinel.operations.archive import (
    FORMAT,
    MANIFEST,
    Manifest,
    SavedNamespace,
    member_name,
    owner_column,
    stored_columns,
)
from sentinel.schemas import codec


async def back_up(journal: Journal, target: Path, only: str | None = None) -> Manifest:
    """Write a backup in the database's own format, whole or not at all, for its owner alone."""
    async with journal.database.connection() as connection:
        migrations = await applied_migrations(connection)
        columns = await stored_columns(connection)
    if not migrations:
        raise NotFoundError("This database holds nothing of Sentinel's to back up.")
    manifest = Manifest(
        format=FORMAT,
        made_at=journal.clock(),
        migrations=migrations,
        columns=columns,
        namespaces={},
    )
    try:
        with (
            _new_file(target) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            for namespace in await journal.namespaces(only):
                async with journal.database.transaction(namespace, snapshot=True) as snapshot:
                    # It may have been erased since it was listed.
                    if await snapshot.value("SELECT true FROM namespaces WHERE name = $1"):
                        manifest.namespaces[namespace] = await _save(snapshot, archive, columns)
            archive.writestr(MANIFEST, codec.encode(manifest))
    except OSError as error:
        raise InvalidInputError(f"{target} can't be written: {error.strerror}.") from error
    return manifest


@contextmanager
def _new_file(target: Path) -> Iterator[BinaryIO]:
    """Open a file that takes its name only once it is whole and on disk.

    Where the file system allows, it has no name until then, so not even a kill leaves a part.
    """
    draft = None
    try:
        descriptor = os.open(target.parent, os.O_TMPFILE | os.O_WRONLY, 0o600)
    except (AttributeError, OSError):
        descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=".backup-")
        draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
            if draft is None:
                # Any `src_dir_fd` makes Python follow the link to the open file.
                os.link(f"/proc/self/fd/{descriptor}", target, src_dir_fd=descriptor)
            elif target.exists():
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
            else:
                draft.rename(target)
    finally:
        if draft:
            draft.unlink(missing_ok=True)


async def _save(
    snapshot: Transaction, archive: zipfile.ZipFile, columns: dict[str, list[str]]
) -> SavedNamespace:
    await snapshot.connection.execute("SET LOCAL DateStyle = ISO")
    rows = {}
    for table, names in columns.items():
        query = f"SELECT {', '.join(names)} FROM {table} WHERE {owner_column(table)} = $1"
        with archive.open(member_name(snapshot.namespace, table), "w", force_zip64=True) as member:
            status = await snapshot.connection.copy_from_query(
                query, snapshot.namespace, output=cast("BinaryIO", member)
            )
        rows[table] = int(status.split()[-1])
    return SavedNamespace(rows=rows, jobs=await waiting_jobs(snapshot))
