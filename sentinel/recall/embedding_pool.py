"""The encoder, off the event loop. Questions have threads of their own, so imports can't queue
ahead of them."""

import asyncio
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from sentinel.recall.search.encoder import Encoder
from sentinel.recall.search.types import Query
from sentinel.schemas.caller import Caller
from sentinel.schemas.recall import TextToEncode

# Writers take turns at this grain, so a small write waits little behind a large one.
_MEMORIES_PER_TURN = 32


class EmbeddingPool:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.name = encoder.name
        self._for_queries = ThreadPoolExecutor(os.cpu_count(), "query")
        self._for_memories = ThreadPoolExecutor(1, "encode")

    def query(self, text: str) -> asyncio.Future[Query]:
        """Starts at once, so that it can overlap with other work."""
        loop = asyncio.get_running_loop()
        return loop.run_in_executor(self._for_queries, self.encoder.query, text)

    async def similarities(self, text: str, others: list[str]) -> list[float]:
        """The cosine of a question with each of the others."""
        loop = asyncio.get_running_loop()
        compare = self.encoder.similarities
        return (
            await loop.run_in_executor(self._for_queries, compare, text, others) if others else []
        )

    async def memories(self, texts_by_id: Iterable[tuple[str, str]]) -> list[bytes]:
        loop = asyncio.get_running_loop()
        waiting = list(texts_by_id)
        encoded: list[bytes] = []
        for start in range(0, len(waiting), _MEMORIES_PER_TURN):
            turn = waiting[start : start + _MEMORIES_PER_TURN]
            encoded += await loop.run_in_executor(self._for_memories, self.encoder.encode, turn)
        return encoded

    async def encode(self, caller: Caller, texts: Sequence[TextToEncode]) -> list[bytes]:
        """A blob for each text, to store with its version."""
        return await self.memories((one.id, one.text) for one in texts)

    def close(self) -> None:
        self._for_queries.shutdown(cancel_futures=True)
        self._for_memories.shutdown(cancel_futures=True)
