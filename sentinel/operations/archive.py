"""The backup format: a zip of PostgreSQL COPY text, one member for each namespace and table."""

from datetime import datetime

from msgspec import Struct

from sentinel.db.database import Connection

FORMAT = 1
MANIFEST = "manifest.json"


class SavedNamespace(Struct, kw_only=True):
    """`rows` is by table. `jobs` were waiting, and are each a name and a JSON payload."""

    rows: dict[str, int]
    jobs: list[tuple[str, str]]


class Manifest(Struct, kw_only=True):
    """`migrations` says which schema the rows fit, and `columns` lists tables in loading order."""

    format: int
    made_at: datetime
    migrations: list[str]
    columns: dict[str, list[str]]
    namespaces: dict[str, SavedNamespace]

    def contents(self) -> str:
        rows = sum(sum(saved.rows.values()) for saved in self.namespaces.values())
        count = len(self.namespaces)
        return f"{count} namespace{'' if count == 1 else 's'} ({rows:,} rows)"


def member_name(namespace: str, table: str) -> str:
    return f"{namespace}/{table}.tsv"


def owner_column(table: str) -> str:
    return "name" if table == "namespaces" else "namespace"


async def stored_columns(connection: Connection) -> dict[str, list[str]]:
    """Read from the catalogue, so that no table can be forgotten. Parents were created first.

    A restored namespace gets a new `epoch`, which makes running servers rebuild its index.
    """
    rows = await connection.fetch(
        """SELECT relname, array_agg(quote_ident(attname) ORDER BY attnum)
           FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
           WHERE attnum > 0 AND NOT attisdropped AND attgenerated = ''
             AND (relname, attname) <> ('namespaces', 'epoch')
             AND (pg_class.oid = 'namespaces'::regclass OR pg_class.oid IN (
                  SELECT conrelid FROM pg_constraint WHERE confrelid = 'namespaces'::regclass))
           GROUP BY pg_class.oid, relname ORDER BY pg_class.oid"""
    )
    return {row[0]: row[1] for row in rows}
