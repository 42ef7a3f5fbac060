"""Where each imported memory came from, so that the next import can recognise it."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import datetime

from sentinel.db.database import Database, Row, Transaction
from sentinel.memory.rows import IS_CURRENT
from sentinel.schemas import codec
from sentinel.schemas.fields import Category
from sentinel.schemas.memory import MemoryInput
from sentinel.shares import giving_way


def exact_digest(*parts: object) -> str:
    """Hash values exactly as they are, where `ids.digest` ignores case and spacing."""
    return hashlib.sha256(codec.encode(parts)).hexdigest()[:32]


def text_digest(memory: MemoryInput) -> str:
    return exact_digest(memory.text, memory.occurred_at)


@dataclass(frozen=True, kw_only=True)
class Origin:
    """A row of `imported_records`.

    `scopes` are the record's as imported, and `source_scopes` those given to its whole import.
    `name` is a document's name or a row's key, as a digest. `withdrawn_version` is the version
    that an import withdrew, and so may restore.
    """

    memory_id: str
    importer: str
    scopes: list[str]
    source_scopes: list[str]
    file: str
    folders: list[str]
    register: str | None = None
    name: str
    text_digest: str
    body_digest: str | None = None
    file_digest: str | None = None
    version_label: list[int] = field(default_factory=list)
    is_draft: bool = False
    status: str = ""
    claims: str = ""
    is_gone: bool = False
    withdrawn_version: int | None = None


@dataclass(kw_only=True, eq=False)
class StoredRecord:
    """A memory's current version as an import sees it. A document's `text` is read on demand.

    One with no `origin` was written over HTTP, or imported before origins were kept. It counts as
    imported by whoever first wrote it, under the scopes of any of its versions.
    """

    id: str
    version: int = 0
    text: str | None = None
    title: str | None
    source: str | None
    category: Category
    occurred_at: datetime | None
    scopes: list[str]
    supersedes: str | None = None
    superseded_by: str | None = None
    starts_at: datetime | None = None
    withdrawn_at: datetime | None = None
    retracted_at: datetime | None = None
    erased_at: datetime | None = None
    origin: Origin | None
    importer: str
    imported_scopes: list[list[str]]

    def waits(self, now: datetime) -> bool:
        return self.starts_at is not None and self.starts_at > now

    @property
    def was_ended_by_hand(self) -> bool:
        """Whether a person retracted or withdrew it, which no import undoes."""
        by_import = self.origin is not None and self.origin.withdrawn_version == self.version
        return bool(self.retracted_at or (self.withdrawn_at and not by_import))


_FROM_ORIGIN = ("origin", "importer", "imported_scopes")
_ORIGIN = [one.name for one in fields(Origin)]
_STATE = [one.name for one in fields(StoredRecord) if one.name not in _FROM_ORIGIN]
_FIRST_LINE = "split_part(left(text, 300), E'\\n', 1)"
_SELECT = f"""
    SELECT {", ".join(f"m.{name}" for name in _STATE if name not in ("text", "title"))},
           {{text}} AS text, {{title}} AS title,
           {", ".join(f"o.{name} AS origin_{name}" for name in _ORIGIN)},
           coalesce(o.importer, (
               SELECT actor FROM events WHERE namespace = $1 AND subject = m.id
               ORDER BY number + 0 LIMIT 1)) AS importer,
           CASE WHEN o.memory_id IS NULL THEN ARRAY(
               SELECT ROW(written_scopes) FROM memories WHERE namespace = $1 AND id = m.id
           ) END AS written_scopes
    FROM memories AS m LEFT JOIN imported_records AS o ON o.namespace = $1 AND o.memory_id = m.id
    WHERE m.namespace = $1 AND m.replaced_at IS NULL AND m.id = ANY({{ids}})
"""
# Every id that an import derived, before origins were kept, ends in a digest.
_UNTRACKED = r"""
    FROM memories
    WHERE namespace = $1 AND replaced_at IS NULL AND decision_id IS NULL
      AND id ~ '\.[0-9a-f]{8,16}$'
      AND NOT EXISTS (SELECT FROM imported_records WHERE namespace = $1 AND memory_id = id)
"""
_IS_DOCUMENT = r"source ~ '\.(md|markdown|mdx|txt|text|rst|adoc|pdf|docx)\)?$'"
_DOCUMENTS = _SELECT.format(
    text="NULL",
    title=f"coalesce(m.title, nullif({_FIRST_LINE}, ''))",
    ids=f"""ARRAY(SELECT memory_id FROM imported_records WHERE namespace = $1 AND register IS NULL
                  UNION ALL
                  SELECT id {_UNTRACKED} AND ({_IS_DOCUMENT} OR erased_at IS NOT NULL))""",
)
_ROWS = _SELECT.format(
    text="CASE WHEN $6 THEN m.text END",
    title="m.title",
    ids="""$2::text[]
        || ARRAY(SELECT memory_id FROM imported_records
                 WHERE namespace = $1 AND text_digest = ANY($3))
        || ARRAY(SELECT memory_id FROM imported_records
                 WHERE namespace = $1 AND register = $4 AND name = ANY($5))""",
)
_SAVE = f"""
    INSERT INTO imported_records (namespace, {", ".join(_ORIGIN)})
    VALUES ($1, {", ".join(f"${at}" for at, _ in enumerate(_ORIGIN, 2))})
    ON CONFLICT (namespace, memory_id) DO UPDATE
    SET {", ".join(f"{name} = excluded.{name}" for name in _ORIGIN[1:])}
