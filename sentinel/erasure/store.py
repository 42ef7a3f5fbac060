"""Erasures' reports, kept so that they can be fetched again."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta

from sentinel.db.database import Transaction
from sentinel.db.paging import Pager, Paging
from sentinel.erasure.report import Erasure
from sentinel.errors import ForbiddenError, NotFoundError
from sentinel.ledger.journal import Change, Journal
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.schemas.fields import Label, Page


class ErasureQuery(Paging, kw_only=True):
    record_id: Annotated[Label, Meta(description="The memory or decision erased.")] | None = None


async def get_erasure(journal: Journal, caller: Caller, erasure_id: str) -> Erasure:
    _require_reader(caller)
    async with journal.database.transaction(caller.namespace) as transaction:
        if found := await read_erasure(transaction, erasure_id):
            return found[0]
    raise NotFoundError(f"There is no erasure with the id {erasure_id!r}.")


async def erasures_page(journal: Journal, caller: Caller, query: ErasureQuery) -> Page[Erasure]:
    """List reports, newest first."""
    _require_reader(caller)
    pager = Pager(query, f"{caller.namespace} erasures")
    async with journal.database.transaction(caller.namespace) as transaction:
        reports = await transaction.column(
            """SELECT report FROM erasures
               WHERE namespace = $1 AND ($2::text IS NULL OR record_id = $2) AND id < $3
               ORDER BY id DESC LIMIT $4""",
            *(query.record_id, pager.after or "~", pager.fetch),
        )
    return pager.page([codec.decode(one, Erasure) for one in reports], lambda one: one.id)


async def read_erasure(
    transaction: Transaction, erasure_id: str
) -> tuple[Erasure, datetime] | None:
    """Read a report, and the time of its erasure's last step."""
    sql = "SELECT report, worked_at FROM erasures WHERE namespace = $1 AND id = $2"
    row = await transaction.row(sql, erasure_id)
    return (codec.decode(row["report"], Erasure), row["worked_at"]) if row else None


async def save_erasure(change: Change, report: Erasure) -> None:
    await change.run(
        """INSERT INTO erasures (namespace, id, record_id, report, worked_at)
           VALUES ($1, $2, $3, $4, $5)
           ON CONFLICT (namespace, id) DO UPDATE SET report = $4, worked_at = $5""",
        *(report.id, report.record_id, codec.encode(report).decode(), change.now),
    )


async def note_step(change: Change, report: Erasure) -> None:
    sql = "UPDATE erasures SET worked_at = $3 WHERE namespace = $1 AND id = $2"
    await change.run(sql, report.id, change.now)


def _require_reader(caller: Caller) -> None:
    caller.require("auditor")
    if not caller.has_role("admin") and caller.scope_limit is not None:
        raise ForbiddenError("A report names records of every scope, so it takes the scope `*`.")
