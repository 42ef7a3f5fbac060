"""Reading memories by id. One outside the caller's scopes is one that doesn't exist."""

from datetime import datetime

from sentinel.db.database import Transaction
from sentinel.db.paging import Pager, Paging
from sentinel.db.scopes import in_scope
from sentinel.errors import NotFoundError
from sentinel.ledger.journal import Journal
from sentinel.memory.rows import memory_columns, memory_from, status_sql
from sentinel.schemas.caller import ANY_ROLE, Caller
from sentinel.schemas.fields import Category, Instant, Label, Page
from sentinel.schemas.memory import Memory, MemoryStatus

_READABLE = f"""
    SELECT {memory_columns("$2")} FROM memories
    WHERE namespace = $1 AND {in_scope("$3")}
"""
_CURRENT = f"{_READABLE} AND replaced_at IS NULL"


class MemoryQuery(Paging, kw_only=True):
    category: Category | None = None
    status: MemoryStatus | None = None
    tag: Label | None = None
    expires_before: Instant | None = None


async def read_memory(
    transaction: Transaction, caller: Caller, memory_id: str, now: datetime
) -> Memory:
    row = await transaction.row(f"{_CURRENT} AND id = $4", now, caller.scope_limit, memory_id)
    if row is None:
        raise NotFoundError(f"There is no memory with the id {memory_id!r}.")
    return memory_from(row, Memory)


class MemoryReader:
    def __init__(self, journal: Journal) -> None:
        self._database = journal.database
        self._clock = journal.clock

    async def get(self, caller: Caller, memory_id: str) -> Memory:
        caller.require(*ANY_ROLE)
        async with self._database.transaction(caller.namespace) as transaction:
            return await read_memory(transaction, caller, memory_id, self._clock())

    async def page(self, caller: Caller, query: MemoryQuery) -> Page[Memory]:
        caller.require(*ANY_ROLE)
        pager = Pager(query, f"{caller.namespace} memories")
        async with self._database.transaction(caller.namespace) as transaction:
            rows = await transaction.rows(
                f"""{_CURRENT} AND id > $4
                    AND ($5::text IS NULL OR category = $5)
                    AND ($6::text IS NULL OR {status_sql("$2")} = $6)
                    AND ($7::text IS NULL OR $7 = ANY(tags))
                    AND ($8::timestamptz IS NULL OR expires_at < $8)
                ORDER BY id LIMIT $9""",
                *(self._clock(), caller.scope_limit, pager.after or ""),
                *(query.category, query.status, query.tag, query.expires_before, pager.fetch),
            )
        return pager.page([memory_from(row, Memory) for row in rows], lambda memory: memory.id)

    async def versions(self, caller: Caller, memory_id: str, paging: Paging) -> Page[Memory]:
        """Oldest first."""
        caller.require(*ANY_ROLE)
        pager = Pager(paging, f"{caller.namespace} versions {memory_id}")
        now = self._clock()
        async with self._database.transaction(caller.namespace) as transaction:
            await read_memory(transaction, caller, memory_id, now)
            rows = await transaction.rows(
                f"{_READABLE} AND id = $4 AND version > $5 ORDER BY version LIMIT $6",
                *(now, caller.scope_limit, memory_id, int(pager.after or 0), pager.fetch),
            )
        return pager.page([memory_from(row, Memory) for row in rows], lambda memory: memory.version)
