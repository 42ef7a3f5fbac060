"""Finds the stored document that a file is an edition of, by its place, its name or its text."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from sentinel.imports import ids
from sentinel.imports.documents import Document
from sentinel.imports.editions import Edition, edition_of, stored_edition, version_numbers
from sentinel.imports.files import InputFile
from sentinel.imports.importer import Importer, Place
from sentinel.imports.likeness import ALIKE, dates_differ, likeness, likenesses
from sentinel.imports.options import ImportOptions
from sentinel.imports.origins import Catalogue, StoredRecord, exact_digest, text_digest
from sentinel.imports.source import Record, Skipped, checked_record
from sentinel.schemas.fields import Category
from sentinel.schemas.memory import LONGEST_TITLE, MemoryInput

_TEMPLATE_SAMPLES = 20
_MOST_NAMESAKES = 5


def _ids_of(document: Document, options: ImportOptions) -> ids.DocumentIds:
    category, moment = options.category or document.category, document.effective_at
    day = moment.date() if moment and document.date_is_fixed else None
    return ids.document_ids(document.name, document.title, category, day, options.source_name)


def document_record(where: str, document: Document, options: ImportOptions) -> Record | Skipped:
    """Make a document's memory, under the id that it gets if it is new."""
    category = options.category or document.category
    fields = {
        "id": _ids_of(document, options).new,
        "title": document.title[:LONGEST_TITLE].strip() or None,
        "text": document.text,
        "category": category,
        "occurred_at": document.effective_at,
        "expires_at": document.ends_at if category in ("policy", "decision") else None,
        "risk_level": document.risk_level,
        "source": document.source,
    }
    return checked_record(where, fields, options)


@dataclass(eq=False)
class Incoming:
    """A document that was read. `memory` has the id that it would get if it were new."""

    file: InputFile
    place: Place
    file_digest: str
    document: Document
    memory: MemoryInput
    options: ImportOptions

    @property
    def is_policy(self) -> bool:
        return self.memory.category == "policy"

    def is_as_imported(self, stored: StoredRecord) -> bool:
        """Whether this is the text that the record was last imported with."""
        return stored.origin is not None and stored.origin.text_digest == self.digest

    @cached_property
    def key(self) -> str:
        return _ids_of(self.document, self.options).key

    @cached_property
    def name(self) -> str:
        return exact_digest(self.key)

    @cached_property
    def digest(self) -> str:
        return text_digest(self.memory)

    @cached_property
    def body_digest(self) -> str | None:
        body = self.memory.text.partition("\n")[2].strip()
        return exact_digest(body) if body else None

    @cached_property
    def edition(self) -> Edition:
        memory, version = self.memory, version_numbers(self.document.version)
        return edition_of(version, memory.occurred_at, f"{memory.source} {memory.title}")


