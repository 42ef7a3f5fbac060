"""Recall on Hindsight. Importing this loads hindsight-client, which is slow."""

from sentinel.db.database import Database
from sentinel.memory.engine import Probe, Ranking
from sentinel.memory.hindsight import plan
from sentinel.memory.hindsight.client import NotThereError
from sentinel.memory.hindsight.queueing import queue_sync
from sentinel.memory.hindsight.ranking import Proposals, query_for
from sentinel.memory.hindsight.sync import Banks
from sentinel.memory.search.index import Index
from sentinel.models.caller import Caller
from sentinel.models.recall import RecallOptions


class HindsightEngine:
    def __init__(self, banks: Banks, database: Database) -> None:
        self._client = banks.client
        self._database = database

    async def ranking(self, caller: Caller, text: str, options: RecallOptions) -> Ranking:
        query = query_for(text)
        if query is None or options.is_about_the_past:
            return Index.search
        # Read first: a memory that reaches the bank between the two calls then shows in one.
        unheld = await plan.unheld(self._database, caller.namespace)
        if unheld is not None:
            try:
                memory_ids = await self._client.recall(unheld["bank"], query, options)
            except NotThereError:
                pass
            else:
                return Proposals(text, memory_ids, frozenset(unheld["serials"])).rank
        # With no bank, every memory is one that hasn't reached it yet. An outage is still an error.
        await self._client.probe()
        async with self._database.transaction(caller.namespace) as transaction:
            await queue_sync(transaction)
        return Index.search

    async def tend(self) -> None:
        for namespace in await self._database.namespaces():
            async with self._database.transaction(namespace) as transaction:
                await queue_sync(transaction)

    async def probe(self) -> Probe:
        return await self._client.probe()

    async def aclose(self) -> None:
        await self._client.aclose()
