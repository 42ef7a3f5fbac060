"""Writing a batch of memories: all of it or none."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Protocol

from msgspec import structs

from sentinel.db.database import Row, Transaction
from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.errors import ConflictError, ForbiddenError, InvalidInputError, SentinelError
from sentinel.ledger.journal import Change, Journal
from sentinel.memory.refusals import RefusedMemoriesError
from sentinel.memory.supersession import link_successors
from sentinel.memory.versions import (
    CURRENT_VERSIONS,
    NewVersion,
    Written,
    append_versions,
    next_version,
)
from sentinel.schemas import codec
from sentinel.schemas.caller import EVERY_SCOPE, Caller
from sentinel.schemas.memory import BatchResult, MemoryInput


class MemoryEncoder(Protocol):
    """Turns texts into what the search index stores. `name` identifies the model and format."""

    name: str

    async def memories(self, texts_by_id: Iterable[tuple[str, str]]) -> list[bytes]: ...


class Draft:
    """A memory as sent, with its id settled and its labels in one order."""

    def __init__(self, position: int, sent: MemoryInput) -> None:
        self.position = position
        self.sent = sent
        self.tags = sorted(set(sent.tags or ()))
        self.scopes = None if sent.scopes is None else sorted(set(sent.scopes))
        # Scopes and `supersedes` stay as they are when left out, so they are compared apart.
        content = structs.replace(sent, id=None, tags=self.tags, scopes=None, supersedes=None)
        self.content_hash = hashlib.sha256(codec.encode(content)).hexdigest()
        whole = codec.encode([self.content_hash, self.scopes or [], sent.supersedes])
        self.fingerprint = hashlib.sha256(whole).hexdigest()
        self.id = sent.id or f"mem-{self.fingerprint[:24]}"

    def differs_from(self, current: Row | None) -> bool:
        return (
            current is None
            or self.content_hash != current["content_hash"]
            or self.scopes not in (None, sorted(current["scopes"]))
            or self.sent.supersedes not in (None, current["supersedes"])
        )

    def refusal(self, caller: Caller, current: Row | None) -> SentinelError | None:
        if EVERY_SCOPE in (self.scopes or ()):
            return InvalidInputError("scopes: `*` is for keys; a memory names its scopes")
        if not self.id.strip("."):
            return InvalidInputError("id: Dots alone can't stand in a URL")
        if not caller.holds(self.scopes or ()):
            return ForbiddenError("scopes: A writer can set only scopes that it holds")
        if current and not caller.holds(current["scopes"]):
            return ForbiddenError(f"id: {self.id!r} can't be written with this key's scopes")
        if current and current["erased_at"]:
            return ConflictError(f"id: {self.id!r} was erased, and can't be written again")
        if current and current["decision_id"]:
            return ConflictError(
                f"id: {self.id!r} is a retained decision; only a review changes it"
            )
        return None

    def as_version(self, change: Change, current: Row | None, encoded: bytes) -> NewVersion:
        sent = self.sent
        kept_target = current["supersedes"] if current and not current["retracted_at"] else None
        kept_scopes = current["scopes"] if current else []
        written = Written(
            id=self.id,
            version=next_version(current),
            recorded_at=change.now,
            text=sent.text,
            category=sent.category,
            occurred_at=sent.occurred_at,
            risk_level=sent.risk_level,
            tags=self.tags,
            written_scopes=kept_scopes if self.scopes is None else self.scopes,
            context=sent.context,
            source=sent.source,
            incident_id=sent.incident_id,
            written_expires_at=sent.expires_at or change.rules.expiry(sent.category, change.now),
            supersedes=sent.supersedes or kept_target,
        )
        return NewVersion(
            written=written, encoded=encoded, previous=current, content_hash=self.content_hash
        )


class Plan:
    """What a batch would do to the namespace as it stands."""

    def __init__(self, caller: Caller, drafts: list[Draft], current: dict[str, Row]) -> None:
        self.drafts = drafts
        self.current = current
        firsts: dict[str, Draft] = {}
        refusals: dict[int, SentinelError] = {}
        for draft in drafts:
            first = firsts.setdefault(draft.id, draft)
            if refusal := draft.refusal(caller, current.get(draft.id)):
                refusals[draft.position] = refusal
            elif first.fingerprint != draft.fingerprint:
                refusals[draft.position] = InvalidInputError(
                    f"id: {draft.id!r} comes twice in this batch, with different content"
                )
        if refusals:
            raise RefusedMemoriesError(refusals)
        self.changing = [one for one in firsts.values() if one.differs_from(current.get(one.id))]
        updated = sum(draft.id in current for draft in self.changing)
        self.result = BatchResult(
            created=len(self.changing) - updated,
            updated=updated,
            unchanged=len(drafts) - len(self.changing),
            ids=[draft.id for draft in drafts],
        )


async def plan_batch(transaction: Transaction, caller: Caller, drafts: list[Draft]) -> Plan:
    ids = [draft.id for draft in drafts]
    rows = await transaction.rows(f"{CURRENT_VERSIONS} AND id = ANY($2)", ids)
    return Plan(caller, drafts, {row["id"]: row for row in rows})


class MemoryWriter:
    def __init__(self, journal: Journal, encoding: MemoryEncoder) -> None:
        self._journal = journal
        self._encoding = encoding

    async def preview(self, caller: Caller, memories: Sequence[MemoryInput]) -> Plan:
        caller.require("writer")
        drafts = [Draft(position, memory) for position, memory in enumerate(memories)]
        async with self._journal.database.transaction(caller.namespace) as transaction:
            return await plan_batch(transaction, caller, drafts)

    async def write(
        self, caller: Caller, memories: Sequence[MemoryInput], receipt: IdempotencyReceipt = UNKEYED
    ) -> BatchResult:
        plan = await self.preview(caller, memories)
        encoded: dict[str, bytes] = {}
        # Encoding is slow, so it happens outside the lock. Another writer may get in first.
        while True:
            missing = {one.id: one.sent.text for one in plan.changing if one.id not in encoded}
            encoded |= zip(missing, await self._encoding.memories(missing.items()), strict=True)
            async with self._journal.change(caller.namespace, caller.name) as change:
                plan = await plan_batch(change, caller, plan.drafts)
                if all(draft.id in encoded for draft in plan.changing):
                    await self.store(change, caller, plan, encoded)
                    await receipt.record(change, codec.encode(plan.result).decode())
                    return plan.result

    async def store(
        self, change: Change, caller: Caller, plan: Plan, encoded: dict[str, bytes]
    ) -> None:
        versions = {
            draft.position: draft.as_version(change, plan.current.get(draft.id), encoded[draft.id])
            for draft in plan.changing
        }
        await append_versions(change, list(versions.values()), self._encoding.name)
        await link_successors(change, caller, versions)
