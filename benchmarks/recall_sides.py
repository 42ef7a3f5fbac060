"""The servers that the recall benchmark compares, each behind the same two calls."""

import asyncio
import time
from itertools import islice

import asyncpg
import bm25s
import Stemmer

from benchmarks.client import Connection
from sentinel.db.database import open_database
from sentinel.evaluation.recall import RANKED
from sentinel.recall.hindsight import plan
from sentinel.recall.hindsight.client import recall_request
from sentinel.recall.hindsight.ranking import query_for
from sentinel.schemas.recall import RecallOptions

BATCH_MEMORIES = 100


class Side:
    """One set on one server. `ask` gives the ids recalled and the seconds that it took."""

    def __init__(self, server, path, key=None):
        self.server, self.path, self._key = server, path, key
        self.connection = self.connect()

    def connect(self):
        return Connection(self.server.port, self._key)

    async def load(self, memories):
        """Memories a second, until they can be recalled."""
        waiting, started = iter(memories), time.perf_counter()
        while batch := list(islice(waiting, BATCH_MEMORIES)):
            await self.connection.send("POST", f"{self.path}/memories", self.written(batch))
        await self.ask("loaded")
        return len(memories) / (time.perf_counter() - started)


class Peer(Side):
    """Hindsight, called directly."""

    def __init__(self, hindsight, bank):
        super().__init__(hindsight, f"/v1/default/banks/{bank}")

    async def load(self, memories):
        settings = {
            "retain_extraction_mode": "chunks",
            "enable_observations": False,
            "enable_reranking": False,
        }
        await self.connection.send("PUT", self.path, settings)
        return await super().load(memories)

    def written(self, memories):
        return {
            "items": [
                {
                    "document_id": memory["id"],
                    "content": memory["text"],
                    "timestamp": memory.get("occurred_at") or "unset",
                    "tags": memory.get("tags"),
                }
                for memory in memories
            ]
        }

    async def ask(self, question, connection=None):
        body = recall_request(question, RecallOptions(top_k=RANKED))
        path = f"{self.path}/memories/recall"
        answer, seconds = await (connection or self.connection).send("POST", path, body)
        return list(dict.fromkeys(one["document_id"] for one in answer["results"])), seconds


class BehindTheEngine(Peer):
    """The Hindsight engine's own bank, sent the very request that the engine would send."""

    async def ask(self, question, connection=None):
        return await super().ask(query_for(question), connection)


class Sentinel(Side):
    def __init__(self, server, namespace):
        self.namespace = namespace
        key = server.key("admin", namespace=namespace)
        super().__init__(server, f"/v1/namespaces/{namespace}", key)

    def written(self, memories):
        return {"memories": memories}

    async def ask(self, question, connection=None):
        body, path = {"query": question, "top_k": RANKED}, f"{self.path}/recall"
        answer, seconds = await (connection or self.connection).send("POST", path, body)
        return [memory["id"] for memory in answer["results"]], seconds

    async def filled_bank(self):
        """Waits for the server's own jobs to fill the bank, and names it."""
        async with open_database(self.server.settings["database_url"], 1) as database:
            while True:
                unheld = await plan.unheld(database, self.namespace)
                if unheld and not unheld["serials"]:
                    return unheld["bank"]
                await asyncio.sleep(1)


class Decisions(Sentinel):
    def __init__(self, server, namespace):
        super().__init__(server, namespace)
        self.made = []
        self.facts = None

    async def ask(self, question, connection=None):
        body, path = {"question": question, "facts": self.facts}, f"{self.path}/decisions"
        decision, seconds = await (connection or self.connection).send("POST", path, body)
        is_whole = decision["retention"]["retained"] and len(decision["citations"]) == 3
        self.made.append((is_whole, seconds))
        return [memory["id"] for memory in decision["history"]], seconds


class PlainBm25:
    """The bm25s library with its defaults, English stems and stop words."""

    def __init__(self, memories):
        self._ids = [memory["id"] for memory in memories]
        self._stemmer = Stemmer.Stemmer("english")
        self._index = bm25s.BM25()
        self._index.index(
            self._tokens([memory["text"] for memory in memories]), show_progress=False
        )

    async def ask(self, question):
        started = time.perf_counter()
        places, _ = self._index.retrieve(self._tokens([question]), k=RANKED, show_progress=False)
        return [self._ids[place] for place in places[0]], time.perf_counter() - started

    def _tokens(self, texts):
        return bm25s.tokenize(texts, stemmer=self._stemmer, return_ids=False, show_progress=False)


async def analyse(postgres):
    """Gives every side fresh statistics, and leaves autovacuum nothing to do during the timing."""
    for database in postgres.sql("SELECT datname FROM pg_database WHERE NOT datistemplate").split():
        connection = await asyncpg.connect(postgres.url_for(database, "postgres"))
        await connection.execute("VACUUM ANALYZE")
        await connection.close()
