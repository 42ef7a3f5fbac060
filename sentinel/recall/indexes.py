"""This process's search indexes: copies of PostgreSQL that catch up before they are believed."""

import asyncio
import random
from collections import OrderedDict
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar
from uuid import UUID

import structlog
from msgspec import Struct

from sentinel.db.database import Database
from sentinel.errors import SentinelError
from sentinel.ledger.journal import Change, UnknownNamespaceError
from sentinel.recall.embedding_pool import EmbeddingPool
from sentinel.recall.index_sync import entries_between
from sentinel.recall.search.index import Index
from sentinel.recall.search.types import Filter
from sentinel.recall.upgrade import encode_versions, likeliest, steps_with_progress
from sentinel.shares import Party, working_for
from sentinel.telemetry.logs import fault_fields
from sentinel.telemetry.metrics import index_bytes

T = TypeVar("T")

_MOST_ENTRIES_ON_THE_LOOP, _MOST_BYTES_ON_THE_LOOP = 16, 100_000
_SECONDS_TO_COMMIT = 0.005
_SECONDS_BETWEEN_FOLLOWS = 0.02
SECONDS_BETWEEN_REFRESHES = 10
_log = structlog.get_logger()


class Position(Struct, frozen=True):
    """How far a namespace's memories had got."""

    epoch: UUID | None = None
    memory_clock: int = 0

    def covers(self, other: "Position") -> bool:
        return self.epoch == other.epoch and self.memory_clock >= other.memory_clock


class KeptIndex:
    """Hold `lock` to use `index`."""

    def __init__(self) -> None:
        self.lock = asyncio.Lock()
        self.index = Index()
        self.position = Position()
        self.nbytes = 0
        self.is_known_stale = True
        self.upgrade: asyncio.Task[None] | None = None

    async def read(self, work: Callable[[Index], T], *, on_a_thread: bool) -> tuple[Position, T]:
        """What `work` makes of the index, and how far the index had got."""
        if not on_a_thread:
            async with self.lock:
                return self.position, work(self.index)

        async def locked() -> tuple[Position, T]:
            async with self.lock:
                return self.position, await asyncio.to_thread(work, self.index)

        # Shielded: a cancelled request must not free the lock while the thread is reading.
        return await asyncio.shield(locked())


