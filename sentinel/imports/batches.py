"""Writing a batch of placed records, or working out what writing it would do.

What people did to a memory outlasts any import: added scopes, withdrawal, retraction and erasure.
These are read under the namespace's lock, so that one made during the import holds too.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, cast

from msgspec import structs

from sentinel.db.database import Row, Transaction
from sentinel.decisions.source_changes import rulings_to_reopen
from sentinel.errors import InvalidInputError, SentinelError
from sentinel.imports.importer import Placed
from sentinel.imports.origins import Catalogue, Origin, save_origins
from sentinel.imports.report import ImportResult, Replaced
from sentinel.imports.source import Skipped
from sentinel.ledger.journal import Change
from sentinel.memory.drafts import Draft, RefusedMemoriesError, plan_batch
from sentinel.memory.store import current_versions, withdraw_memories
from sentinel.memory.supersession import HAS_A_SUCCESSOR, bad_link
from sentinel.memory.versions import next_version
from sentinel.memory.writer import MemoryWriter
from sentinel.schemas.caller import Caller
from sentinel.shares import giving_way


@dataclass
class _Outcome:
    """What becomes of each record of a batch. `current` also has the memories to be superseded."""

    current: dict[str, Row]
    written: list[tuple[Placed, Draft]] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    withdrawn: list[Placed] = field(default_factory=list)
    origins: list[Origin] = field(default_factory=list)
    unchanged: int = 0

    @property
    def drafts(self) -> list[Draft]:
        return [draft for _, draft in self.written]

    def save(self, placed: Placed, **changes: Any) -> None:
        """Save a record's origin, with these changes, unless that is what is stored."""
        origin = placed.origin and replace(placed.origin, **changes)
        if origin and origin != (placed.stored and placed.stored.origin):
            self.origins.append(origin)

    def newly_superseded(self, draft: Draft) -> str | None:
        target, before = draft.sent.supersedes, self.current.get(draft.id)
        return None if before and before["supersedes"] == target else target


