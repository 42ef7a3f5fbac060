"""Reading events. A caller bound by scopes learns nothing of records outside them, not even how
many there are, so it gets no event's number or hash."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from sentinel.db.database import Row, Transaction
from sentinel.db.paging import Pager, Paging
from sentinel.errors import InvalidInputError
from sentinel.ledger.chain import EventKind
from sentinel.ledger.journal import Journal
from sentinel.schemas.caller import Caller
from sentinel.schemas.fields import Label, Page

_ALL_HELD = "(SELECT bool_and(scopes <@ $2) FROM {} WHERE namespace = $1 AND {} = events.subject)"
_VISIBLE = f"""
    FROM events WHERE namespace = $1 AND ($2::text[] IS NULL OR CASE split_part(kind, '.', 1)
        WHEN 'memory' THEN {_ALL_HELD.format("memories", "id")}
        WHEN 'decision' THEN {_ALL_HELD.format("decisions", "id")}
        WHEN 'audit' THEN {_ALL_HELD.format("audit_runs", "id")}
        WHEN 'model' THEN {_ALL_HELD.format("model_attempts", "decision_id")}
        ELSE kind IN ('key.created', 'key.revoked', 'settings.changed') END)
"""
_COLUMNS = """
    number, at, kind, subject, actor, detail, digest, hash,
    coalesce((SELECT hash FROM events AS earlier
              WHERE namespace = $1 AND number = events.number - 1), '') AS previous_hash
"""


class EventQuery(Paging, kw_only=True):
    subject: Label | None = None
    kind: EventKind | None = None


class Link(Struct, kw_only=True):
    """An event's place in the chain. `detail` is the very text that was hashed."""

    number: int
    detail: str
    previous_hash: str
    hash: str


class LedgerEvent(Struct, kw_only=True):
    """An event of the ledger. `link` is null for a caller that doesn't hold every scope."""

    at: datetime
    kind: str
    subject: str
    actor: str
    detail: dict[str, Any]
    digest: str | None
    link: Link | None


async def events_page(journal: Journal, caller: Caller, query: EventQuery) -> Page[LedgerEvent]:
    """List the events that the caller may see, oldest first."""
    caller.require("auditor")
    limit = caller.scope_limit
    pager = Pager(query, f"{caller.namespace} events {'numbered' if limit is None else 'scoped'}")
    of_subject = "subject = $5" if query.subject else "$5::text IS NULL"
    async with journal.database.transaction(caller.namespace, snapshot=True) as transaction:
        after = await _number_at(transaction, limit, pager.after)
        rows = await transaction.rows(
            f"""SELECT {_COLUMNS} {_VISIBLE} AND number > $3 AND {of_subject}
                AND ($6::text IS NULL OR kind = $6) ORDER BY number LIMIT $4""",
            *(limit, after, pager.fetch, query.subject, query.kind),
        )
        shown = rows[: query.limit]
        position = await _position_of(transaction, limit, shown[-1]) if shown else ""
    return pager.page([_event(row, caller) for row in rows], lambda _last: position)


async def events_of_decision(
    transaction: Transaction, caller: Caller, decision_id: str
) -> list[LedgerEvent]:
    rows = await transaction.rows(
        f"""SELECT {_COLUMNS} {_VISIBLE} AND subject = $3
            AND split_part(kind, '.', 1) IN ('decision', 'model') ORDER BY number""",
        *(caller.scope_limit, decision_id),
    )
    return [_event(row, caller) for row in rows]


async def _position_of(transaction: Transaction, limit: list[str] | None, row: Row) -> str:
    """Return a cursor's position. Anyone can decode one, so a scoped one hides event numbers."""
    if limit is None:
        return str(row["number"])
    earlier = await transaction.value(
        f"SELECT count(*) {_VISIBLE} AND subject = $3 AND number < $4",
        *(limit, row["subject"], row["number"]),
    )
    return f"{earlier} {row['subject']}"


async def _number_at(
    transaction: Transaction, limit: list[str] | None, position: str | None
) -> int:
    if position is None:
        return 0
    count, _, subject = position.partition(" ")
    number = int(count) if count.isdecimal() and len(count) < 18 else None
    if number is not None and limit is not None:
        sql = f"SELECT number {_VISIBLE} AND subject = $3 ORDER BY number OFFSET $4 LIMIT 1"
        number = await transaction.value(sql, limit, subject, number)
    if number is None:
        raise InvalidInputError("cursor: No longer fits this list. Start from the first page.")
    return number


def _event(row: Row, caller: Caller) -> LedgerEvent:
    detail = msgspec.json.decode(row["detail"])
    if caller.scope_limit is not None and row["kind"] == "decision.assigned":
        detail.pop("decisions", None)  # It counts repeats in every scope of the assigner's.
    link = Link(**{name: row[name] for name in Link.__struct_fields__})
    return LedgerEvent(
        **{name: row[name] for name in ("at", "kind", "subject", "actor", "digest")},
        detail=detail,
        link=link if caller.scope_limit is None else None,
    )
