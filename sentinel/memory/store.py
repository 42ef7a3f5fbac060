"""Writes to `memories`, `memory_encodings` and `reaffirmations`, as named operations.

A version is appended once. After that only marks are set on it, and only erasure rewrites it.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Literal

from msgspec import structs

from sentinel.db.database import Row, Transaction
from sentinel.db.scopes import with_scopes
from sentinel.ledger.chain import salted_digest, seal
from sentinel.ledger.journal import Change
from sentinel.memory.versions import NewVersion, Written, next_version
from sentinel.schemas import codec
from sentinel.shares import giving_way

WithdrawalCause = Literal["left_source", "own_status", "by_hand", "restated"]

_COLUMNS = (
    *Written.__struct_fields__,
    *("serial", "changed", "salt", "content_hash", "retention_key", "grounds_end_at", "audience"),
    *("scopes", "expires_at", "superseded_by", "superseded_from"),
)
_INSERT = f"""
    WITH inserted AS (
        INSERT INTO memories (namespace, {", ".join(_COLUMNS)})
        VALUES ($1, {", ".join(f"${at}" for at, _ in enumerate(_COLUMNS, 4))})
        RETURNING serial
    )
    INSERT INTO memory_encodings (namespace, serial, encoder, encoded)
    SELECT $1, serial, $2, $3 FROM inserted WHERE $3::bytea IS NOT NULL
"""
# The row lock waits out an erasure in progress, so that it can't be undone here.
_ADD_ENCODING = """
    INSERT INTO memory_encodings (namespace, serial, encoder, encoded)
    SELECT $1, serial, $3, $4 FROM memories
    WHERE namespace = $1 AND serial = $2 AND erased_at IS NULL FOR SHARE
    ON CONFLICT DO NOTHING
"""
_COPY_ENCODINGS = """
    INSERT INTO memory_encodings (namespace, serial, encoder, encoded)
    SELECT $1, (SELECT serial FROM memories
                WHERE namespace = $1 AND id = copied.id AND replaced_at IS NULL), encoder, encoded
    FROM unnest($2::text[], $3::bigint[]) AS copied (id, serial)
    JOIN memory_encodings ON namespace = $1 AND memory_encodings.serial = copied.serial
"""
_CURRENT = """
    SELECT id, version, serial, scopes, content_hash, supersedes, superseded_by, superseded_from,
           decision_id, review_status, retention_key, audience, starts_at, expires_at,
           withdrawn_at, retracted_at, erased_at,
           (SELECT max(version) FROM memories AS every
            WHERE every.namespace = $1 AND every.id = memories.id) AS last_version
    FROM memories WHERE namespace = $1 AND replaced_at IS NULL
"""
_BLANK = """
    erased_at = $3, text = '', title = NULL, tags = '{}', context = NULL, source = NULL,
    incident_id = NULL, retraction_reason = NULL, query_hash = NULL, content_hash = NULL,
    retention_key = NULL
"""
_SERIALS = """
    SELECT serial FROM unnest($2::text[], $3::integer[]) AS chosen (id, version)
    JOIN memories ON namespace = $1 AND memories.id = chosen.id
                 AND memories.version = chosen.version
"""
_LAST_STANDING = """
    SELECT max(serial) FILTER (WHERE coalesce(erased_at, retracted_at) IS NULL) AS serial, id
    FROM memories WHERE namespace = $1 AND id = ANY($2) GROUP BY id
    HAVING bool_or(replaced_at IS NULL AND coalesce(erased_at, retracted_at) IS NOT NULL)
       AND bool_or(coalesce(erased_at, retracted_at) IS NULL)
"""


async def current_versions(transaction: Transaction, memory_ids: Collection[str]) -> dict[str, Row]:
    """Read the state, without the text, of each of these memories that exists."""
    rows = await transaction.rows(f"{_CURRENT} AND id = ANY($2)", list(memory_ids))
    return {row["id"]: row for row in rows}


async def current_by_retention_key(transaction: Transaction, key: str) -> Row | None:
    """Read the state of the retained decision that is kept under this key."""
    return await transaction.row(f"{_CURRENT} AND retention_key = $2", key)


async def append_versions(change: Change, versions: Sequence[NewVersion], encoder: str) -> None:
    """Make each version its memory's current one. Scopes that it adds bind the earlier ones too."""
    await _mark_replaced(change, [version.written.id for version in versions if version.previous])
    rows = []
    async for version in giving_way(versions):
        written, previous = version.written, version.previous
        if previous and not set(written.written_scopes) <= set(previous["scopes"]):
            await _restrict(change, written.written_scopes, "id = $5", written.id)
        sealed = seal(written.sealed_text())
        serial = change.tick()
        successor = (previous["superseded_by"], previous["superseded_from"]) if previous else None
        rows.append(
            (
                *(encoder, version.encoded, *structs.astuple(written), serial, serial, sealed.salt),
                *(version.content_hash, version.retention_key, version.grounds_end_at),
                *(version.audience, written.written_scopes, written.written_expires_at),
                *(successor or (None, None)),
            )
        )
        change.record("memory.written", written.id, sealed.digest, version=written.version)
        change.memory.changed_ids.add(written.id)
    await change.run_each(_INSERT, rows)


