"""Verify a namespace: its chain, then every record against the chain, all on one snapshot."""

from contextlib import suppress

from sentinel.errors import InvalidInputError
from sentinel.evidence.access_check import ACCESS
from sentinel.evidence.attachment_check import ATTACHMENTS
from sentinel.evidence.audit_check import AUDIT_RUNS
from sentinel.evidence.chain_check import against_checkpoint, first_break
from sentinel.evidence.checkpoints import Checkpoint, Head, read_head, require_whole_ledger
from sentinel.evidence.decision_check import DECISIONS
from sentinel.evidence.findings import Problem, Verification
from sentinel.evidence.memory_check import MEMORIES
from sentinel.evidence.queue_check import QUEUE
from sentinel.evidence.subjects import check_records
from sentinel.ledger.journal import Journal, UnknownNamespaceError
from sentinel.schemas.caller import Caller

_RECORD_KINDS = (MEMORIES, DECISIONS, *ATTACHMENTS, QUEUE, AUDIT_RUNS, *ACCESS)
_GONE = "The checkpoint has it, but it isn't here. If it was erased, take a new checkpoint."


async def verify(
    journal: Journal, caller: Caller, checkpoint: Checkpoint | None = None
) -> Verification:
    require_whole_ledger(caller)
    return await _verify(journal, caller.namespace, _heads_of(caller.namespace, checkpoint))


async def verify_installation(
    journal: Journal, only: str | None = None, checkpoint: Checkpoint | None = None
) -> list[Verification]:
    """Verify every namespace that exists or that the checkpoint has, or just the one named."""
    if only is not None:
        return [await _verify(journal, only, _heads_of(only, checkpoint))]
    kept: dict[str, list[Head]] = {name: [] for name in await journal.namespaces()}
    for head in checkpoint.heads if checkpoint else ():
        kept.setdefault(head.namespace, []).append(head)
    reports = []
    for namespace in sorted(kept):
        with suppress(UnknownNamespaceError):  # Erased since it was listed.
            reports.append(await _verify(journal, namespace, kept[namespace]))
    return reports


def _heads_of(namespace: str, checkpoint: Checkpoint | None) -> list[Head]:
    if checkpoint is None:
        return []
    if heads := [head for head in checkpoint.heads if head.namespace == namespace]:
        return heads
    raise InvalidInputError(f"checkpoint: Has no head for the namespace {namespace!r}")


async def _verify(journal: Journal, namespace: str, kept: list[Head]) -> Verification:
    report = Verification(namespace=namespace)
    database = journal.database
    async with (
        database.heavy_work(namespace),
        database.transaction(namespace, snapshot=True) as snapshot,
    ):
        try:
            head = await read_head(snapshot)
        except UnknownNamespaceError:
            if not kept:
                raise
            report.add(Problem(record="the namespace", fault="removed", detail=_GONE))
            return report
        report.event_count, report.head_hash = head.event_count, head.head_hash
        # Compiling these queries takes longer than running them.
        await snapshot.connection.execute("SET LOCAL jit = off")
        of_the_chain = [await first_break(snapshot, head)]
        of_the_chain += [await against_checkpoint(snapshot, one) for one in kept]
        for problem in filter(None, of_the_chain):
            report.add(problem)
        latest = await snapshot.value("SELECT max(at) FROM events WHERE namespace = $1")
        for kind in _RECORD_KINDS:
            async for problem in check_records(snapshot, kind, latest):
                report.add(problem)
    return report
