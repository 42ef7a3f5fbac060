"""Places an import's documents among their editions: which is new, which replaces, which waits."""

import asyncio
from dataclasses import replace
from graphlib import TopologicalSorter

from msgspec import structs

from sentinel.imports.document_matching import Incoming, Shelf
from sentinel.imports.editions import stored_edition
from sentinel.imports.importer import Importer, Place, Placed, told_apart
from sentinel.imports.likeness import NEARLY_SAME, likeness
from sentinel.imports.origins import Catalogue, Origin, StoredRecord
from sentinel.imports.report import ImportNote, ImportResult
from sentinel.imports.source import Skipped
from sentinel.imports.successions import find_successors, is_partly_superseded, makes_a_claim
from sentinel.memory.drafts import as_input
from sentinel.memory.reader import MemoryReader
from sentinel.schemas.fields import Instant
from sentinel.shares import giving_way

_BY_HAND = "To go back to it, edit that memory or give this file a later date or version."


class DocumentSet:
    """`placed` is what to write, by id. `ids_by_file` has the memory that each file belongs to."""

    def __init__(
        self,
        importer: Importer,
        catalogue: Catalogue,
        reader: MemoryReader,
        shelf: Shelf,
        result: ImportResult,
    ) -> None:
        self._importer, self._catalogue, self._reader = importer, catalogue, reader
        self._shelf = shelf
        self._result = result
        self.placed: dict[str, Placed] = {}
        self.moved: list[Origin] = []
        self.ids_by_file: dict[str, str] = {}

    def is_unchanged(self, name: str, place: Place, file_digest: str) -> bool:
        """Count a file whose bytes and options are those of its last import, without reading it."""
        for stored in self._shelf.find("file", place.file):
            origin = stored.origin
            if not origin or origin.file_digest != file_digest or origin.is_gone:
                continue
            if self._latest(stored) is stored:
                if not set(place.folders) <= set(origin.folders):
                    self.moved.append(replace(origin, folders=place.folders))
                self._account(name, stored.id)
                self._result.unchanged += 1
                return True
        return False

    async def place(self, documents: list[Incoming], gone: list[StoredRecord]) -> None:
        """Place the documents that were read. `gone` are those whose files have left a folder."""
        shelf = self._shelf
        unmatched = []
        async for incoming in giving_way(await asyncio.to_thread(self._in_order, documents)):
            if stored := await shelf.same_document(incoming):
                await self._continue(incoming, stored)
            else:
                unmatched.append(incoming)
        renamed = await shelf.pair_with_gone(
            unmatched, [one for one in gone if one.id not in shelf.seen]
        )
        async for incoming in giving_way(sorted(unmatched, key=lambda one: one not in renamed)):
            if stored := renamed.get(incoming):
                await self._continue(incoming, stored, is_renamed=True)
            elif stored := await shelf.same_document(incoming):
                await self._continue(incoming, stored)
            else:
                await self._begin(incoming)
        if self.placed:
            await self._follow_claims()

    def in_order(self) -> list[Placed]:
        """List what to write, with each successor after the memory that it supersedes."""
        sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(self.placed, ()))
        for placed in self.placed.values():
            if (older := placed.memory.supersedes) in self.placed and older:
                sorter.add(placed.id, older)
        return [self.placed[memory_id] for memory_id in sorter.static_order()]

    def _in_order(self, documents: list[Incoming]) -> list[Incoming]:
        """Put the latest edition in force first, then older ones, those to come, and drafts."""
        latest_first = sorted(
            documents, key=lambda one: one.edition.sort_key(one.file.name), reverse=True
        )
        coming = [one for one in reversed(latest_first) if self._is_coming(one)]
        ordered = [one for one in latest_first if not self._is_coming(one)] + coming
        return sorted(ordered, key=lambda one: one.document.state == "draft")

    async def _begin(self, incoming: Incoming) -> None:
        """Place a new document. Only a version number shows that it replaces one of its title."""
        for stored in await self._shelf.earlier_versions(incoming):
            versions = incoming.edition.version, stored_edition(stored).version
            if all(versions) and versions[0] != versions[1]:
                await self._continue(incoming, stored, is_renamed=True)
                return
            if self._importer.caller.holds(stored.scopes):
                note = (
                    f"It reads like {stored.id!r}, which stays. If it replaces that, withdraw it."
                )
                self._result.notes.append(ImportNote(incoming.file.name, note))
                break
        await self._put(incoming, None)

    async def _continue(
        self, incoming: Incoming, matched: StoredRecord, *, is_renamed: bool = False
    ) -> None:
        """Place a document that is an edition of `matched`."""
        stored = await self._edition_to_follow(incoming, matched)
        await self._catalogue.text_of(stored)
        is_same = incoming.is_as_imported(stored)
        order = incoming.edition.compare(stored_edition(stored))
        if is_same and stored.id in self._shelf.seen:
            self._account(incoming.file.name, stored.id)
            self._result.unchanged += 1
        elif is_same or stored.erased_at:
            await self._put(incoming, stored)
        elif stored.was_ended_by_hand:
            await self._put(incoming, None if order > 0 and stored.origin else stored)
        elif reason := await self._why_it_yields(incoming, stored, matched):
            self._account(incoming.file.name, stored.id)
            self._result.skipped.append(Skipped(incoming.file.name, reason))
            self._result.held_back += 1
        elif (is_renamed and incoming.is_policy) or self._comes_after(incoming, stored):
            await self._put(incoming, None, predecessor=stored)
        else:
            await self._put(incoming, stored)

    async def _edition_to_follow(self, incoming: Incoming, matched: StoredRecord) -> StoredRecord:
        """Choose between the edition in force and those that wait for their dates."""
        by_id, now = self._shelf.by_id, self._importer.now
        stored = self._latest(matched)
        if incoming.is_as_imported(stored):
            return stored
        if self._is_coming(incoming):
            while (later := by_id.get(stored.superseded_by or "")) and later.waits(now):
                is_other = self._shelf.other_file_of(later, incoming) or incoming.edition.version
                if is_other and incoming.edition.compare(stored_edition(later)) < 0:
                    break
                stored = later
            return stored
        current = stored
        while current.waits(now) and current.supersedes in by_id:
            current = by_id[current.supersedes or ""]
        if current is stored:
            return stored
        # Either today's edition was amended, or the one that waits was brought forward.
        texts = [await self._catalogue.text_of(one) for one in (current, stored)]
        to_current, to_waiting = [
            await asyncio.to_thread(likeness, incoming.memory.text, text) for text in texts
        ]
        is_later = incoming.edition.compare(stored_edition(current)) > 0
        is_amendment = [] < incoming.edition.version < stored_edition(stored).version
        return stored if is_later and to_waiting > to_current and not is_amendment else current

    def _latest(self, stored: StoredRecord) -> StoredRecord:
        """Follow a document to the edition that has since taken its place, if one has."""
        while later := self._shelf.by_id.get(stored.superseded_by or ""):
            ours, theirs = stored.origin, later.origin
            is_edition = (
                ours
                and theirs
                and (
                    (ours.is_gone and stored.category == "policy")
                    or ours.name == theirs.name
                    or ours.file == theirs.file
                )
            )
            if not is_edition or later.waits(self._importer.now):
                break
            stored = later
        return stored

    async def _why_it_yields(
        self, incoming: Incoming, stored: StoredRecord, matched: StoredRecord
    ) -> str | None:
        """Say why this edition must not replace the stored one, if it must not."""
        theirs, now = stored_edition(stored), self._importer.now
        is_draft = incoming.is_policy and incoming.document.state == "draft"
        was_draft = stored.origin is None or stored.origin.is_draft
        if is_draft and not was_draft and not stored.withdrawn_at:
            return f"A draft, so {stored.id!r} stays in force."
        other = self._shelf.other_file_of(stored, incoming)
        ours = incoming.edition
        if stored.waits(now) and not other:
            ours = ours._replace(date=None, year=0)  # Its date may have been brought forward.
        order = ours.compare(theirs)
        if not order and other:
            order = 1 if ours.sort_key(incoming.file.name) > theirs.sort_key(other.name) else -1
        text = incoming.memory.text
        if not order and text != stored.text:
            order = -(
                incoming.is_as_imported(matched) or await self._catalogue.was_once(stored, text)
            )
        if stored.origin and stored.origin.is_draft and not is_draft and not other:
            order = max(order, 0)
        if order < 0 or (stored.id in self.placed and not self._comes_after(incoming, stored)):
            return f"An older edition of {stored.id!r}. {'' if other else _BY_HAND}".strip()
        return None

    def _is_coming(self, incoming: Incoming) -> bool:
        now = self._importer.now
        return incoming.is_policy and (incoming.memory.occurred_at or now) > now

    def _comes_after(self, incoming: Incoming, stored: StoredRecord) -> bool:
        """Whether this edition must wait, as a memory of its own, while `stored` goes on."""
        date, starts_at = incoming.memory.occurred_at, stored.starts_at
        if not self._is_coming(incoming) or date == stored.occurred_at or stored.withdrawn_at:
            return False
        if not (starts_at and date and stored.waits(self._importer.now)):
            return True
        is_next = [] < stored_edition(stored).version < incoming.edition.version
        return date > starts_at and (is_next or bool(self._shelf.other_file_of(stored, incoming)))

    async def _put(
        self,
        incoming: Incoming,
        stored: StoredRecord | None,
        predecessor: StoredRecord | None = None,
    ) -> None:
        document, memory = incoming.document, incoming.memory
        is_same = stored is not None and incoming.is_as_imported(stored)
        if stored is None:
            memory = structs.replace(memory, id=self._free_id(incoming))
        elif stored.text and is_same:
            # The file says nothing new, so an edit by hand stands, and so does its first name.
            memory = structs.replace(memory, title=stored.title, source=stored.source)
        has_claims = makes_a_claim(document.claims)
        placed = self._importer.place(
            *(incoming.file.name, memory, incoming.place, stored),
            name=incoming.name,
            body_digest=incoming.body_digest,
            # What was left out of a file is listed each time, so such a file is read each time.
            file_digest=None if document.left_out else incoming.file_digest,
            version_label=incoming.edition.version,
            is_draft=document.state == "draft",
            status=document.status[:500] if has_claims else "",
            claims=document.claims if has_claims else "",
        )
        if stored and stored.text and is_same:
            placed.memory.text, placed.is_same_text = stored.text, True
        elif stored and stored.text and not stored.origin:
            # An earlier release may have read the same file a little differently.
            score = await asyncio.to_thread(likeness, memory.text, stored.text)
            is_later = incoming.edition.compare(stored_edition(stored)) > 0
            placed.is_same_text = score >= NEARLY_SAME and not is_later
        placed.is_withdrawn = (document.state == "withdrawn" and incoming.is_policy) or (
            document.state == "superseded" and not is_partly_superseded(document.status)
        )
        if stored and stored.superseded_by:
            placed.is_withdrawn = False
        self.placed[placed.id] = placed
        self._shelf.put(placed.as_stored(self._importer.now))
        self._account(incoming.file.name, placed.id)
        if predecessor:
            self._link(predecessor, placed)

    def _free_id(self, incoming: Incoming) -> str:
        own = incoming.memory.id or ""
        marks = (self._importer.scopes_of(incoming.memory, incoming.place), incoming.digest)
        choices = [own, *(told_apart(own, marks[: at + 1]) for at in range(len(marks)))]
        free = (one for one in choices if one not in self._shelf.by_id)
        return next(free, told_apart(own, (marks, incoming.place.file)))

    def _account(self, file_name: str, memory_id: str) -> None:
        self._shelf.seen.add(memory_id)
        self.ids_by_file[file_name] = memory_id

    def _link(self, older: StoredRecord, newer: Placed) -> None:
        """Make `newer` supersede `older`, for no more readers than that had."""
        newer.memory.supersedes = older.id
        newer.memory.scopes = sorted({*(newer.memory.scopes or ()), *older.scopes})
        older.superseded_by = newer.id
        self._shelf.by_id[newer.id].supersedes = older.id
        self._result.name_memory(older.id, older.title)
        if older.id in self.placed:
            self.placed[older.id].is_withdrawn = False

    async def _follow_claims(self) -> None:
        """Link documents that say they supersede each other, if either is in this import."""
        standing = [
            one
            for one in self._shelf.by_id.values()
            if not (one.erased_at or one.was_ended_by_hand)
            and self._importer.caller.holds(one.scopes)
        ]
        for older, newer in await asyncio.to_thread(find_successors, standing):
            is_ours = older.id in self.placed or newer.id in self.placed
            if not is_ours or newer.withdrawn_at or not set(newer.scopes) <= set(older.scopes):
                continue
            if newer.supersedes is None:
                self._link(older, await self._to_rewrite(newer))
            elif ends_at := newer.occurred_at or older.occurred_at:
                # A memory supersedes only one other, so any more that it replaces end on its date.
                placed = await self._to_rewrite(older)
                placed.memory.expires_at, placed.is_withdrawn = Instant.of(ends_at), False
            else:
                (await self._to_rewrite(older)).is_withdrawn = True

    async def _to_rewrite(self, stored: StoredRecord) -> Placed:
        if stored.id not in self.placed:
            memory = as_input(await self._reader.get(self._importer.caller, stored.id))
            where = stored.source or stored.id
            self.placed[stored.id] = Placed(where, memory, stored.origin, stored, True)
        return self.placed[stored.id]