async def restate_versions(change: Change, texts: Mapping[str, str]) -> None:
    """Append a copy of each memory's current version with other text, standing as that one does."""
    await _append_copies(change, await current_versions(change, texts), texts, {})


async def restrict_memories(change: Change, scopes: Mapping[str, list[str]]) -> None:
    """Bind memories by more scopes, each with a copy of its current version that stands alike."""
    current = {
        memory_id: row
        for memory_id, row in (await current_versions(change, scopes)).items()
        if not (row["erased_at"] or set(scopes[memory_id]) <= set(row["scopes"]))
    }
    await _append_copies(change, current, {}, scopes)
    await change.run(_COPY_ENCODINGS, list(current), [row["serial"] for row in current.values()])


async def add_encodings(transaction: Transaction, encoder: str, blobs: Mapping[int, bytes]) -> None:
    """Store encodings, each by its version's serial, unless that has one or is erased."""
    await transaction.run_each(
        _ADD_ENCODING, [(serial, encoder, blobs[serial]) for serial in blobs]
    )


async def drop_other_encodings(transaction: Transaction, encoder: str) -> None:
    await transaction.run(
        "DELETE FROM memory_encodings WHERE namespace = $1 AND encoder <> $2", encoder
    )


async def link_successor(change: Change, successor: Written) -> None:
    """Supersede `successor.supersedes` from the successor's date, or else from now."""
    await _mark(
        change,
        "superseded_by = $5, superseded_from = coalesce($6, superseded_from, $3)",
        "id = $4 AND replaced_at IS NULL",
        *(successor.supersedes, successor.id, successor.occurred_at),
    )


async def unlink_successors(change: Change, predecessors: Mapping[str, str]) -> None:
    """Put superseded memories back in force. `predecessors` has each by its successor's id."""
    for successor_id, predecessor_id in predecessors.items():
        await _mark(
            change,
            "superseded_by = NULL, superseded_from = NULL",
            "id = $4 AND replaced_at IS NULL AND superseded_by = $5",
            *(predecessor_id, successor_id),
        )


async def reaffirm_memory(change: Change, memory_id: str, expires_at: datetime | None) -> None:
    """Record that the current version still holds, until `expires_at` if it has a term."""
    current = (await current_versions(change, [memory_id]))[memory_id]
    if expires_at:
        renewed = "expires_at = $5, expiry_notice = NULL"
        await _mark(change, renewed, "serial = $4", current["serial"], expires_at)
        await change.run(
            """INSERT INTO reaffirmations VALUES ($1, $2, $3, $4)
               ON CONFLICT (namespace, serial, at) DO UPDATE SET expires_at = $4""",
            *(current["serial"], change.now, expires_at),
        )
    change.record("memory.reaffirmed", memory_id, version=current["version"], expires_at=expires_at)


async def retract_memory(change: Change, memory_id: str, reason: str) -> None:
    """Retract every version. Whatever the memory superseded is in force again."""
    rows = await _mark(
        change,
        "retracted_at = $3, retraction_reason = $5",
        "id = $4 AND retracted_at IS NULL",
        *(memory_id, reason),
    )
    last = max(rows, key=lambda row: row["version"])
    if last["supersedes"]:
        await unlink_successors(change, {memory_id: last["supersedes"]})
    digest = salted_digest(last["salt"], reason)
    change.record("memory.retracted", memory_id, digest, version=last["version"])


async def withdraw_memories(
    change: Change, memory_ids: Collection[str], because: WithdrawalCause
) -> list[str]:
    """End these memories from now, and return those that weren't withdrawn already.

    One that has yet to start never will, so what it was to supersede stays in force.
    """
    rows = await _mark(
        change,
        "withdrawn_at = $3",
        "id = ANY($4) AND coalesce(replaced_at, withdrawn_at, retracted_at, erased_at) IS NULL",
        list(memory_ids),
    )
    for row in rows:
        change.record("memory.withdrawn", row["id"], version=row["version"], because=because)
    waiting = [row for row in rows if row["starts_at"] and row["starts_at"] > change.now]
    await unlink_successors(
        change, {row["id"]: row["supersedes"] for row in waiting if row["supersedes"]}
    )
    return [row["id"] for row in rows]


async def erase_versions(change: Change, versions: Collection[tuple[str, int]]) -> None:
    """Blank these versions, each an id and a number, and seal what is left under a new salt."""
    memory_ids = [memory_id for memory_id, _ in versions]
    serials = await change.column(_SERIALS, memory_ids, [number for _, number in versions])
    chosen = "namespace = $1 AND serial = ANY($2)"
    await _mark(change, _BLANK, "serial = ANY($4)", serials)
    await change.run(f"DELETE FROM memory_encodings WHERE {chosen}", serials)
    salts = []
    for row in await change.rows(
        f"SELECT {', '.join(Written.__struct_fields__)} FROM memories WHERE {chosen}", serials
    ):
        sealed = seal(_written(row).sealed_text())
        salts.append((row["id"], row["version"], sealed.salt))
        change.record("memory.erased", row["id"], sealed.digest, version=row["version"])
    await change.run_each(
        "UPDATE memories SET salt = $4 WHERE namespace = $1 AND id = $2 AND version = $3", salts
    )
    await _restore_last_standing(change, memory_ids)


