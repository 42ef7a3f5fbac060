"""The jobs that keep banks in step. A process with no Hindsight of its own can queue them too."""

from sentinel.db.database import Transaction
from sentinel.db.jobs import enqueue
from sentinel.ledger.journal import Change
from sentinel.recall.hindsight.plan import bank_name, drop, planned_clock

SYNC_JOB = "sync_bank"
DELETE_JOB = "delete_bank"


async def queue_sync(transaction: Transaction) -> None:
    """Queue a sync, unless an identical job is waiting: that one will pick up this change."""
    namespace, clock = transaction.namespace, await planned_clock(transaction)
    await enqueue(
        transaction.connection,
        SYNC_JOB,
        {"namespace": namespace, "planned_clock": clock},
        unless_waiting=f"{SYNC_JOB} {namespace} {clock}",
    )


async def follow_changes(change: Change) -> None:
    if change.memory.changed_ids or any(event.kind == "memory.expired" for event in change.events):
        await queue_sync(change)


async def follow_erasures(change: Change) -> None:
    """For a process that doesn't use Hindsight: a bank that another one filled must still hear."""
    if any(event.kind.endswith(".erased") for event in change.events) and await bank_name(change):
        await queue_sync(change)


async def forget_namespace(change: Change) -> str | None:
    """Queues the deletion of the namespace's bank, and names it. Call it before the rows go."""
    row = await drop(change)
    if row is None:
        return None
    payload = {"bank": row["bank"], "repeat_until": row["doubted_until"].timestamp()}
    await enqueue(change.connection, DELETE_JOB, payload)
    return str(row["bank"])
