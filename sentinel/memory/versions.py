"""The two ways a `memories` row is written: append a version, or mark what happened to one."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct, structs

from sentinel.db.database import Row
from sentinel.ledger.chain import seal
from sentinel.ledger.journal import Change
from sentinel.schemas import codec
from sentinel.schemas.fields import Category, ReviewStatus, RiskLevel


class Written(Struct, kw_only=True):
    """A version as written: the columns of these names, and what its event's digest covers."""

    id: str
    version: int
    recorded_at: datetime
    text: str
    category: Category
    occurred_at: datetime | None
    risk_level: RiskLevel | None
    tags: list[str]
    written_scopes: list[str]
    context: str | None = None
    source: str | None = None
    incident_id: str | None = None
    written_expires_at: datetime | None = None
    supersedes: str | None = None
    decision_id: str | None = None
    query_hash: str | None = None
    review_status: ReviewStatus | None = None

    def sealed_text(self) -> str:
        return codec.encode(self).decode()


class NewVersion(Struct, kw_only=True):
    """`previous` is the memory's row from `current_versions`, if it has one."""

    written: Written
    encoded: bytes
    previous: Row | None
    content_hash: str | None = None
    retention_key: str | None = None
    grounds_end_at: datetime | None = None


_COLUMNS = (
    *Written.__struct_fields__,
    *("serial", "changed", "salt", "content_hash", "retention_key", "grounds_end_at"),
    *("scopes", "expires_at", "superseded_by", "superseded_from"),
)
_INSERT = f"""
    WITH inserted AS (
        INSERT INTO memories (namespace, {", ".join(_COLUMNS)})
        VALUES ($1, {", ".join(f"${at}" for at, _ in enumerate(_COLUMNS, 4))})
        RETURNING serial
    )
    INSERT INTO memory_encodings (namespace, serial, encoder, encoded)
    SELECT $1, serial, $2, $3 FROM inserted
"""
CURRENT_VERSIONS = """
    SELECT id, scopes, content_hash, supersedes, superseded_by, superseded_from, decision_id,
           review_status, retention_key, retracted_at, erased_at,
           (SELECT max(version) FROM memories AS every
            WHERE every.namespace = $1 AND every.id = memories.id) AS last_version
    FROM memories WHERE namespace = $1 AND replaced_at IS NULL
"""


def next_version(previous: Row | None) -> int:
    return int(previous["last_version"]) + 1 if previous else 1


async def append_versions(change: Change, versions: Sequence[NewVersion], encoder: str) -> None:
    if replaced := [version.written.id for version in versions if version.previous]:
        await mark(change, "replaced_at = $3", "id = ANY($4) AND replaced_at IS NULL", replaced)
    rows = []
    for version in versions:
        written, previous = version.written, version.previous
        if previous and not set(written.written_scopes) <= set(previous["scopes"]):
            await restrict(change, "id = $5", written.written_scopes, written.id)
        sealed = seal(written.sealed_text())
        serial = change.tick()
        successor = (previous["superseded_by"], previous["superseded_from"]) if previous else None
        rows.append(
            (
                *(encoder, version.encoded, *structs.astuple(written), serial, serial, sealed.salt),
                *(version.content_hash, version.retention_key, version.grounds_end_at),
                *(written.written_scopes, written.written_expires_at, *(successor or (None, None))),
            )
        )
        change.record("memory.written", written.id, sealed.digest, version=written.version)
        change.memory.changed_ids.add(written.id)
    await change.run_each(_INSERT, rows)


async def mark(change: Change, assignments: str, condition: str, *arguments: object) -> list[Row]:
    """Update versions so that indexes and decisions hear of it. `$3` is now, `$4` on are free."""
    rows = await change.rows(
        f"""UPDATE memories SET changed = $2, {assignments}
            WHERE namespace = $1 AND $3::timestamptz IS NOT NULL AND {condition}
            RETURNING id, version""",
        *(change.tick(), change.now, *arguments),
    )
    change.memory.changed_ids.update(row["id"] for row in rows)
    change.memory.shaken.update((row["id"], row["version"]) for row in rows)
    return rows


def widened_sql(added: str) -> str:
    return f"ARRAY(SELECT DISTINCT unnest(scopes || {added}::text[]) ORDER BY 1)"


async def restrict(change: Change, condition: str, scopes: list[str], *arguments: object) -> None:
    """Bind versions by more scopes, which are `$4`."""
    rows = await mark(
        change,
        # A retained decision stops being the memory of its question for those who can't read it.
        f"scopes = {widened_sql('$4')}, retention_key = NULL",
        f"NOT scopes @> $4 AND {condition}",
        *(scopes, *arguments),
    )
    for row in rows:
        change.memory.restricted.setdefault(row["id"], set()).update(scopes)