class Shelf:
    """A namespace's documents, as they will stand after what this import has placed so far.

    `present` has the import's files by their place, and `seen` the ids that they account for.
    """

    def __init__(
        self,
        importer: Importer,
        catalogue: Catalogue,
        documents: list[StoredRecord],
        present: Mapping[str, InputFile],
    ) -> None:
        self._importer, self._catalogue, self._present = importer, catalogue, present
        self.by_id: dict[str, StoredRecord] = {}
        self.seen: set[str] = set()
        self._ids: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        for document in documents:
            self.put(document)

    def put(self, document: StoredRecord) -> None:
        if before := self.by_id.get(document.id):
            for key in _keys(before):
                self._ids[key].pop(document.id, None)
        self.by_id[document.id] = document
        for key in _keys(document):
            self._ids[key][document.id] = None

    def find(self, kind: str, key: str) -> list[StoredRecord]:
        """List the documents under one of `_keys`, with those that still count first."""
        found = [self.by_id[one] for one in self._ids.get((kind, key), ())]
        return sorted(found, key=lambda one: (one.was_ended_by_hand, bool(one.superseded_by)))

    def other_file_of(self, stored: StoredRecord, incoming: Incoming) -> InputFile | None:
        """Return the file of this import that `stored` comes from, if that is another."""
        file = self._present.get(stored.origin.file) if stored.origin else None
        return None if file is incoming.file else file

    async def category_it_had(self, incoming: Incoming) -> Category | None:
        """Return the stored category of a file that shows none, as when sent without its folder."""
        if incoming.options.category or incoming.memory.category != "note":
            return None
        namesakes = self.find("source", _source_family(incoming.memory.source or ""))
        candidates = [*self.find("text", incoming.digest), *namesakes[:_MOST_NAMESAKES]]
        for stored in await self._own(incoming, candidates):
            if incoming.is_as_imported(stored) or await self._has_like_text(incoming, stored):
                return None if stored.category == "note" else stored.category
        return None

    async def same_document(self, incoming: Incoming) -> StoredRecord | None:
        """Find the memory that this file is, in this edition or another."""
        memory = incoming.memory
        for stored in await self._own(incoming, self.find("text", incoming.digest)):
            # A file that this import has yet to place may have changed.
            if stored.id in self.seen or not self.other_file_of(stored, incoming):
                return stored
        for stored in await self._own(incoming, self.find("file", incoming.place.file)):
            is_filed_policy = incoming.is_policy and bool(incoming.place.folders)
            if _name(stored) == incoming.name or (
                not stored.erased_at
                and (is_filed_policy or await self._reads_alike(incoming, stored))
            ):
                return stored
        for stored in await self._own(incoming, self.find("name", incoming.name)):
            if await self._shares_its_name(incoming, stored):
                return stored
        if ended := await self._own(incoming, self.find("ended", incoming.body_digest or "")):
            return ended[0]
        return await self._untracked(incoming) or await self._retitled(
            incoming, memory.source or ""
        )

    async def earlier_versions(self, incoming: Incoming) -> list[StoredRecord]:
        """List the policies in other files that have this one's title, and read like it."""
        namesakes = self.find("title", ids.family_of(incoming.memory.title or ""))
        return [
            stored
            for stored in await self._own(
                incoming, namesakes[:_MOST_NAMESAKES] if incoming.is_policy else []
            )
            if not stored.superseded_by and await self._reads_alike(incoming, stored)
        ]

    async def pair_with_gone(
        self, unmatched: list[Incoming], gone: list[StoredRecord]
    ) -> dict[Incoming, StoredRecord]:
        """Pair new files with the documents that have left their folder, the most alike first."""
        if not (unmatched and gone):
            return {}
        text_of = self._catalogue.text_of
        others = [await text_of(self.by_id[one]) for one in sorted(self.seen)[:_TEMPLATE_SAMPLES]]
        by_file = {one.place.file: one for one in unmatched}
        new = {file: one.memory.text for file, one in by_file.items()}
        old = {one.id: await text_of(one) for one in gone}
        scores = await asyncio.to_thread(likenesses, new, old, others)
        for file, incoming in by_file.items():
            for stored in self.find("title", ids.family_of(incoming.memory.title or "")):
                if stored.id in old:
                    scores[file, stored.id] = 1 + scores.get((file, stored.id), 0)
        pairs: dict[Incoming, StoredRecord] = {}
        for file, memory_id in sorted(scores, key=lambda pair: -scores[pair]):
            incoming, stored = by_file[file], self.by_id[memory_id]
            is_free = incoming not in pairs and memory_id in old
            if is_free and _could_be_one(incoming, stored) and await self._own(incoming, [stored]):
                pairs[incoming] = stored
                del old[memory_id]
        return pairs

    async def _own(self, incoming: Incoming, candidates: list[StoredRecord]) -> list[StoredRecord]:
        """Keep the candidates that this file may be a version of, those with its scopes first."""
        importer, memory, place = self._importer, incoming.memory, incoming.place
        own, continued = [], []
        for stored in candidates:
            if importer.has_scopes_of(stored, memory, place):
                own.append(stored)
            elif stored.importer == importer.caller.name or stored.erased_at:
                await self._catalogue.text_of(stored)
                if await asyncio.to_thread(importer.may_continue, stored, memory, place):
                    continued.append(stored)
        return own + continued

    async def _shares_its_name(self, incoming: Incoming, stored: StoredRecord) -> bool:
        """Whether a namesake is the same document. uk/Travel.md and us/Travel.md are two."""
        theirs, ours = stored.origin.folders if stored.origin else [], incoming.place.folders
        is_ordered = incoming.edition.compare(stored_edition(stored)) != 0
        if other := self.other_file_of(stored, incoming):
            here, there = incoming.file.path, other.path
            if here.parent == there.parent:
                return incoming.is_policy or here.stem == there.stem or is_ordered
            is_nested = here.parent in there.parents or there.parent in here.parents
            is_archived = is_nested and is_ordered and here.stem != there.stem
            return is_archived and await self._reads_alike(incoming, stored)
        if theirs and ours and set(theirs).isdisjoint(ours) and not stored.erased_at:
            return is_ordered or await self._reads_alike(incoming, stored)
        return True

    async def _untracked(self, incoming: Incoming) -> StoredRecord | None:
        """Find what an earlier release made of this file. It may have read it differently."""
        memory, name = incoming.memory, incoming.document.name
        namesakes = self.find("source", _source_family(memory.source or ""))
        namesakes = [one for one in namesakes if not one.origin]
        candidates = [one for one in namesakes if one.source == memory.source] or [
            one for one in namesakes if _could_be_one(incoming, one)
        ]
        if (same_id := self.by_id.get(incoming.key)) and not same_id.origin:
            candidates.append(same_id)
        best, best_score = None, 0.0
        for stored in await self._own(incoming, candidates):
            text = await self._catalogue.text_of(stored)
            score = await asyncio.to_thread(likeness, memory.text, text)
            if (stored.id.startswith(incoming.key) or score >= ALIKE) and score >= best_score:
                best, best_score = stored, score
        heads = {ids.document_head(one) for one in (name, ids.family_of(name))}
        erased = [stored for head in heads for stored in self.find("erased", head)]
        return best or next(iter(await self._own(incoming, erased)), None)

    async def _retitled(self, incoming: Incoming, source: str) -> StoredRecord | None:
        """Find a policy whose file had this name, give or take its edition, and another title."""
        namesakes = self.find("source", _source_family(source)) if incoming.is_policy else []
        for stored in await self._own(incoming, namesakes):
            other = self.other_file_of(stored, incoming)
            is_beside = other is None or other.path.parent == incoming.file.path.parent
            if is_beside and await self._reads_alike(incoming, stored):
                return stored
        return None

    async def _reads_alike(self, incoming: Incoming, stored: StoredRecord) -> bool:
        return _could_be_one(incoming, stored) and await self._has_like_text(incoming, stored)

    async def _has_like_text(self, incoming: Incoming, stored: StoredRecord) -> bool:
        text = await self._catalogue.text_of(stored)
        return await asyncio.to_thread(likeness, incoming.memory.text, text) >= ALIKE


def _keys(document: StoredRecord) -> Iterator[tuple[str, str]]:
    if origin := document.origin:
        yield from (("text", origin.text_digest), ("file", origin.file), ("name", origin.name))
        if origin.body_digest and (document.erased_at or document.was_ended_by_hand):
            yield "ended", origin.body_digest
    elif document.erased_at:
        # Its id is all that is left of it.
        yield "erased", ids.head_of(document.id)
    if document.source:
        yield "source", _source_family(document.source)
    if document.title:
        yield "title", ids.family_of(document.title)


def _name(stored: StoredRecord) -> str | None:
    return stored.origin.name if stored.origin else None


def _source_family(source: str) -> str:
    return ids.family_of(PurePath(source).stem)


def _could_be_one(incoming: Incoming, stored: StoredRecord) -> bool:
    """A policy's date moves with each edition. Two reports with two dates are two."""
    if incoming.is_policy or stored.category == "policy":
        return incoming.memory.category == stored.category
    return not dates_differ(incoming.memory.occurred_at, stored.occurred_at)
