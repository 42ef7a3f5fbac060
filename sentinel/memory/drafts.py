"""What a batch of memories would do to a namespace as it stands."""

import hashlib
from collections.abc import Sequence
from datetime import timedelta

from msgspec import structs

from sentinel.db.database import Row, Transaction
from sentinel.errors import ConflictError, ForbiddenError, InvalidInputError, SentinelError
from sentinel.ledger.journal import Change
from sentinel.memory.store import current_versions
from sentinel.memory.versions import NewVersion, Written, hashed_form, next_version
from sentinel.schemas import codec
from sentinel.schemas.caller import EVERY_SCOPE, Caller
from sentinel.schemas.fields import Instant
from sentinel.schemas.memory import BatchResult, Memory, MemoryInput

# A term is counted from its start, but must end within the calendar.
_LONGEST_WAIT = timedelta(days=36_500)


class RefusedMemoriesError(SentinelError):
    """A batch that was refused whole. `causes` is by position, so an import can skip just those."""

    def __init__(self, causes: dict[int, SentinelError]) -> None:
        position = min(causes)
        first = causes[position]
        super().__init__(f"memories[{position}].{first.detail}")
        self.status, self.code, self.causes = first.status, first.code, causes


def as_input(memory: Memory) -> MemoryInput:
    """Return what would write this version again, with the term that it has now."""
    fields = {name: getattr(memory, name) for name in MemoryInput.__struct_fields__}
    times = {name: Instant.of(at) for name in ("occurred_at", "expires_at") if (at := fields[name])}
    fields.update(times)
    return MemoryInput(**fields)


class Draft:
    """A memory as sent, with its id settled and its labels in one order.

    With `waits`, it is not in force before its date. With `keeps_term`, it ends when the version
    before it would have. With `forced`, it adds a version even if it equals the current one.
    """

    def __init__(
        self,
        sent: MemoryInput,
        *,
        waits: bool = False,
        keeps_term: bool = False,
        forced: bool = False,
    ) -> None:
        self.sent = sent
        self._waits, self._keeps_term, self._forced = waits, keeps_term, forced
        self.tags = sorted(set(sent.tags or ()))
        self.scopes = None if sent.scopes is None else sorted(set(sent.scopes))
        # Scopes and `supersedes` stay as they are when left out, so they are compared apart.
        content = structs.replace(sent, id=None, tags=self.tags, scopes=None, supersedes=None)
        self.content_hash = hashlib.sha256(hashed_form(content)).hexdigest()
        whole = codec.encode([self.content_hash, self.scopes or [], sent.supersedes])
        self.fingerprint = hashlib.sha256(whole).hexdigest()
        self.id = sent.id or f"mem-{self.fingerprint[:24]}"

    def differs_from(self, current: Row | None) -> bool:
        return (
            current is None
            or self.content_hash != current["content_hash"]
            or self.scopes not in (None, sorted(current["scopes"]))
            or self.sent.supersedes not in (None, current["supersedes"])
            or self._forced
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
        sent, now = self.sent, change.now
        kept_target = current["supersedes"] if current and not current["retracted_at"] else None
        kept_scopes = current["scopes"] if current else []
        kept_end = current["expires_at"] if current and self._keeps_term else None
        waits = self._waits or (current and current["starts_at"])
        starts_at = sent.occurred_at if waits and (sent.occurred_at or now) > now else None
        written = Written(
            id=self.id,
            version=next_version(current),
            recorded_at=now,
            text=sent.text,
            title=sent.title,
            category=sent.category,
            occurred_at=sent.occurred_at,
            starts_at=starts_at,
            risk_level=sent.risk_level,
            tags=self.tags,
            written_scopes=kept_scopes if self.scopes is None else self.scopes,
            context=sent.context,
            source=sent.source,
            incident_id=sent.incident_id,
            written_expires_at=sent.expires_at
            or kept_end
            or change.rules.expiry(sent.category, min(starts_at or now, now + _LONGEST_WAIT)),
            supersedes=sent.supersedes or kept_target,
        )
        return NewVersion(
            written=written, encoded=encoded, previous=current, content_hash=self.content_hash
        )


class BatchPlan:
    """The drafts that would add a version, by position. Raises if any draft is refused."""

    def __init__(self, caller: Caller, drafts: Sequence[Draft], current: dict[str, Row]) -> None:
        self.current = current
        self.changing: dict[int, Draft] = {}
        firsts: dict[str, Draft] = {}
        refusals: dict[int, SentinelError] = {}
        for position, draft in enumerate(drafts):
            is_first = draft.id not in firsts
            first = firsts.setdefault(draft.id, draft)
            if refusal := draft.refusal(caller, current.get(draft.id)):
                refusals[position] = refusal
            elif first.fingerprint != draft.fingerprint:
                refusals[position] = InvalidInputError(
                    f"id: {draft.id!r} comes twice in this batch, with different content"
                )
            elif is_first and draft.differs_from(current.get(draft.id)):
                self.changing[position] = draft
        if refusals:
            raise RefusedMemoriesError(refusals)
        updated = sum(draft.id in current for draft in self.changing.values())
        self.result = BatchResult(
            created=len(self.changing) - updated,
            updated=updated,
            unchanged=len(drafts) - len(self.changing),
            ids=[draft.id for draft in drafts],
        )


async def plan_batch(
    transaction: Transaction, caller: Caller, drafts: Sequence[Draft]
) -> BatchPlan:
    current = await current_versions(transaction, [draft.id for draft in drafts])
    return BatchPlan(caller, drafts, current)
