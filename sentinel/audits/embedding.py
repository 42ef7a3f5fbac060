"""Memories whose text depends on what is stored: embedded outside the lock, written inside it."""

from collections.abc import Sequence

from sentinel.ledger.journal import Change, Journal
from sentinel.memory.writer import Draft, MemoryWriter, plan_batch
from sentinel.recall.embedding_pool import EmbeddingPool
from sentinel.schemas.caller import Caller
from sentinel.schemas.memory import MemoryInput


class Embedded:
    """Plan, `prepare`, take the lock and plan again. Unless it `has` them all, go round again."""

    def __init__(self, journal: Journal, encoding: EmbeddingPool) -> None:
        self._encoding = encoding
        self._writer = MemoryWriter(journal, encoding)
        self._encoded: dict[tuple[str, str], bytes] = {}

    async def prepare(self, memories: Sequence[MemoryInput]) -> None:
        missing = [key for key in map(_key, memories) if key not in self._encoded]
        self._encoded |= zip(missing, await self._encoding.memories(missing), strict=True)

    def has(self, memories: Sequence[MemoryInput]) -> bool:
        return all(_key(memory) in self._encoded for memory in memories)

    async def store(self, change: Change, caller: Caller, memories: Sequence[MemoryInput]) -> None:
        if memories:
            drafts = [Draft(position, memory) for position, memory in enumerate(memories)]
            encoded = {draft.id: self._encoded[_key(draft.sent)] for draft in drafts}
            plan = await plan_batch(change, caller, drafts)
            await self._writer.store(change, caller, plan, encoded)


def _key(memory: MemoryInput) -> tuple[str, str]:
    return memory.id or "", memory.text
