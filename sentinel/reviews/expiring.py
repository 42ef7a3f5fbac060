"""Memories that are about to expire or have, with nothing in their place."""

from datetime import timedelta

from sentinel.db.paging import Pager, Paging, row_number
from sentinel.db.scopes import in_scope
from sentinel.ledger.journal import Journal
from sentinel.memory.rows import memory_columns, memory_from, status_sql
from sentinel.schemas.caller import ANY_ROLE, Caller
from sentinel.schemas.fields import Page
from sentinel.schemas.memory import Memory

AHEAD = timedelta(days=60)

# What is still in force comes first, then the latest to lapse.
_EXPIRING = f"""
    SELECT * FROM (
        SELECT {memory_columns("$3")}, expires_at <= $3 AS has_expired,
               greatest(expires_at - $3, $3 - expires_at) AS distance
        FROM memories
        WHERE namespace = $1 AND {in_scope("$2")} AND replaced_at IS NULL
          AND expires_at <= $4 AND superseded_by IS NULL AND decision_id IS NULL
          AND {status_sql("$3")} IN ('active', 'expired')
    ) AS ending ORDER BY has_expired, distance, id OFFSET $5 LIMIT $6
"""


async def expiring_memories(journal: Journal, caller: Caller, paging: Paging) -> Page[Memory]:
    caller.require(*ANY_ROLE)
    pager, now = Pager(paging, f"{caller.namespace} expiring"), journal.clock()
    offset = pager.after_as(row_number) or 0
    async with journal.database.transaction(caller.namespace) as transaction:
        rows = await transaction.rows(
            _EXPIRING, caller.scope_limit, now, now + AHEAD, offset, pager.fetch
        )
    return pager.page([memory_from(row, Memory) for row in rows], lambda _: offset + paging.limit)
