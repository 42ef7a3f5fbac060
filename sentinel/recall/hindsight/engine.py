"""Recall on Hindsight. Importing this loads hindsight-client, which is slow."""

from sentinel.db.database import Database
from sentinel.recall.engine import Probe, Ranking
from sentinel.recall.hindsight import plan
from sentinel.recall.hindsight.client import NotThereError
from sentinel.recall.hindsight.queueing import queue_sync
from sentinel.recall.hindsight.ranking import Proposals, query_for
from sentinel.recall.hindsight.sync import Banks
from sentinel.recall.search.index import Index
from sentinel.schemas.caller import Caller
from sentinel.schemas.recall import RecallOptions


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
