"""The encoder, off the event loop, shared out by tenant and end user in short turns."""

import asyncio
import os
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from hashlib import blake2b
from typing import TypeVar

from sentinel.db.database import Database
from sentinel.recall.search.encoder import LONGEST_RECORD, Encoder
from sentinel.recall.search.questions import (
    build_query,
    may_hold_courtesies,
    read_question,
    weigh_terms,
    without_courtesies,
)
from sentinel.recall.search.types import Query
from sentinel.recall.search.vectors import Floats
from sentinel.schemas.caller import Caller
from sentinel.schemas.recall import TextToEncode
from sentinel.shares import Party, SharedThreads, Turns, working_for

T = TypeVar("T")
Result = TypeVar("Result")

_MOST_THREADS = 8
# For this long after a question, writes keep to half of the threads.
_QUIET_SECONDS = 1.0
# A longer question is cut up on a thread, since that would hold up the event loop.
_LONGEST_READ_ON_THE_LOOP = 4_000
_KEPT_VECTORS = 2_000
_PREVIOUS = """
    SELECT encoded FROM memory_encodings WHERE namespace = $1 AND encoder = $3 AND serial = (
        SELECT serial FROM memories WHERE namespace = $1 AND id = $2 ORDER BY version DESC LIMIT 1)
"""


class EmbeddingPool:
    """A turn is one pass of the model, so no write or question holds a thread for long."""

    def __init__(self, encoder: Encoder, database: Database) -> None:
        self.encoder = encoder
        self.name = encoder.name
        self._database = database
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._width = min(cores or 1, _MOST_THREADS)
        half = max(self._width // 2, 1)
        # Each has a place more than one tenant may take, so that a newcomer starts at once.
        self._threads = SharedThreads("embedding", self._width + 1, most_per_tenant=self._width)
        self._beside_questions = Turns("writes", half + 1, most_per_tenant=half)
        # Cutting up a long document can't be done in short turns, so it has threads of its own.
        self._for_documents = SharedThreads("documents", 2, most_per_tenant=1)
        self._last_question_at = -_QUIET_SECONDS
        # By a hash of the question, for `similarities`. A search never reads them.
        self._vectors: OrderedDict[bytes, Floats] = OrderedDict()

    async def query(self, text: str) -> Query:
        """Read a question whole. The parts of a long one are embedded side by side."""
        self._last_question_at = time.monotonic()
        run, encoder = self._threads.run, self.encoder
        embedder = encoder.load() if encoder.is_loaded else await asyncio.to_thread(encoder.load)
        asked = await run(without_courtesies, embedder, text) if may_hold_courtesies(text) else text
        is_long = len(asked) > _LONGEST_READ_ON_THE_LOOP
        reading = (
            await run(read_question, embedder, asked) if is_long else read_question(embedder, asked)
        )
        embedding = [run(embedder.embed_query, part) for part in reading.parts]
        try:
            terms = await run(weigh_terms, reading) if is_long else weigh_terms(reading)
            vectors = [await each for each in embedding]
        finally:
            for each in embedding:
                each.cancel()
        query = build_query(embedder, reading, vectors, terms)
        self._vectors[_key(text)] = query.vector * query.is_readable
        if len(self._vectors) > _KEPT_VECTORS:
            self._vectors.popitem(last=False)
        return query

    async def similarities(self, text: str, others: Sequence[str]) -> list[float]:
        """The cosine of a question with each of the others, where unrelated ones score about 0.

        It is 0 where the model can't read the script.
        """
        if not others:
            return []
        vector, *vectors = await self._each(self._vector, [text, *others])
        return [float(vector @ each) for each in vectors]

    async def encode(self, caller: Caller, texts: Sequence[TextToEncode]) -> list[bytes]:
        """A blob for each text. Of a long one, only what its last version lacks is embedded."""
        with working_for(Party.of(caller)):
            return await self.encode_for(caller.namespace, texts)

    async def encode_for(self, namespace: str, texts: Sequence[TextToEncode]) -> list[bytes]:
        """As `encode`, for whomever the task already works for."""
        if texts and not self.encoder.is_loaded:
            await asyncio.to_thread(self.encoder.load)

        async def encode(memory: TextToEncode) -> bytes:
            if len(memory.text) <= LONGEST_RECORD:
                return await self._write_turn(self.encoder.encode, memory)
            rows = await self._database.read(namespace, _PREVIOUS, memory.id, self.name)
            previous = rows[0]["encoded"] if rows else None
            draft = await self._for_documents.run(self.encoder.draft, memory, previous)
            await self._each(partial(self._write_turn, draft.encode_window), draft.windows)
            return await self._for_documents.run(draft.finish)

        return await self._each(encode, texts)

    def close(self) -> None:
        self._threads.close()
        self._for_documents.close()

    async def _vector(self, text: str) -> Floats:
        if (vector := self._vectors.get(_key(text))) is not None:
            self._vectors.move_to_end(_key(text))
            return vector
        query = await self.query(text)
        return query.vector * query.is_readable

    async def _write_turn(self, work: Callable[[T], Result], argument: T) -> Result:
        if time.monotonic() - self._last_question_at > _QUIET_SECONDS:
            return await self._threads.run(work, argument)
        async with self._beside_questions.turn():
            return await self._threads.run(work, argument)

    async def _each(
        self, work: Callable[[T], Awaitable[Result]], items: Iterable[T]
    ) -> list[Result]:
        """Results in order, with no more items under way than there are threads."""
        waiting = enumerate(items)
        results: dict[int, Result] = {}

        async def take_turns() -> None:
            for at, item in waiting:
                results[at] = await work(item)

        lanes = [asyncio.ensure_future(take_turns()) for _ in range(self._width)]
        try:
            await asyncio.gather(*lanes)
        finally:
            for lane in lanes:
                lane.cancel()
        return [results[at] for at in range(len(results))]


def _key(text: str) -> bytes:
    return blake2b(text.encode(errors="replace"), digest_size=16).digest()
