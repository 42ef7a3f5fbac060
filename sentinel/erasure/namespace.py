"""Erase a whole namespace: every row, job and index, and its ledger too."""

from msgspec import Struct

from sentinel.db.database import Transaction
from sentinel.db.jobs import delete_jobs
from sentinel.erasure.legal_hold import refuse_under_legal_hold
from sentinel.ledger.journal import Journal
from sentinel.recall.hindsight.queueing import forget_namespace
from sentinel.recall.indexes import Indexes
from sentinel.schemas.caller import Caller

_CONTENTS = """
    SELECT name AS namespace, event_count, head_hash,
           (SELECT count(*) FROM memories WHERE namespace = $1 AND replaced_at IS NULL) AS memories,
           (SELECT count(*) FROM decisions WHERE namespace = $1) AS decisions
    FROM namespaces WHERE name = $1
"""


class NamespaceErasure(Struct, kw_only=True):
    """The only record of it, with the chain's last head: keep it beside the checkpoints."""

    dry_run: bool
    legal_hold: bool
    namespace: str
    memories: int
    decisions: int
    event_count: int
    head_hash: str


async def erase_namespace(
    journal: Journal, indexes: Indexes, caller: Caller, *, dry_run: bool = False
) -> NamespaceErasure:
    caller.require("admin")
    if dry_run:
        async with journal.database.transaction(caller.namespace, snapshot=True) as snapshot:
            rules = await journal.rules(snapshot)
            return await _report(snapshot, dry_run=True, legal_hold=rules.legal_hold)
    async with journal.change(caller.namespace, caller.name) as change:
        refuse_under_legal_hold(change.rules)
        report = await _report(change, dry_run=False, legal_hold=False)
        await delete_jobs(change)
        await forget_namespace(change)
        await change.delete_namespace()
    indexes.forget(caller.namespace)
    return report


async def _report(transaction: Transaction, *, dry_run: bool, legal_hold: bool) -> NamespaceErasure:
    (contents,) = await transaction.rows(_CONTENTS)
    return NamespaceErasure(**contents, dry_run=dry_run, legal_hold=legal_hold)
