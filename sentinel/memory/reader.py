"""Reading and listing memories. One that the caller may not read is one that doesn't exist."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta

from sentinel.db.database import Transaction
from sentinel.db.paging import Pager, Paging, row_number
from sentinel.errors import ConflictError, NotFoundError
from sentinel.ledger.journal import Journal
from sentinel.memory.rows import (
    memory_columns,
    memory_from,
    read_limits,
    readable_sql,
    status_sql,
    words_pattern,
)
from sentinel.schemas.caller import ANY_ROLE, Caller
from sentinel.schemas.fields import Category, Instant, Label, Page
from sentinel.schemas.memory import Memory, MemoryStatus
from sentinel.text.words import STOP_WORDS, WORD, stem

_MOST_WORDS_SEARCHED = 12

_READABLE = f"FROM memories WHERE namespace = $1 AND {readable_sql('$3', '$4')}"
_MEMORIES = f"SELECT serial, {memory_columns('$2')}"
_LISTED = f"""
    {_READABLE} AND replaced_at IS NULL
    AND ($5::text IS NULL OR category = $5)
    AND ($6::text IS NULL OR {status_sql("$2")} = $6)
    AND ($7::text IS NULL OR $7 = ANY(tags))
    AND ($8::timestamptz IS NULL OR expires_at < $8)
    AND ($9::text[] IS NULL
         OR concat_ws(' ', id, title, source, array_to_string(tags, ' '), text) ~ ALL($9))
"""
_PAGES = {
    "id": f"{_MEMORIES} {_LISTED} AND id > coalesce($10, '') ORDER BY id LIMIT $11",
    "newest": f"""{_MEMORIES} {_LISTED} AND serial < coalesce($10::bigint, {2**62})
                  ORDER BY serial DESC LIMIT $11""",
}


class MemoryQuery(Paging, kw_only=True):
    category: Category | None = None
    status: MemoryStatus | None = None
    tag: Label | None = None
    expires_before: Instant | None = None
    search: Annotated[
        Label | None, Meta(description="Words that must all be in its id, title, tags or text.")
    ] = None
    order: Literal["id", "newest"] = "id"
    total: Annotated[bool, Meta(description="Also count all that match.")] = False


async def read_memory(
    transaction: Transaction, caller: Caller, memory_id: str, now: datetime
) -> Memory:
    """Read a memory's current version, or raise `NotFoundError`."""
    sql = f"{_MEMORIES} {_READABLE} AND replaced_at IS NULL AND id = $5"
    row = await transaction.row(sql, now, *read_limits(caller), memory_id)
    if row is None:
        raise NotFoundError(f"There is no memory with the id {memory_id!r}.")
    return memory_from(row, Memory)


def require_version(memory: Memory, seen: int | None) -> None:
    """Refuse a change that was decided on another version than the current one."""
    if seen not in (None, memory.version):
        raise ConflictError(
            f"version: Someone has changed {memory.id!r} since you read version {seen}. "
            f"Read version {memory.version}, and make your change to that."
        )


class MemoryReader:
    def __init__(self, journal: Journal) -> None:
        self._database = journal.database
        self._clock = journal.clock

    async def get(self, caller: Caller, memory_id: str) -> Memory:
        caller.require(*ANY_ROLE)
        async with self._database.transaction(caller.namespace) as transaction:
            return await read_memory(transaction, caller, memory_id, self._clock())

    async def titles(self, caller: Caller, texts: Iterable[str | None]) -> dict[str, str]:
        """Return, by id, the title of each readable memory that is named in these texts."""
        if not (words := {word for text in texts if text for word in text.split()}):
            return {}
        rows = await self._database.read(
            caller.namespace,
            f"""SELECT id, title {_READABLE}
                AND replaced_at IS NULL AND id = ANY($2) AND title IS NOT NULL""",
            *(list(words), *read_limits(caller)),
        )
        return {row["id"]: row["title"] for row in rows}

    async def page(self, caller: Caller, query: MemoryQuery) -> Page[Memory]:
        """List current versions, by id or with the last written first."""
        caller.require(*ANY_ROLE)
        by_id = query.order == "id"
        pager = Pager(query, f"{caller.namespace} memories{'' if by_id else ' newest'}")
        after = pager.after if by_id else pager.after_as(row_number)
        filters = (
            *(self._clock(), *read_limits(caller), query.category, query.status, query.tag),
            *(query.expires_before, _search_patterns(query.search) if query.search else None),
        )
        async with self._database.transaction(caller.namespace, snapshot=True) as transaction:
            rows = await transaction.rows(_PAGES[query.order], *filters, after, pager.fetch)
            found = pager.page(rows, lambda row: row["id" if by_id else "serial"])
            page = Page([memory_from(row, Memory) for row in found.items], found.next_cursor)
            if query.total:
                page.total = await transaction.value(f"SELECT count(*) {_LISTED}", *filters)
        return page

    async def versions(self, caller: Caller, memory_id: str, paging: Paging) -> Page[Memory]:
        """List a memory's versions, oldest first."""
        caller.require(*ANY_ROLE)
        pager = Pager(paging, f"{caller.namespace} versions {memory_id}")
        now, after = self._clock(), pager.after_as(row_number) or 0
        async with self._database.transaction(caller.namespace) as transaction:
            await read_memory(transaction, caller, memory_id, now)
            rows = await transaction.rows(
                f"{_MEMORIES} {_READABLE} AND id = $5 AND version > $6 ORDER BY version LIMIT $7",
                *(now, *read_limits(caller), memory_id, after, pager.fetch),
            )
        return pager.page([memory_from(row, Memory) for row in rows], lambda memory: memory.version)


def _search_patterns(search: str) -> list[str]:
    """Return a pattern for each word's opening, so that "policies" finds "policy"."""
    words = WORD.findall(search.lower())
    words = [word for word in words if word not in STOP_WORDS] or words or [search.strip()]
    patterns = []
    for word in words[:_MOST_WORDS_SEARCHED]:
        opening = stem([word])[0].removesuffix("i")
        patterns.append(words_pattern([opening if opening and word.startswith(opening) else word]))
    return patterns
