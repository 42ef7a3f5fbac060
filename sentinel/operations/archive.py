"""The backup format: a zip of PostgreSQL COPY text, one member for each namespace and table."""

from datetime import datetime
from graphlib import TopologicalSorter

from msgspec import Struct

from sentinel.db.database import Connection

FORMAT = 1
MANIFEST = "manifest.json"


class SavedNamespace(Struct, kw_only=True):
    """`rows` is by table. `jobs` were waiting, and are each a name and a JSON payload."""

    rows: dict[str, int]
    jobs: list[tuple[str, str]]


class Manifest(Struct, kw_only=True):
    """`migrations` says which schema the rows fit, and `columns` is by table."""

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
    """List the columns of each table that a namespace has rows in, parents before children.

    They are read from the catalogue, so that no table can be forgotten. A namespace's `epoch` is
    left out: a restored one gets a new one, which makes running servers rebuild its index.
    """
    rows = await connection.fetch(
        """SELECT relname AS name,
                  ARRAY(SELECT quote_ident(attname) FROM pg_attribute
                        WHERE attrelid = own.oid AND attnum > 0 AND NOT attisdropped
                          AND attgenerated = '' AND (relname, attname) <> ('namespaces', 'epoch')
                        ORDER BY attnum) AS columns,
                  ARRAY(SELECT parent.relname FROM pg_constraint
                        JOIN pg_class AS parent ON parent.oid = confrelid
                        WHERE conrelid = own.oid AND confrelid <> own.oid) AS parents
           FROM pg_class AS own
           WHERE oid = 'namespaces'::regclass OR oid IN (
               SELECT conrelid FROM pg_constraint WHERE confrelid = 'namespaces'::regclass)
           ORDER BY relname"""
    )
    columns = {row["name"]: row["columns"] for row in rows}
    order = TopologicalSorter({row["name"]: row["parents"] for row in rows}).static_order()
    return {table: columns[table] for table in order}