"""


class Catalogue:
    """Reads what a namespace holds, for one import."""

    def __init__(self, database: Database, namespace: str) -> None:
        self._database = database
        self._namespace = namespace
        self._assumed: dict[object, StoredRecord] = {}
        # What a preview would have restricted, which is read in place of what is stored.
        self.restricted: dict[str, StoredRecord] = {}

    async def documents(self) -> list[StoredRecord]:
        return [self._record(row) async for row in giving_way(await self._read(_DOCUMENTS))]

    async def rows(
        self,
        ids: Collection[str] = (),
        digests: Collection[str] = (),
        register: str = "",
        names: Collection[str] = (),
        *,
        with_text: bool = True,
    ) -> list[StoredRecord]:
        """Find records by id, by the digest of their text, or by their names in a register."""
        found = await self._read(_ROWS, list(ids), list(digests), register, list(names), with_text)
        keys = [*ids, *digests, *((register, name) for name in names)] if self._assumed else []
        records = [self._record(row) async for row in giving_way(found)]
        records += filter(None, map(self._assumed.get, keys))
        return list({record.id: record for record in records}.values())

    def assume(self, records: Iterable[StoredRecord]) -> None:
        """Answer from now on as if these rows were stored, as they would be but for a preview."""
        for record in records:
            if origin := record.origin:
                keys = (record.id, origin.text_digest, (origin.register, origin.name))
                self._assumed |= dict.fromkeys(keys, record)

    async def text_of(self, record: StoredRecord) -> str:
        if record.text is None:
            sql = "SELECT text FROM memories WHERE namespace = $1 AND id = $2 AND version = $3"
            record.text = "".join(
                row[0] for row in await self._read(sql, record.id, record.version)
            )
        return record.text

    async def was_once(self, record: StoredRecord, text: str) -> bool:
        """Whether an earlier version of the record had this text."""
        sql = "SELECT FROM memories WHERE namespace = $1 AND id = $2 AND version < $3 AND text = $4"
        return bool(await self._read(sql, record.id, record.version, text))

    async def untracked_rows(self) -> list[Row]:
        """List the id and first line of each row that was imported before origins were kept."""
        return await self._read(f"SELECT id, {_FIRST_LINE} {_UNTRACKED} AND NOT {_IS_DOCUMENT}")

    async def earlier_scopes(self, importer: str, places: list[str]) -> dict[str, list[str]]:
        """Return the scopes that this importer gave each file or folder, where it gave one set."""
        rows = await self._read(
            """SELECT place, min(source_scopes)
               FROM (SELECT DISTINCT folders, file, source_scopes FROM imported_records
                     WHERE namespace = $1 AND importer = $2) AS own,
                    unnest(folders || file) AS place
               WHERE place = ANY($3) GROUP BY place HAVING count(DISTINCT source_scopes) = 1""",
            *(importer, places),
        )
        return {row[0]: row[1] for row in rows}

    async def wider_imports(
        self, importer: str, scopes: Mapping[str, list[str]]
    ) -> dict[str, set[str]]:
        """Find the ids from each file or folder that was so far imported only with fewer scopes."""
        rows = (
            await self._read(
                """SELECT place, source_scopes, array_agg(memory_id)
               FROM imported_records, unnest(folders || file) AS place
               WHERE namespace = $1 AND importer = $2 AND place = ANY($3) GROUP BY 1, 2""",
                *(importer, list(scopes)),
            )
            if scopes
            else []
        )
        settled = {place for place, had, _ in rows if had == scopes[place]}
        found: dict[str, set[str]] = {}
        for place, had, ids in rows:
            if place not in settled and set(had) < set(scopes[place]):
                found.setdefault(place, set()).update(ids)
        return found

    def source_scopes(self, row: Row) -> list[str]:
        """Return the scopes of the source of a row from `rows_from`."""
        record = self.restricted.get(row["memory_id"])
        return record.origin.source_scopes if record and record.origin else row["source_scopes"]

    async def rows_from(self, folders: list[str], files: list[str]) -> list[Row]:
        """List the rows that were last seen in these folders or files."""
        return await self._read(
            f"""SELECT memory_id, file, register, folders, source_scopes, (
                   SELECT category = 'policy' AND superseded_by IS NULL AND {IS_CURRENT}
                   FROM memories WHERE namespace = $1 AND id = memory_id AND replaced_at IS NULL
               ) AS is_standing_policy
               FROM imported_records WHERE namespace = $1 AND register IS NOT NULL
                 AND (folders && $2 OR file = ANY($3))""",
            *(folders, files),
        )

    def _record(self, row: Row) -> StoredRecord:
        record = self.restricted.get(row["id"])
        return replace(record, text=row["text"]) if record else _stored(row)

    async def _read(self, sql: str, *arguments: object) -> list[Row]:
        return await self._database.read(self._namespace, sql, *arguments)


async def save_origins(transaction: Transaction, origins: Iterable[Origin]) -> None:
    rows = [tuple(getattr(origin, name) for name in _ORIGIN) for origin in origins]
    await transaction.run_each(_SAVE, rows)


async def erase_origins(transaction: Transaction, memory_ids: Collection[str]) -> None:
    """Drop these memories' words. The digests stay, so that no import brings them back."""
    await transaction.run(
        """UPDATE imported_records
           SET status = '', claims = '', version_label = '{}', file_digest = NULL
           WHERE namespace = $1 AND memory_id = ANY($2)""",
        list(memory_ids),
    )


def _stored(row: Row) -> StoredRecord:
    origin = None
    if row["origin_memory_id"]:
        origin = Origin(**{name: row[f"origin_{name}"] for name in _ORIGIN})
    return StoredRecord(
        **{name: row[name] for name in _STATE},
        origin=origin,
        importer=row["importer"],
        imported_scopes=[origin.scopes] if origin else [one[0] for one in row["written_scopes"]],
    )
