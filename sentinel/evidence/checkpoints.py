"""Heads of chains, to keep where whoever can edit the database can't reach them."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta

from sentinel.db.database import Transaction
from sentinel.errors import ForbiddenError
from sentinel.ledger.journal import Journal, UnknownNamespaceError
from sentinel.schemas.caller import Caller
from sentinel.schemas.fields import MAX_SAFE_INTEGER, Input


class Head(Input, kw_only=True):
    namespace: Annotated[str, Meta(max_length=63)]
    event_count: Annotated[int, Meta(ge=0, le=MAX_SAFE_INTEGER)]
    head_hash: Annotated[str, Meta(max_length=64)]


class Checkpoint(Input, kw_only=True):
    taken_at: datetime
    heads: list[Head]


def require_whole_ledger(caller: Caller) -> None:
    caller.require("auditor")
    if caller.scope_limit is not None:
        raise ForbiddenError("This takes the scope `*`, since the chain counts every record.")


async def read_head(transaction: Transaction) -> Head:
    row = await transaction.row(
        "SELECT name AS namespace, event_count, head_hash FROM namespaces WHERE name = $1"
    )
    if row is None:
        raise UnknownNamespaceError(transaction.namespace)
    return Head(**row)


async def take_checkpoint(journal: Journal, *callers: Caller) -> Checkpoint:
    """Return one head for each caller's namespace."""
    heads = []
    for caller in callers:
        require_whole_ledger(caller)
        async with journal.database.transaction(caller.namespace) as transaction:
            heads.append(await read_head(transaction))
    return Checkpoint(taken_at=journal.clock(), heads=heads)
