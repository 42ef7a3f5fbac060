"""A recorded change: a transaction that holds its namespace's lock and chains its events.

The lock makes event numbers and the memory clock follow commit order, which sequences don't.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime
from weakref import WeakValueDictionary

import msgspec

from sentinel.db.database import Database, Row, Transaction
from sentinel.errors import NotFoundError
from sentinel.ledger.chain import Event, EventKind, event_hash
from sentinel.schemas import codec
from sentinel.schemas.clock import Clock
from sentinel.schemas.namespace import NamespaceSettings, Rules
from sentinel.settings import Settings

SERVICE_ACTOR = "sentinel"

_APPEND = """
    WITH appended AS (
        INSERT INTO events (namespace, number, at, kind, subject, actor, detail, digest, hash)
        SELECT $1, * FROM unnest(
            $5::bigint[], $6::timestamptz[], $7::text[], $8::text[], $9::text[], $10::text[],
            $11::text[], $12::text[])
    )
    UPDATE namespaces SET event_count = $2, head_hash = $3, memory_clock = $4 WHERE name = $1
"""


class UnknownNamespaceError(NotFoundError):
    def __init__(self, namespace: str) -> None:
        super().__init__(
            f"There is no namespace {namespace!r}. Creating a key or importing a file makes one."
        )


@dataclass
class MemoryEffects:
    """What a change did to memories, for the consequences that follow it."""

    changed_ids: set[str] = field(default_factory=set)
    # Earlier versions, as (id, version), whose standing may have moved.
    shaken: set[tuple[str, int]] = field(default_factory=set)
    # The scopes that each memory gained.
    restricted: dict[str, set[str]] = field(default_factory=dict)


class Change(Transaction):
    def __init__(
        self, transaction: Transaction, head: Row, actor: str, now: datetime, rules: Rules
    ) -> None:
        super().__init__(transaction.connection, transaction.namespace)
        self.actor = actor
        self.now = now
        self.rules = rules
        self.events: list[Event] = []
        self.memory = MemoryEffects()
        self._event_count: int = head["event_count"]
        self._head_hash: str = head["head_hash"]
        self._memory_clock: int = head["memory_clock"]

    def record(
        self, kind: EventKind, subject: str, digest: str | None = None, /, **detail: object
    ) -> None:
        """Chain an event. `detail` outlives erasure: it takes ids and states, never text."""
        self._event_count += 1
        event = Event(
            number=self._event_count,
            at=self.now,
            kind=kind,
            subject=subject,
            actor=self.actor,
            detail=codec.encode(detail).decode(),
            digest=digest,
        )
        event.hash = self._head_hash = event_hash(self.namespace, self._head_hash, event)
        self.events.append(event)

    def tick(self) -> int:
        """The next reading of the memory clock, by which search indexes catch up."""
        self._memory_clock += 1
        return self._memory_clock

    async def save_settings(self, settings: NamespaceSettings) -> None:
        """Replace the namespace's own settings, and record that."""
        sql = "UPDATE namespaces SET settings = $2 WHERE name = $1"
        await self.run(sql, codec.encode(settings).decode())
        self.record("settings.changed", self.namespace, **msgspec.structs.asdict(settings))

    async def delete_namespace(self) -> None:
        """Delete the namespace. Every table's rows go with it, by their foreign keys."""
        await self.run("DELETE FROM namespaces WHERE name = $1")

    async def append_events(self) -> None:
        fields = Event.__struct_fields__
        columns = list(zip(*map(msgspec.structs.astuple, self.events), strict=True))
        head = (self._event_count, self._head_hash, self._memory_clock)
        await self.run(_APPEND, *head, *(columns or [()] * len(fields)))


Consequence = Callable[[Change], Awaitable[None]]


class Journal:
    """Opens changes. `consequences` run in order at the end of each, inside its transaction."""

    def __init__(
        self,
        database: Database,
        settings: Settings,
        clock: Clock,
        consequences: Sequence[Consequence],
    ) -> None:
        self.database = database
        self.clock = clock
        self.settings = settings
        self.consequences = list(consequences)
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def change(self, namespace: str, actor: str) -> AsyncIterator[Change]:
        # Writers queue here first, so that one busy namespace can't fill the pool with waiters.
        turn = self._turns.setdefault(namespace, asyncio.Lock())
        async with turn, self.database.transaction(namespace) as transaction:
            head = await _directory_row(transaction, " FOR NO KEY UPDATE")
            change = Change(transaction, head, actor, self.clock(), self._rules(head))
            yield change
            for consequence in self.consequences:
                await consequence(change)
            if change.events or change.memory.changed_ids:
                await change.append_events()

    async def rules(self, transaction: Transaction) -> Rules:
        return self._rules(await _directory_row(transaction))

    def _rules(self, head: Row) -> Rules:
        own = codec.decode(head["settings"], NamespaceSettings)
        return own.in_force(self.settings.policy_ttl_days, self.settings.retain_min_risk)

    async def namespaces(self, only: str | None = None) -> list[str]:
        """Every namespace, or just the one named, which must exist."""
        names = await self.database.namespaces()
        if only is not None and only not in names:
            raise UnknownNamespaceError(only)
        return names if only is None else [only]

    async def create_namespace(self, namespace: str) -> None:
        async with self.database.transaction(namespace) as transaction:
            await transaction.run("INSERT INTO namespaces VALUES ($1) ON CONFLICT DO NOTHING")


async def _directory_row(transaction: Transaction, lock: str = "") -> Row:
    sql = "SELECT settings, event_count, head_hash, memory_clock FROM namespaces WHERE name = $1"
    row = await transaction.row(sql + lock)
    if row is None:
        raise UnknownNamespaceError(transaction.namespace)
    return row
