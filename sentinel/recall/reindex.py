"""Moving a namespace to the embedding model and the engine that are now configured."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from sentinel.db.database import Database
from sentinel.errors import InvalidInputError
from sentinel.ledger.journal import Journal
from sentinel.memory.store import drop_other_encodings
from sentinel.recall.embedding_pool import EmbeddingPool
from sentinel.recall.hindsight.plan import bank_name
from sentinel.recall.upgrade import encode_versions

if TYPE_CHECKING:
    from sentinel.recall.hindsight.sync import Banks

# A stage's name, how much of it is done, and its total.
OnProgress = Callable[[str, int, int], None]

_UNENCODED = """
    SELECT serial FROM memories WHERE namespace = $1 AND erased_at IS NULL
    EXCEPT SELECT serial FROM memory_encodings WHERE namespace = $1 AND encoder = $2
    ORDER BY serial
"""


class Reindexed(Struct):
    """The built-in index ranks `refused` memories. A bank that is `left` is out of reach."""

    namespace: str
    encoded: int = 0
    synced: int = 0
    refused: int = 0
    bank: Literal["none", "current", "deleted", "left"] = "none"


async def reindex(
    journal: Journal,
    encoding: EmbeddingPool,
    banks: "Banks | None",
    only: str | None = None,
    *,
    delete_bank: bool = False,
    on_progress: OnProgress = lambda _stage, _done, _total: None,
) -> list[Reindexed]:
    """Safe while serving, and picks up where an interrupted run stopped."""
    if delete_bank and banks is None:
        raise InvalidInputError("Set SENTINEL_HINDSIGHT_URL to the server that holds the bank.")
    results = []
    for namespace in await journal.namespaces(only):
        result = Reindexed(namespace)
        result.encoded = await _encode(journal.database, encoding, namespace, on_progress)
        if banks is None:
            async with journal.database.transaction(namespace) as transaction:
                result.bank = "left" if await bank_name(transaction) else "none"
        elif delete_bank:
            result.bank = "deleted" if await banks.delete(namespace) else "none"
        else:
            async for settled, left in banks.synced(namespace):
                result.synced, result.refused = result.synced + settled, left
                on_progress(f"{namespace}: Hindsight", result.synced, result.synced + left)
            result.bank = "current"
        results.append(result)
    return results


async def _encode(
    database: Database, encoding: EmbeddingPool, namespace: str, on_progress: OnProgress
) -> int:
    async with database.transaction(namespace) as transaction:
        serials = await transaction.column(_UNENCODED, encoding.name)
    done = 0
    async for blobs in encode_versions(database, encoding, namespace, serials):
        done += len(blobs)
        on_progress(f"{namespace}: encoding", done, len(serials))
    async with database.transaction(namespace) as transaction:
        await drop_other_encodings(transaction, encoding.name)
    return len(serials)
