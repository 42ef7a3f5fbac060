"""The process's parts, built once."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sentinel.access.keys import Keys
from sentinel.access.limits import Limits
from sentinel.db.database import Database, open_database
from sentinel.db.location import database_url
from sentinel.db.migrate import migrate
from sentinel.decisions.checkers import support_checker
from sentinel.decisions.log import DecisionLog
from sentinel.decisions.pipeline import Decider
from sentinel.decisions.source_changes import follow_memory_changes
from sentinel.erasure.eraser import Eraser
from sentinel.imports.uploads import Uploads
from sentinel.ledger.journal import Journal
from sentinel.llm.client import ModelClient, configured_model
from sentinel.memory.reader import MemoryReader
from sentinel.memory.writer import MemoryWriter
from sentinel.recall.embedding_pool import EmbeddingPool
from sentinel.recall.engine import BuiltInEngine, Engine
from sentinel.recall.hindsight.queueing import follow_changes, follow_erasures
from sentinel.recall.indexes import Indexes
from sentinel.recall.search.encoder import Encoder
from sentinel.recall.service import Recall
from sentinel.reviews.verdicts import Verdicts
from sentinel.schemas.clock import Clock, utc_now
from sentinel.settings import Settings
from sentinel.webhooks.deliveries import queue_deliveries

if TYPE_CHECKING:
    from sentinel.recall.hindsight.sync import Banks


@dataclass(frozen=True, kw_only=True)
class Services:
    settings: Settings
    clock: Clock
    database: Database
    journal: Journal
    limits: Limits
    keys: Keys
    encoding: EmbeddingPool
    indexes: Indexes
    engine: Engine
    banks: "Banks | None"
    model: ModelClient | None
    memories: MemoryReader
    writer: MemoryWriter
    uploads: Uploads
    eraser: Eraser
    recall: Recall
    decider: Decider
    decisions: DecisionLog
    verdicts: Verdicts


@asynccontextmanager
async def open_journal(
    settings: Settings, clock: Clock = utc_now, *, upgrade: bool = True
) -> AsyncIterator[Journal]:
    """Open the database alone, for work that needs no model and no search.

    Without `upgrade`, its schema is left as it is.
    """
    with database_url(settings) as url:
        if upgrade:
            await migrate(url)
        async with open_database(url, settings.database_pool_size) as database:
            to_hindsight = follow_changes if settings.hindsight_url else follow_erasures
            consequences = [follow_memory_changes, queue_deliveries, to_hindsight]
            yield Journal(database, settings, clock, consequences)


@asynccontextmanager
async def open_services(
    settings: Settings,
    clock: Clock = utc_now,
    encoder: Encoder | None = None,
    *,
    with_model: bool = True,
) -> AsyncIterator[Services]:
    """Open every part. Without `with_model`, the model's settings are not even read."""
    async with AsyncExitStack() as stack:
        model = await stack.enter_async_context(configured_model(settings)) if with_model else None
        checker = support_checker(settings if with_model else Settings(), model)
        limits = Limits(settings)
        stack.push_async_callback(limits.aclose)

        journal = await stack.enter_async_context(open_journal(settings, clock))
        database = journal.database

        encoding = EmbeddingPool(encoder or Encoder(settings.embedding_model), database)
        stack.callback(encoding.close)
        indexes = Indexes(database, encoding, settings.index_memory_mb * 2**20)
        stack.push_async_callback(indexes.aclose)
        engine, banks = _recall_engine(settings, database, clock)
        stack.push_async_callback(engine.aclose)
        journal.consequences.append(indexes.note_change)
        recall = Recall(database, encoding, indexes, engine, clock)
        writer = MemoryWriter(journal, encoding)
        yield Services(
            settings=settings,
            clock=clock,
            database=database,
            journal=journal,
            limits=limits,
            keys=Keys(journal),
            encoding=encoding,
            indexes=indexes,
            engine=engine,
            banks=banks,
            model=model,
            memories=MemoryReader(journal),
            writer=writer,
            uploads=Uploads(journal, writer),
            eraser=Eraser(journal, engine),
            recall=recall,
            decider=Decider(journal, recall, encoding, model, checker, limits),
            decisions=DecisionLog(journal),
            verdicts=Verdicts(journal, encoding),
        )


def _recall_engine(
    settings: Settings, database: Database, clock: Clock
) -> "tuple[Engine, Banks | None]":
    if not settings.hindsight_url:
        return BuiltInEngine(), None
    from sentinel.recall.hindsight.client import Client
    from sentinel.recall.hindsight.engine import HindsightEngine
    from sentinel.recall.hindsight.sync import Banks

    client = Client(settings.hindsight_url, settings.hindsight_api_key)
    banks = Banks(client, database, clock)
    return HindsightEngine(banks, database), banks
