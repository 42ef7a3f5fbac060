"""Erase a whole namespace: every row, job and index, and its ledger too."""

from msgspec import Struct

from sentinel.db.jobs import delete_jobs
from sentinel.erasure.limits import copies_out_of_reach, refuse_under_legal_hold
from sentinel.ledger.journal import Journal
from sentinel.recall.engine import Engine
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
    """The only record of a namespace's erasure. Keep its last head with the checkpoints."""

    dry_run: bool
    legal_hold: bool
    namespace: str
    memories: int
    decisions: int
    event_count: int
    head_hash: str
    warnings: list[str] = []


async def erase_namespace(
    journal: Journal, engine: Engine, indexes: Indexes, caller: Caller, *, dry_run: bool = False
) -> NamespaceErasure:
    caller.require("admin")
    database, namespace = journal.database, caller.namespace
    warnings = await copies_out_of_reach(journal, engine, namespace)
    if dry_run:
        async with database.transaction(namespace, snapshot=True) as snapshot:
            rules = await journal.rules(snapshot)
            (contents,) = await snapshot.rows(_CONTENTS)
        return NamespaceErasure(
            **contents, dry_run=True, legal_hold=rules.legal_hold, warnings=warnings
        )
    async with database.heavy_work(namespace), journal.change(namespace, caller.name) as change:
        refuse_under_legal_hold(change.rules)
        (contents,) = await change.rows(_CONTENTS)
        await delete_jobs(change)
        await forget_namespace(change)
        await change.delete_namespace()
    indexes.forget(namespace)
    return NamespaceErasure(**contents, dry_run=False, legal_hold=False, warnings=warnings)