async def retract_decision_versions(change: Change, decision_ids: Collection[str]) -> None:
    """Retract these decisions' versions. The last of another decision's, if any, stands again."""
    rows = await _retract_versions(change, "decision_id = ANY($4)", list(decision_ids))
    await _restore_last_standing(change, [row["id"] for row in rows])


async def set_grounds_end(change: Change, ends: Mapping[str, datetime | None]) -> None:
    """Set when each decision's versions lose their grounds. An end that has passed stays."""
    await _mark(
        change,
        "grounds_end_at = ($5::jsonb ->> decision_id)::timestamptz",
        "decision_id = ANY($4) AND (grounds_end_at IS NULL OR grounds_end_at > $3)",
        *(list(ends), codec.encode(dict(ends)).decode()),
    )


async def restrict_decision_versions(
    change: Change, decision_ids: Collection[str], scopes: list[str]
) -> None:
    """Bind these decisions' versions by more scopes."""
    await _restrict(change, scopes, "decision_id = ANY($5)", list(decision_ids))


def _written(row: Row) -> Written:
    return Written(**{name: row[name] for name in Written.__struct_fields__})


async def _append_copies(
    change: Change,
    current: Mapping[str, Row],
    texts: Mapping[str, str],
    added_scopes: Mapping[str, list[str]],
) -> None:
    rows = await change.rows(
        """SELECT *, withdrawn_at < starts_at AS is_cancelled FROM memories
           WHERE namespace = $1 AND serial = ANY($2)""",
        [row["serial"] for row in current.values()],
    )
    versions = [
        NewVersion(
            written=structs.replace(
                _written(row),
                version=next_version(current[row["id"]]),
                recorded_at=change.now,
                text=texts.get(row["id"], row["text"]),
                written_scopes=sorted({*row["scopes"], *added_scopes.get(row["id"], ())}),
                written_expires_at=row["expires_at"],
                supersedes=None if row["is_cancelled"] else row["supersedes"],
            ),
            encoded=None,
            previous=current[row["id"]],
            content_hash=None if row["id"] in texts else row["content_hash"],
            retention_key=row["retention_key"],
            grounds_end_at=row["grounds_end_at"],
            audience=row["audience"],
        )
        for row in rows
    ]
    await append_versions(change, versions, encoder="")
    await withdraw_memories(change, [row["id"] for row in rows if row["withdrawn_at"]], "restated")
    retracted = [row["id"] for row in rows if row["retracted_at"]]
    await _retract_versions(change, "id = ANY($4)", retracted)


async def _retract_versions(change: Change, condition: str, ids: list[str]) -> list[Row]:
    rows = await _mark(change, "retracted_at = $3", f"{condition} AND retracted_at IS NULL", ids)
    for row in rows:
        change.record("memory.retracted", row["id"], version=row["version"])
    return rows


async def _restore_last_standing(change: Change, memory_ids: list[str]) -> None:
    """Where a current version is retracted or erased, make the last that is neither current."""
    if rows := await change.rows(_LAST_STANDING, memory_ids):
        await _mark_replaced(change, [row["id"] for row in rows])
        await _mark(change, "replaced_at = NULL", "serial = ANY($4)", [row[0] for row in rows])


async def _mark_replaced(change: Change, memory_ids: list[str]) -> None:
    if memory_ids:
        await _mark(change, "replaced_at = $3", "id = ANY($4) AND replaced_at IS NULL", memory_ids)


async def _restrict(change: Change, scopes: list[str], condition: str, *arguments: object) -> None:
    rows = await _mark(
        change,
        # A retained decision stops being the memory of its question for those who can't read it.
        f"scopes = {with_scopes('$4')}, retention_key = NULL",
        f"NOT scopes @> $4 AND {condition}",
        *(scopes, *arguments),
    )
    for row in rows:
        change.memory.restricted.setdefault(row["id"], set()).update(scopes)


async def _mark(change: Change, assignments: str, condition: str, *arguments: object) -> list[Row]:
    """Update versions so that indexes and decisions hear of it. `$3` is now, `$4` on are free."""
    rows = await change.rows(
        f"""UPDATE memories SET changed = $2, {assignments}
            WHERE namespace = $1 AND $3::timestamptz IS NOT NULL AND {condition}
            RETURNING id, version, salt, supersedes, starts_at""",
        *(change.tick(), change.now, *arguments),
    )
    change.memory.changed_ids.update(row["id"] for row in rows)
    change.memory.shaken.update((row["id"], row["version"]) for row in rows)
    return rows