class BatchWriter:
    def __init__(
        self,
        writer: MemoryWriter,
        caller: Caller,
        catalogue: Catalogue,
        result: ImportResult,
        *,
        dry_run: bool,
    ) -> None:
        self._writer, self._journal = writer, writer.journal
        self._caller = caller
        self._catalogue = catalogue
        self._result = result
        self._dry_run = dry_run
        # Hashes of the ids that a preview would have written, and of those superseded.
        self._assumed: set[int] = set()
        self._assumed_superseded: set[int] = set()

    async def write(self, batch: list[Placed]) -> None:
        """Write all that can be, in one transaction, and list the rest as skipped."""
        refusals: list[Skipped] = []
        while batch:
            try:
                await self._write(batch)
                break
            except _RefusedError as refused:
                refusals += refused.skipped.values()
                batch = [one for one in batch if one.id not in refused.skipped]
        self._result.skipped += refusals

    async def save_origins(self, origins: list[Origin]) -> None:
        if origins and not self._dry_run:
            async with self._journal.change(self._caller.namespace, self._caller.name) as change:
                await save_origins(change, origins)

    async def _write(self, batch: list[Placed]) -> None:
        outcome = _Outcome({})

        async def plan(reader: Transaction, _now: datetime) -> tuple[_Outcome, list[list[Draft]]]:
            nonlocal outcome
            outcome = await self._outcome(reader, batch)
            return outcome, [outcome.drafts]

        now = self._journal.clock()
        try:
            async with self._journal.database.transaction(self._caller.namespace) as reader:
                await plan(reader, now)
                await plan_batch(reader, self._caller, outcome.drafts)
                reopened = await self._rulings_to_reopen(reader, outcome, now)
            if self._dry_run:
                self._check_links(outcome)
            elif outcome.written or outcome.withdrawn or outcome.origins:
                async with self._writer.write_planned(self._caller, plan) as written:
                    await _finish(written.change, outcome)
        except RefusedMemoriesError as refused:
            raise _RefusedError(outcome, refused.causes) from refused
        self._result.note_reopened(reopened)
        self._report(outcome, now)

    async def _outcome(self, reader: Transaction, batch: list[Placed]) -> _Outcome:
        targets = [one.memory.supersedes for one in batch if one.memory.supersedes]
        outcome = _Outcome(await current_versions(reader, [*(one.id for one in batch), *targets]))
        for memory_id in outcome.current.keys() & self._catalogue.restricted.keys():
            scopes = self._catalogue.restricted[memory_id].scopes
            outcome.current[memory_id] = cast(
                "Row", {**outcome.current[memory_id], "scopes": scopes}
            )
        async for placed in giving_way(batch):
            current = outcome.current.get(placed.id)
            draft = _draft(placed, current)
            ending = current and _ended_by_hand(current, placed.origin)
            if ending == "erased" or (ending and not placed.is_same_text):
                named = (
                    f" as {placed.id!r}"
                    if current and self._caller.holds(current["scopes"])
                    else ""
                )
                reason = f"It was {ending}{named}, and an import doesn't undo that."
                outcome.skipped.append(Skipped(placed.where, reason))
                outcome.save(placed, file_digest=None, status="", claims="")
            elif ending:
                outcome.unchanged += 1
                outcome.save(placed)
            elif placed.held_back:
                outcome.skipped.append(Skipped(placed.where, placed.held_back))
            elif current and not draft.differs_from(current):
                outcome.unchanged += 1
                outcome.withdrawn += (
                    [placed] if placed.is_withdrawn and not current["withdrawn_at"] else []
                )
                outcome.save(
                    placed, withdrawn_version=current["version"] if placed.is_withdrawn else None
                )
            else:
                outcome.written.append((placed, draft))
                outcome.withdrawn += [placed] if placed.is_withdrawn else []
                outcome.save(
                    placed, withdrawn_version=next_version(current) if placed.is_withdrawn else None
                )
        return outcome

    async def _rulings_to_reopen(
        self, reader: Transaction, outcome: _Outcome, now: datetime
    ) -> list[str]:
        texts: dict[str, str | None] = {}
        for _, draft in outcome.written:
            sent = draft.sent
            texts[draft.id] = None if sent.expires_at and sent.expires_at <= now else sent.text
            if (old := outcome.newly_superseded(draft)) and (sent.occurred_at or now) <= now:
                texts[old] = None
        texts |= dict.fromkeys(placed.id for placed in outcome.withdrawn)
        texts = {one: text for one, text in texts.items() if one in outcome.current}
        return await rulings_to_reopen(reader, self._caller, texts, now) if texts else []

    def _check_links(self, outcome: _Outcome) -> None:
        """Refuse in a preview the links that writing would refuse."""
        written = {hash(draft.id) for draft in outcome.drafts}
        superseded: set[int] = set()
        causes: dict[int, SentinelError] = {}
        for at, draft in enumerate(outcome.drafts):
            if not (old := outcome.newly_superseded(draft)):
                continue
            taken = hash(old) in superseded or hash(old) in self._assumed_superseded
            target = outcome.current.get(old)
            if target is None and (hash(old) in written or hash(old) in self._assumed):
                cause = HAS_A_SUCCESSOR if taken else None
            else:
                cause = bad_link(self._caller, draft.id, draft.scopes or [], target, taken=taken)
            if cause:
                causes[at] = InvalidInputError(f"supersedes: {old!r} {cause}")
            superseded.add(hash(old))
        if causes:
            raise RefusedMemoriesError(causes)
        self._assumed |= written
        self._assumed_superseded |= superseded

    def _report(self, outcome: _Outcome, now: datetime) -> None:
        result = self._result
        result.unchanged += outcome.unchanged
        result.skipped += outcome.skipped
        result.held_back += len(outcome.skipped)
        for placed, draft in outcome.written:
            before, title = outcome.current.get(draft.id), draft.sent.title
            result.created += before is None
            result.updated += before is not None
            result.count_readers(draft.scopes or [])
            result.categories[draft.sent.category] = (
                result.categories.get(draft.sent.category, 0) + 1
            )
            if before and before["withdrawn_at"] and not placed.is_withdrawn:
                result.list_memory(result.restored, draft.id, title)
            else:
                result.list_memory(result.changed if before else result.added, draft.id, title)
            if start := placed.start(now):
                result.starts[draft.id] = start
                result.list_memory(result.scheduled, draft.id, title)
            if old := outcome.newly_superseded(draft):
                result.replaced.append(Replaced(old, draft.id))

                result.name_memory(draft.id, title)
        for placed in outcome.withdrawn:
            result.list_memory(result.withdrawn, placed.id, placed.memory.title)


class _RefusedError(Exception):
    """The records that stopped a batch, by id."""

    def __init__(self, outcome: _Outcome, causes: dict[int, SentinelError]) -> None:
        refused = ((outcome.written[at][0], cause) for at, cause in sorted(causes.items()))
        self.skipped = {one.id: Skipped(one.where, cause.detail) for one, cause in refused}


def _draft(placed: Placed, current: Row | None) -> Draft:
    memory, stored = placed.memory, placed.stored
    if current is None:
        return Draft(memory, waits=placed.waits)
    return Draft(
        structs.replace(memory, scopes=[*current["scopes"], *(memory.scopes or ())]),
        waits=placed.waits,
        keeps_term=placed.is_same_text and bool(stored and stored.category == memory.category),
        forced=current["withdrawn_at"] is not None and not placed.is_withdrawn,
    )


def _ended_by_hand(current: Row, origin: Origin | None) -> str | None:
    if current["erased_at"] or current["retracted_at"]:
        return "erased" if current["erased_at"] else "retracted"
    is_own_doing = origin is not None and origin.withdrawn_version == current["version"]
    return "withdrawn" if current["withdrawn_at"] and not is_own_doing else None


async def _finish(change: Change, outcome: _Outcome) -> None:
    if outcome.withdrawn:
        await withdraw_memories(change, [one.id for one in outcome.withdrawn], "own_status")
    await save_origins(change, outcome.origins)