class Indexes:
    """The least recently used are dropped past the budget, and rebuilt when next needed."""

    def __init__(self, database: Database, encoding: EmbeddingPool, budget_bytes: int) -> None:
        self._database = database
        self._encoding = encoding
        self.budget_bytes = budget_bytes
        self._kept: OrderedDict[str, KeptIndex] = OrderedDict()
        self._written_to: set[str] = set()
        self._has_writes = asyncio.Event()
        self._upgrades: set[asyncio.Task[None]] = set()

    @property
    def nbytes(self) -> int:
        return sum(kept.nbytes for kept in self._kept.values())

    @property
    def is_full(self) -> bool:
        return self.nbytes > self.budget_bytes

    def of(self, namespace: str) -> KeptIndex:
        if namespace not in self._kept:
            self._kept[namespace] = KeptIndex()
        self._kept.move_to_end(namespace)
        return self._kept[namespace]

    def forget(self, namespace: str) -> None:
        self._kept.pop(namespace, None)

    async def note_change(self, change: Change) -> None:
        """Only a hint, which saves a search: other processes' writes are found by position."""
        if change.memory.changed_ids and change.namespace in self._kept:
            self._kept[change.namespace].is_known_stale = True
            self._written_to.add(change.namespace)
            self._has_writes.set()

    async def follow_writes(self) -> None:
        """Runs until cancelled, so that the next question needn't do the catching up."""
        while True:
            await self._has_writes.wait()
            await asyncio.sleep(_SECONDS_TO_COMMIT)
            self._has_writes.clear()
            while self._written_to:
                if kept := self._kept.get(namespace := self._written_to.pop()):
                    with suppress(SentinelError):
                        await self.catch_up(namespace, kept)
            await asyncio.sleep(_SECONDS_BETWEEN_FOLLOWS)

    async def follow_other_processes(self) -> None:
        """Runs until cancelled, so that an index which nobody searches still drops erased text."""
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_REFRESHES)
            if held := dict(self._kept):
                with suppress(SentinelError):
                    await self._refresh(held)

    async def _refresh(self, held: dict[str, KeptIndex]) -> None:
        positions = await self._positions(list(held))
        for namespace, kept in held.items():
            if namespace not in positions:
                self.forget(namespace)
            elif not kept.position.covers(positions[namespace]):
                await self.catch_up(namespace, kept, positions[namespace])

    async def catch_up(self, namespace: str, kept: KeptIndex, seen: Position | None = None) -> None:
        """To `seen` at least; with none, to wherever the namespace is now."""
        # Shielded: a cancelled request must not free the lock while a thread is applying.
        await asyncio.shield(self._catch_up(namespace, kept, seen))

    async def _catch_up(self, namespace: str, kept: KeptIndex, seen: Position | None) -> None:
        async with kept.lock:
            if kept.position == seen or not (seen or kept.is_known_stale):
                return
            kept.is_known_stale = False
            target = await self._position(namespace)
            # Another namespace of this name, or a database that was rolled back.
            if not target.covers(kept.position):
                kept.index, kept.position = Index(), Position(target.epoch)
            if target == kept.position:
                return
            clocks = kept.position.memory_clock, target.memory_clock
            async for page in entries_between(
                self._database, self._encoding.name, namespace, *clocks
            ):
                if _is_large([entry.encoded or b"" for entry in page]):
                    await asyncio.to_thread(kept.index.apply, page)
                else:
                    kept.index.apply(page)
            kept.position, kept.nbytes = target, kept.index.nbytes
        self._start_upgrade(namespace, kept)
        while self.is_full and len(self._kept) > 1:
            self._kept.popitem(last=False)
        index_bytes.set(self.nbytes)

    async def encode_first(
        self, namespace: str, kept: KeptIndex, only: Iterable[Filter], text: str
    ) -> int:
        """Encode the waiting versions that a question needs most. Gives how many others wait."""
        async with kept.lock:
            waiting = {serial for each in only for serial in kept.index.unencoded_passing(each)}
        self._start_upgrade(namespace, kept)
        serials = await likeliest(self._database, namespace, list(waiting), text) if waiting else []
        await self._encode(namespace, kept, serials)
        return len(waiting & kept.index.unencoded)

    async def aclose(self) -> None:
        for task in self._upgrades:
            task.cancel()
        await asyncio.gather(*self._upgrades, return_exceptions=True)

    def _start_upgrade(self, namespace: str, kept: KeptIndex) -> None:
        if kept.index.unencoded and (kept.upgrade is None or kept.upgrade.done()):
            with working_for(Party(namespace, "index upgrade")):
                kept.upgrade = asyncio.create_task(self._upgrade(namespace, kept))
            self._upgrades.add(kept.upgrade)
            kept.upgrade.add_done_callback(self._upgrades.discard)

    async def _upgrade(self, namespace: str, kept: KeptIndex) -> None:
        """Encode every version that was stored under another model or format."""
        async with kept.lock:
            serials = list(kept.index.unencoded)
        # Each process takes its own order, and finds stored what the others have done.
        random.shuffle(serials)
        try:
            for step in steps_with_progress(namespace, serials):
                await self._encode(namespace, kept, step)
        except Exception as error:
            _log.warning("index_upgrade_failed", namespace=namespace, **fault_fields(error))

    async def _encode(self, namespace: str, kept: KeptIndex, serials: list[int]) -> None:
        index = kept.index
        serials = [serial for serial in serials if serial in index.unencoded]

        async def fill(blobs: dict[int, bytes]) -> None:
            async with kept.lock:
                await asyncio.to_thread(index.fill, blobs)
                kept.nbytes = kept.index.nbytes

        async for blobs in encode_versions(self._database, self._encoding, namespace, serials):
            await asyncio.shield(fill(blobs))

    async def _position(self, namespace: str) -> Position:
        position = (await self._positions([namespace])).get(namespace)
        if position is None:
            self.forget(namespace)
            raise UnknownNamespaceError(namespace)
        return position

    async def _positions(self, namespaces: list[str]) -> dict[str, Position]:
        async with self._database.connection() as connection:
            sql = "SELECT name, epoch, memory_clock FROM namespaces WHERE name = ANY($1)"
            rows = await connection.fetch(sql, namespaces)
        return {name: Position(epoch, clock) for name, epoch, clock in rows}


def _is_large(blobs: list[bytes]) -> bool:
    return len(blobs) > _MOST_ENTRIES_ON_THE_LOOP or sum(map(len, blobs)) > _MOST_BYTES_ON_THE_LOOP
