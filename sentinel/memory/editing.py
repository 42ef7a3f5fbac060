"""Changing one memory by hand, without overwriting what a colleague did meanwhile."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any

from msgspec import UNSET, Meta, UnsetType, structs

from sentinel.db.database import Transaction
from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.errors import ConflictError
from sentinel.memory.drafts import Draft, RefusedMemoriesError, as_input
from sentinel.memory.reader import read_memory, require_version
from sentinel.memory.store import current_versions
from sentinel.memory.writer import MemoryWriter
from sentinel.schemas.caller import Caller
from sentinel.schemas.fields import (
    Category,
    Input,
    Instant,
    Label,
    Labels,
    Line,
    MemoryId,
    RiskLevel,
)
from sentinel.schemas.memory import Memory, MemoryInput, MemoryStatus, MemoryText, Title

SeenVersion = Annotated[int, Meta(ge=1, description="The version that you read.")]


class MemoryEdit(Input, kw_only=True):
    """Only what changes. A null clears a field; a null `expires_at` starts the TTL again."""

    version: SeenVersion
    text: MemoryText | UnsetType = UNSET
    title: Title | UnsetType | None = UNSET
    category: Category | UnsetType = UNSET
    occurred_at: Instant | UnsetType | None = UNSET
    risk_level: RiskLevel | UnsetType | None = UNSET
    tags: Labels | UnsetType = UNSET
    scopes: Labels | UnsetType = UNSET
    context: Line | UnsetType | None = UNSET
    source: Line | UnsetType | None = UNSET
    incident_id: Label | UnsetType | None = UNSET
    expires_at: Instant | UnsetType | None = UNSET


class Replacement(Input, kw_only=True):
    """The next edition. It keeps the category, scopes and tags, and any title or risk left out.

    It takes over at its `occurred_at`, or else at once.
    """

    version: SeenVersion
    text: MemoryText
    id: MemoryId | None = None
    title: Title | None = None
    occurred_at: Instant | None = None
    risk_level: RiskLevel | None = None
    source: Line | None = None
    expires_at: Instant | None = None


async def edit(
    writer: MemoryWriter,
    caller: Caller,
    memory_id: str,
    request: MemoryEdit,
    receipt: IdempotencyReceipt = UNKEYED,
) -> Memory:
    """Add a version with these fields changed. Its term stays as it was."""
    given = {name: value for name, value in _fields_of(request).items() if value is not UNSET}

    def edited(memory: Memory) -> Draft | None:
        _require(memory, "edited", request.version, "active", "scheduled", "expired", "superseded")
        before = as_input(memory)
        after = structs.replace(before, **given)
        return Draft(after, forced=True) if after != before else None

    return await _write_one(writer, caller, memory_id, edited, receipt)


async def replace(
    writer: MemoryWriter,
    caller: Caller,
    memory_id: str,
    request: Replacement,
    receipt: IdempotencyReceipt = UNKEYED,
) -> Memory:
    """Write a new memory that supersedes this one, and return it."""
    given = {name: value for name, value in _fields_of(request).items() if value is not None}

    def successor(memory: Memory) -> Draft:
        _require(memory, "replaced", request.version, "active", "scheduled", "expired", "withdrawn")
        if memory.superseded_by:
            raise ConflictError(f"{memory.id!r} is to be replaced by {memory.superseded_by!r}.")
        kept = ("title", "category", "risk_level", "tags", "scopes", "incident_id")
        fields = {name: getattr(memory, name) for name in kept} | given
        return Draft(MemoryInput(**fields, supersedes=memory.id), waits=True)

    return await _write_one(writer, caller, memory_id, successor, receipt)


async def restore(
    writer: MemoryWriter, caller: Caller, memory_id: str, receipt: IdempotencyReceipt = UNKEYED
) -> Memory:
    """Put a withdrawn memory back, as a new version with the term that it had."""

    def restored(memory: Memory) -> Draft:
        _require(memory, "restored", memory.version, "withdrawn")
        return Draft(as_input(memory), forced=True)

    return await _write_one(writer, caller, memory_id, restored, receipt)


async def _write_one(
    writer: MemoryWriter,
    caller: Caller,
    memory_id: str,
    draft_from: Callable[[Memory], Draft | None],
    receipt: IdempotencyReceipt,
) -> Memory:
    caller.require("writer")

    async def plan(reader: Transaction, now: datetime) -> tuple[str, list[list[Draft]]]:
        draft = draft_from(await read_memory(reader, caller, memory_id, now))
        if draft is None:
            return memory_id, []
        if draft.id != memory_id and await current_versions(reader, [draft.id]):
            raise ConflictError(f"id: {draft.id!r} is taken")
        return draft.id, [[draft]]

    try:
        async with writer.write_planned(caller, plan) as written:
            await receipt.record(written.change, written.found)
            return await read_memory(written.change, caller, written.found, written.change.now)
    except RefusedMemoriesError as refused:
        raise refused.causes[0] from None


def _require(memory: Memory, action: str, version: int, *statuses: MemoryStatus) -> None:
    if memory.decision_id:
        raise ConflictError(f"{memory.id!r} is a retained decision; only a review changes it.")
    if memory.status not in statuses:
        raise ConflictError(f"{memory.id!r} is {memory.status}, so it can't be {action}.")
    require_version(memory, version)


def _fields_of(request: MemoryEdit | Replacement) -> dict[str, Any]:
    return {name: value for name, value in structs.asdict(request).items() if name != "version"}
