"""What people do to a memory after it is written: reaffirm, withdraw or retract it."""

from datetime import datetime, timedelta

from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.errors import ConflictError, InvalidInputError
from sentinel.ledger.journal import Change, Journal
from sentinel.memory import store
from sentinel.memory.editing import SeenVersion
from sentinel.memory.reader import read_memory, require_version
from sentinel.schemas.caller import Caller
from sentinel.schemas.fields import Input, Instant, Line
from sentinel.schemas.memory import Memory

_UNSET_TTL = timedelta(days=365)


class Reaffirmation(Input, kw_only=True):
    """Without `expires_at`, the memory's TTL starts again from now."""

    expires_at: Instant | None = None


class Retraction(Input, kw_only=True):
    reason: Line


class Withdrawal(Input, kw_only=True):
    version: SeenVersion | None = None


async def reaffirm(
    journal: Journal,
    caller: Caller,
    memory_id: str,
    request: Reaffirmation,
    receipt: IdempotencyReceipt = UNKEYED,
) -> Memory:
    """Say that a memory still holds, which starts its term again."""
    caller.require("writer", "reviewer")
    async with journal.change(caller.namespace, caller.name) as change:
        memory = await read_memory(change, caller, memory_id, change.now)
        if memory.status not in ("active", "expired"):
            raise ConflictError(f"{memory_id!r} is {memory.status}, so it can't be reaffirmed.")
        if memory.is_unreviewed:
            raise ConflictError(f"{memory_id!r} is an unreviewed decision. Review it instead.")
        if request.expires_at and request.expires_at <= change.now:
            raise InvalidInputError("expires_at: Must be in the future")
        expires_at = request.expires_at or _renewed_expiry(change, memory)
        await store.reaffirm_memory(change, memory.id, expires_at)
        await receipt.record(change, memory.id)
        return await read_memory(change, caller, memory_id, change.now)


def _renewed_expiry(change: Change, memory: Memory) -> datetime | None:
    if memory.expires_at is None:
        return None
    rules, now = change.rules, change.now
    renewed = rules.expiry(memory.category, now) or rules.expiry("policy", now)
    return max(memory.expires_at, renewed or now + _UNSET_TTL)


async def withdraw(
    journal: Journal,
    caller: Caller,
    memory_id: str,
    request: Withdrawal,
    receipt: IdempotencyReceipt = UNKEYED,
) -> Memory:
    """End a memory that was right until now. Questions about the past still find it."""
    caller.require("writer", "reviewer")
    async with journal.change(caller.namespace, caller.name) as change:
        memory = await read_memory(change, caller, memory_id, change.now)
        if memory.status not in ("active", "scheduled", "expired"):
            raise ConflictError(f"{memory_id!r} is {memory.status}, so it can't be withdrawn.")
        _refuse_a_decision(memory)
        require_version(memory, request.version)
        await store.withdraw_memories(change, [memory.id], "by_hand")
        await receipt.record(change, memory.id)
        return await read_memory(change, caller, memory_id, change.now)


def _refuse_a_decision(memory: Memory) -> None:
    if memory.decision_id:
        raise ConflictError(
            f"{memory.id!r} is a retained decision. Reject decision {memory.decision_id}."
        )


async def retract(
    journal: Journal,
    caller: Caller,
    memory_id: str,
    request: Retraction,
    receipt: IdempotencyReceipt = UNKEYED,
) -> Memory:
    """Mark a memory as wrong. It stays readable, and what it superseded is in force again."""
    caller.require("reviewer")
    async with journal.change(caller.namespace, caller.name) as change:
        memory = await read_memory(change, caller, memory_id, change.now)
        if memory.status in ("retracted", "erased"):
            raise ConflictError(f"{memory_id!r} is already {memory.status}.")
        _refuse_a_decision(memory)
        if memory.supersedes and memory.superseded_by:
            raise ConflictError(
                f"That would bring back {memory.supersedes!r} beside the later "
                f"{memory.superseded_by!r}. Retract that one first, or leave both superseded."
            )
        await store.retract_memory(change, memory.id, request.reason)
        await receipt.record(change, memory.id)
        return await read_memory(change, caller, memory_id, change.now)
