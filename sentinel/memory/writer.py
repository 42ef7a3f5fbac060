"""Writing memories: embedded outside the namespace's lock, and stored inside it, all or none."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, Protocol, TypeVar

from sentinel.db.database import Transaction
from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.ledger.journal import Change, Journal
from sentinel.memory.drafts import BatchPlan, Draft, plan_batch
from sentinel.memory.store import append_versions
from sentinel.memory.supersession import link_successors
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.schemas.memory import BatchResult, MemoryInput
from sentinel.schemas.recall import TextToEncode
from sentinel.shares import giving_way

T = TypeVar("T")
# Reads what is stored, and returns the caller's own findings and the batches to write, in order.
Planner = Callable[[Transaction, datetime], Awaitable[tuple[T, Sequence[Sequence[Draft]]]]]


class MemoryEncoder(Protocol):
    """Turns texts into what the search index stores. `name` identifies the model and format."""

    name: str

    async def encode(self, caller: Caller, texts: Sequence[TextToEncode]) -> list[bytes]: ...


@dataclass(frozen=True)
class PlannedWrite(Generic[T]):
    """A write whose transaction is still open, with what its planner found under the lock."""

    change: Change
    found: T
    results: list[BatchResult]


class MemoryWriter:
    def __init__(self, journal: Journal, encoding: MemoryEncoder) -> None:
        self.journal = journal
        self._encoding = encoding

    async def write(
        self, caller: Caller, memories: Sequence[MemoryInput], receipt: IdempotencyReceipt = UNKEYED
    ) -> BatchResult:
        caller.require("writer")
        drafts = [Draft(memory) async for memory in giving_way(memories)]

        async def as_sent(_reader: Transaction, _now: datetime) -> tuple[None, list[list[Draft]]]:
            return None, [drafts]

        async with self.write_planned(caller, as_sent) as written:
            await receipt.record(written.change, codec.encode(written.results[0]).decode())
            return written.results[0]

    @asynccontextmanager
    async def write_planned(
        self, caller: Caller, plan: Planner[T]
    ) -> AsyncIterator[PlannedWrite[T]]:
        """Write memories that depend on what is stored, and let the caller add to the change.

        Embedding is slow, so it happens outside the lock. Another writer may get in first, so the
        plan is made again under the lock, and anything new in it means another round.
        """
        journal = self.journal
        encoded: dict[TextToEncode, bytes] = {}
        async with journal.database.transaction(caller.namespace, snapshot=True) as reader:
            _, batches = await plan(reader, journal.clock())
            missing = _to_embed(batches, await _plan_each(reader, caller, batches), encoded)
        while True:
            encoded |= zip(missing, await self._encoding.encode(caller, missing), strict=True)
            async with journal.change(caller.namespace, caller.name) as change:
                found, batches = await plan(change, change.now)
                plans = await _plan_each(change, caller, batches)
                if missing := _to_embed(batches, plans, encoded):
                    continue
                for at, batch in enumerate(batches):
                    if at:  # An earlier batch may have written the same ids.
                        plans[at] = await plan_batch(change, caller, batch)
                    await self._store(change, caller, plans[at], encoded)
                yield PlannedWrite(change, found, [one.result for one in plans])
                return

    async def _store(
        self, change: Change, caller: Caller, plan: BatchPlan, encoded: dict[TextToEncode, bytes]
    ) -> None:
        versions = {
            position: draft.as_version(change, plan.current.get(draft.id), encoded[_text_of(draft)])
            for position, draft in plan.changing.items()
        }
        await append_versions(change, list(versions.values()), self._encoding.name)
        await link_successors(change, caller, versions)


async def _plan_each(
    transaction: Transaction, caller: Caller, batches: Sequence[Sequence[Draft]]
) -> list[BatchPlan]:
    return [await plan_batch(transaction, caller, batch) for batch in batches]


def _to_embed(
    batches: Sequence[Sequence[Draft]], plans: list[BatchPlan], encoded: dict[TextToEncode, bytes]
) -> list[TextToEncode]:
    changing = {draft.id for plan in plans for draft in plan.changing.values()}
    drafts = (draft for batch in batches for draft in batch if draft.id in changing)
    return [text for text in dict.fromkeys(map(_text_of, drafts)) if text not in encoded]


def _text_of(draft: Draft) -> TextToEncode:
    return TextToEncode(draft.id, draft.sent.text, draft.sent.title)
