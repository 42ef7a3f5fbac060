"""What moved in the history over a period, and the rulings that each change reopened."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from sentinel.db.database import Row, Transaction
from sentinel.db.paging import Pager, Paging, row_number
from sentinel.db.scopes import in_scope
from sentinel.decisions.log import open_log
from sentinel.decisions.rows import READABLE, reader
from sentinel.errors import InvalidInputError
from sentinel.ledger.journal import Journal
from sentinel.schemas import codec
from sentinel.schemas.caller import ANY_ROLE, Caller
from sentinel.schemas.fields import Category, Instant, Page

ChangeKind = Literal[
    "added", "changed", "restored", "replaced", "withdrawn", "expired", "retracted", "erased"
]

# Most come from the versions themselves, so that an expiry is listed before any sweep. Nothing ends
# before it was recorded. An expiry that was since reaffirmed is left only in the ledger.
_CHANGES = f"""
    WITH versions AS NOT MATERIALIZED (
        SELECT * FROM memories
        WHERE namespace = $1 AND decision_id IS NULL AND {in_scope("$2")}
    ), happened AS (
        SELECT at, rank, kind, id, version FROM versions AS own, LATERAL (VALUES
            (recorded_at, 0, CASE WHEN version = 1 THEN 'added' ELSE 'changed' END),
            (CASE WHEN replaced_at IS NULL AND superseded_from IS NOT NULL
                  THEN greatest(superseded_from, (
                      SELECT min(recorded_at) FROM memories
                      WHERE namespace = $1 AND id = own.superseded_by AND supersedes = own.id))
             END, 1, 'replaced'),
            (CASE WHEN expires_at = stands_until THEN greatest(expires_at, recorded_at) END,
             2, 'expired'),
            (withdrawn_at, 3, 'withdrawn'),
            (CASE WHEN replaced_at IS NULL THEN retracted_at END, 4, 'retracted'),
            (CASE WHEN replaced_at IS NULL THEN erased_at END, 5, 'erased')
        ) AS moments (at, rank, kind)
        WHERE at >= $3 AND at <= $4
        UNION
        SELECT lapse.at, 2, 'expired', id, version FROM (
            SELECT subject, (detail::json ->> 'version')::integer AS lapsed,
                   (detail::json ->> 'expires_at')::timestamptz AS at
            FROM events WHERE namespace = $1 AND kind = 'memory.expired' AND at >= $3
        ) AS lapse JOIN versions ON id = subject AND version = lapsed
        WHERE lapse.at >= greatest($3, recorded_at)
    ), page AS (
        SELECT * FROM happened
        WHERE (at >= $5) IS NOT TRUE
          AND ($6::timestamptz IS NULL OR (at, id, version, rank) < ($6, $7, $8, $9))
        ORDER BY at DESC, id DESC, version DESC, rank DESC LIMIT $10
    )
    SELECT page.at, page.rank, page.id, page.version, own.title, own.category, own.scopes,
           CASE WHEN kind = 'changed' AND (
                    SELECT withdrawn_at IS NOT NULL AND own.withdrawn_at IS DISTINCT FROM page.at
                    FROM memories
                    WHERE namespace = $1 AND id = page.id AND version = page.version - 1)
                THEN 'restored' ELSE kind END AS kind,
           CASE WHEN kind = 'replaced' THEN own.superseded_by END AS replaced_by,
           later.at AS next_at
    FROM page JOIN memories AS own
        ON own.namespace = $1 AND own.id = page.id AND own.version = page.version
    LEFT JOIN (
        SELECT id, version, rank, at AS own_at,
               lead(at) OVER (PARTITION BY id ORDER BY at, version, rank) AS at
        FROM happened WHERE id IN (SELECT id FROM page)
    ) AS later ON (later.id, later.version, later.rank, later.own_at)
                = (page.id, page.version, page.rank, page.at)
    ORDER BY page.at DESC, page.id DESC, page.version DESC, page.rank DESC
"""
_REOPENINGS = f"""
    SELECT subject, at, detail FROM events
    WHERE namespace = $1 AND kind = 'decision.reopened' AND at >= $5
      AND EXISTS (SELECT FROM decisions WHERE {READABLE} AND id = subject)
    ORDER BY number
"""


class ChangeQuery(Paging, kw_only=True):
    since: Instant
    until: Annotated[Instant | None, Meta(description="Only what happened before this.")] = None


class MemoryChange(Struct, kw_only=True):
    """One thing that happened to a memory. `reopened` has the ids of the decisions ruled on."""

    at: datetime
    kind: ChangeKind
    memory_id: str
    version: int
    title: str | None
    category: Category
    scopes: list[str]
    replaced_by: str | None
    reopened: list[str]


class _Reopening(Struct):
    """The detail of its event. Before it had `memory_ids`, `because` named each memory."""

    because: str = ""
    memory_ids: list[str] | None = None


async def read_changes(journal: Journal, caller: Caller, query: ChangeQuery) -> Page[MemoryChange]:
    """List what happened to the memories that a caller can read, newest first."""
    caller.require(*ANY_ROLE)
    if query.until and query.until < query.since:
        raise InvalidInputError("until: Must not be before since")
    pager = Pager(query, f"{caller.namespace} changes")
    after = pager.after_as(_place) or (None, "", 0, 0)
    async with open_log(journal, caller.namespace) as log:
        period = (query.since, log.now, query.until)
        rows = await log.rows(_CHANGES, caller.scope_limit, *period, *after, pager.fetch)
        page = pager.page(rows, _position)
        reopenings = await _reopenings(log, caller, page.items[-1]["at"]) if page.items else {}
    changes = []
    for row in page.items:
        reopened = (
            decision_id
            for at, decision_id in reopenings.get(row["id"], ())
            if row["at"] <= at and (row["next_at"] is None or at < row["next_at"])
        )
        same = ("at", "kind", "version", "title", "category", "scopes", "replaced_by")
        fields = {name: row[name] for name in same}
        changes.append(
            MemoryChange(**fields, memory_id=row["id"], reopened=[*dict.fromkeys(reopened)])
        )
    return Page(changes, page.next_cursor)


async def _reopenings(
    log: Transaction, caller: Caller, since: datetime
) -> dict[str, list[tuple[datetime, str]]]:
    """List when each decision reopened, by the memory that it was for."""
    by_memory: dict[str, list[tuple[datetime, str]]] = {}
    for decision_id, at, detail in await log.rows(_REOPENINGS, *reader(caller), since):
        said = codec.decode(detail, _Reopening)
        for memory_id in said.because.split() if said.memory_ids is None else said.memory_ids:
            by_memory.setdefault(memory_id, []).append((at, decision_id))
    return by_memory


def _position(row: Row) -> str:
    return f"{row['at'].isoformat()} {row['id']} {row['version']} {row['rank']}"


def _place(position: str) -> tuple[datetime, str, int, int]:
    at, memory_id, version, rank = position.split(" ")
    return Instant.parse(at), memory_id, row_number(version), row_number(rank)
