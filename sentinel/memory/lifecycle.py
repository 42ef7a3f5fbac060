"""What people do to a memory after it is written: reaffirm it, or retract it."""

from datetime import datetime, timedelta

from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.errors import ConflictError, InvalidInputError
from sentinel.ledger.journal import Change, Journal
from sentinel.memory import store
from sentinel.memory.reader import read_memory
from sentinel.schemas.caller import Caller
from sentinel.schemas.fields import Input, Instant, Line
from sentinel.schemas.memory import Memory

_UNSET_TTL = timedelta(days=365)


class Reaffirmation(Input, kw_only=True):
    """Without `expires_at`, the memory's TTL starts again from now."""

    expires_at: Instant | None = None


class Retraction(Input, kw_only=True):
    reason: Line


async def reaffirm(
    journal: Journal,
    caller: Caller,
    memory_id: str,
    request: Reaffirmation,
    receipt: IdempotencyReceipt = UNKEYED,
) -> Memory:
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


async def retract(
    journal: Journal,
    caller: Caller,
    memory_id: str,
    request: Retraction,
    receipt: IdempotencyReceipt = UNKEYED,
) -> Memory:
    """The memory was wrong. It stays readable, and whatever it superseded is in force again."""
    caller.require("reviewer")
    async with journal.change(caller.namespace, caller.name) as change:
        memory = await read_memory(change, caller, memory_id, change.now)
        if memory.status in ("retracted", "erased"):
            raise ConflictError(f"{memory_id!r} is already {memory.status}.")
        if memory.decision_id:
            raise ConflictError(
                f"{memory_id!r} is a retained decision. Reject decision {memory.decision_id}."
            )
        if memory.supersedes and memory.superseded_by:
            raise ConflictError(
                f"That would bring back {memory.supersedes!r} beside the later "
                f"{memory.superseded_by!r}. Retract that one first, or leave both superseded."
            )
        await store.retract_memory(change, memory.id, request.reason)
        await receipt.record(change, memory.id)
        return await read_memory(change, caller, memory_id, change.now)
