"""Reading memories by id. One outside the caller's scopes is one that doesn't exist."""

from datetime import datetime

from sentinel.db.database import Transaction
from sentinel.db.paging import Pager, Paging, row_number
from sentinel.errors import NotFoundError
from sentinel.ledger.journal import Journal
from sentinel.memory.rows import memory_columns, memory_from, read_limits, readable_sql, status_sql
from sentinel.schemas.caller import ANY_ROLE, Caller
from sentinel.schemas.fields import Category, Instant, Label, Page
from sentinel.schemas.memory import Memory, MemoryStatus

_READABLE = f"""
    SELECT {memory_columns("$2")} FROM memories
    WHERE namespace = $1 AND {readable_sql("$3", "$4")}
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
    row = await transaction.row(f"{_CURRENT} AND id = $5", now, *read_limits(caller), memory_id)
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
                f"""{_CURRENT} AND id > $5
                    AND ($6::text IS NULL OR category = $6)
                    AND ($7::text IS NULL OR {status_sql("$2")} = $7)
                    AND ($8::text IS NULL OR $8 = ANY(tags))
                    AND ($9::timestamptz IS NULL OR expires_at < $9)
                ORDER BY id LIMIT $10""",
                *(self._clock(), *read_limits(caller), pager.after or ""),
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
                f"{_READABLE} AND id = $5 AND version > $6 ORDER BY version LIMIT $7",
                *(
                    now,
                    *read_limits(caller),
                    memory_id,
                    pager.after_as(row_number) or 0,
                    pager.fetch,
                ),
            )
        return pager.page([memory_from(row, Memory) for row in rows], lambda memory: memory.version)
