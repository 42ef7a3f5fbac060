"""Recompute a namespace's chain, and hold it to its head and to a checkpoint."""

from collections.abc import AsyncIterator

from msgspec import structs

from sentinel.db.database import Transaction
from sentinel.evidence.checkpoints import Head
from sentinel.evidence.findings import Fault, Problem
from sentinel.evidence.subjects import stream
from sentinel.ledger.chain import Event, event_hash

_EVENTS = f"""
    SELECT {", ".join(Event.__struct_fields__)} FROM events
    WHERE namespace = $1 AND number >= $2 ORDER BY number
"""
_LOWEST_NUMBER = -(2**63)


async def first_break(transaction: Transaction, head: Head) -> Problem | None:
    """Return the chain's first break, since nothing after it can be soundly compared."""
    count, previous_hash = 0, ""
    async for event in _events_from(transaction, _LOWEST_NUMBER):
        count += 1
        if event.number > count and count <= head.event_count:
            return _problem(count, "removed", f"The next after {count - 1} is {event.number}.")
        if event.number < count or count > head.event_count:
            return _problem(event.number, "inserted", "The chain's head doesn't count it.")
        if not _follows(head.namespace, previous_hash, event):
            return await _diagnose(transaction, head, previous_hash, event)
        previous_hash = event.hash
    if count < head.event_count:
        return _problem(count + 1, "removed", f"The head counts {head.event_count} events.")
    if previous_hash != head.head_hash:
        return _problem(count, "altered", "Its hash isn't the chain's head.")
    return None


async def against_checkpoint(transaction: Transaction, kept: Head) -> Problem | None:
    sql = "SELECT hash FROM events WHERE namespace = $1 AND number = $2"
    found = await transaction.value(sql, kept.event_count) if kept.event_count else ""
    if found == kept.head_hash:
        return None
    how = "It ends before" if found is None else "It has another hash at"
    detail = f"{how} event {kept.event_count}, the checkpoint's head."
    return Problem(record="the chain", fault="rewritten", detail=detail, event=kept.event_count)


async def _diagnose(
    transaction: Transaction, head: Head, previous_hash: str, event: Event
) -> Problem:
    """Name a break: if the event that belongs here stands later, this one was moved or put in."""
    what = f"It reads as {event.kind} of {event.subject}"
    async for later in _events_from(transaction, event.number + 1):
        if _follows(head.namespace, previous_hash, structs.replace(later, number=event.number)):
            total = await transaction.value("SELECT count(*) FROM events WHERE namespace = $1")
            detail = f"{what}, and the event that belongs here is now number {later.number}."
            fault: Fault = "inserted" if total > head.event_count else "reordered"
            return _problem(event.number, fault, detail)
    return _problem(event.number, "altered", f"{what}, which isn't what was hashed.")


async def _events_from(transaction: Transaction, number: int) -> AsyncIterator[Event]:
    async for row in stream(transaction, _EVENTS, number):
        yield Event(**row)


def _follows(namespace: str, previous_hash: str, event: Event) -> bool:
    try:
        return event_hash(namespace, previous_hash, event) == event.hash
    except (ValueError, OverflowError):
        return False


def _problem(number: int, fault: Fault, detail: str) -> Problem:
    return Problem(record=f"event {number}", fault=fault, detail=detail, event=number)
