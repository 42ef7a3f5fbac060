"""Walk a kind of record beside its events, one subject at a time, so that memory stays flat."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec

from sentinel.db.database import Row, Transaction
from sentinel.errors import InvalidInputError
from sentinel.evidence.findings import Problem
from sentinel.shares import giving_way

ROWS_AT_ONCE = 100
# What reading a row or an event that someone has edited can raise.
_UNREADABLE = (InvalidInputError, msgspec.MsgspecError, LookupError, TypeError, ValueError)

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class Entry:
    """An event, with its detail parsed."""

    number: int
    at: datetime
    kind: str
    digest: str | None
    detail: dict[str, Any]

    def time(self, name: str) -> datetime | None:
        written = self.detail[name]
        return None if written is None else msgspec.convert(written, datetime)


@dataclass(frozen=True)
class Subject:
    """One id's events and rows. `latest` is the time of the namespace's latest event."""

    id: str
    events: list[Entry]
    rows: list[Fields]
    latest: datetime | None


@dataclass(frozen=True, kw_only=True)
class RecordKind:
    """How to check one kind of record.

    `rows` selects a column named `subject`. `slim` drops a row's bulk as it streams past.
    `read_digest` is for a record whose digest spans more than its row.
    """

    name: str
    event_kinds: tuple[str, ...]
    rows: str
    check: Callable[[Subject], Iterable[Problem]]
    slim: Callable[[Row], Fields] = dict
    read_digest: Callable[[Transaction, str], Awaitable[str | None]] | None = None


def digest_sql(column: str) -> str:
    return f"encode(sha256(convert_to(salt || {column}, 'UTF8')), 'hex')"


def differences(
    record: str, event: int | None, row: Fields, **expected: object
) -> Iterator[Problem]:
    """Report the columns that differ, and never their values, which may be someone's text."""
    if names := [name for name, value in expected.items() if row[name] != value]:
        yield altered(record, event, f"The ledger doesn't bear out its {', '.join(names)}.")


def altered(record: str, event: int | None, detail: str) -> Problem:
    return Problem(record=record, fault="altered", detail=detail, event=event)


def check_seal(record: str, event: Entry | None, row: Fields | None) -> Iterator[Problem]:
    """Hold a row's `digest` to the last event that sealed it."""
    if event is None:
        if row is not None:
            yield Problem(record=record, fault="inserted", detail="No event records it.")
    elif row is None:
        detail = f"Event {event.number} records it, but it isn't there."
        yield Problem(record=record, fault="removed", detail=detail, event=event.number)
    elif row["digest"] != event.digest:
        yield altered(record, event.number, f"It isn't what event {event.number} sealed.")


async def stream(transaction: Transaction, sql: str, *arguments: object) -> AsyncIterator[Row]:
    cursor = await transaction.connection.cursor(sql, transaction.namespace, *arguments)
    while rows := await cursor.fetch(ROWS_AT_ONCE):
        async for row in giving_way(rows):
            yield row


async def check_records(
    transaction: Transaction, kind: RecordKind, latest: datetime | None, only: str | None = None
) -> AsyncIterator[Problem]:
    chosen = "$2::text IS NULL" if only is None else "subject = $2"
    events = stream(
        transaction,
        f"""SELECT subject, number, at, kind, digest, detail FROM events
            WHERE namespace = $1 AND {chosen} AND kind LIKE ANY($3)
            ORDER BY subject COLLATE "C", number""",
        *(only, kind.event_kinds),
    )
    rows = stream(
        transaction,
        f'SELECT * FROM ({kind.rows}) AS found WHERE {chosen} ORDER BY subject COLLATE "C"',
        only,
    )
    event, row = await anext(events, None), await anext(rows, None)
    while event or row:
        subject_id = min(one["subject"] for one in (event, row) if one)
        own_events, own_rows = [], []
        while event and event["subject"] == subject_id:
            own_events.append(event)
            event = await anext(events, None)
        while row and row["subject"] == subject_id:
            own_rows.append(kind.slim(row))
            row = await anext(rows, None)
        try:
            if kind.read_digest and own_rows:
                own_rows = [{"digest": await kind.read_digest(transaction, subject_id)}]
            subject = Subject(subject_id, list(map(_entry, own_events)), own_rows, latest)
            for problem in kind.check(subject):
                yield problem
        except _UNREADABLE:
            first = own_events[0]["number"] if own_events else None
            yield altered(f"{kind.name} {subject_id}", first, "It or its events can't be read.")


def _entry(row: Row) -> Entry:
    detail = msgspec.json.decode(row["detail"], type=dict[str, Any])
    return Entry(row["number"], row["at"], row["kind"], row["digest"], detail)
