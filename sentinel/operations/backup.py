"""Everything that a namespace holds, from one moment, while servers keep running."""

import os
import tempfile
import zipfile
from pathlib import Path
from typing import BinaryIO, cast

from sentinel.db.database import Transaction
from sentinel.db.migrate import known_migrations
from sentinel.errors import InvalidInputError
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

_WAITING_JOBS = """
    SELECT entrypoint, convert_from(payload, 'UTF8') FROM pgqueuer
    WHERE convert_from(payload, 'UTF8')::json ->> 'namespace' = $1 ORDER BY id
"""


async def back_up(journal: Journal, target: Path, only: str | None = None) -> Manifest:
    """The file appears whole or not at all, and only its owner can read it."""
    async with journal.database.connection() as connection:
        columns = await stored_columns(connection)
    manifest = Manifest(
        format=FORMAT,
        made_at=journal.clock(),
        migrations=known_migrations(),
        columns=columns,
        namespaces={},
    )
    try:
        with tempfile.NamedTemporaryFile(dir=target.parent, prefix=".backup-") as draft:
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for namespace in await journal.namespaces(only):
                    async with journal.database.transaction(namespace, snapshot=True) as snapshot:
                        manifest.namespaces[namespace] = await _save(snapshot, archive, columns)
                archive.writestr(MANIFEST, codec.encode(manifest))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, target)
    except OSError as error:
        raise InvalidInputError(f"{target} can't be written: {error.strerror}.") from error
    return manifest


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
    jobs = [(row[0], row[1]) for row in await snapshot.rows(_WAITING_JOBS)]
    return SavedNamespace(rows=rows, jobs=jobs)
