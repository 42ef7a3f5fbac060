"""What an import did, or would do."""

from collections.abc import Collection, Iterable
from datetime import datetime
from itertools import islice
from typing import Annotated, Self

from msgspec import Meta, Struct, structs

from sentinel.imports.source import Mapping, Skipped
from sentinel.schemas.fields import Category
from sentinel.schemas.memory import MemoryInput

MOST_LISTED = 1_000
SAMPLES_PER_SOURCE = 3
SAMPLE_CHARACTERS = 2_000


class Replaced(Struct):
    old: str
    new: str


class Readership(Struct):
    """How many of the records written are for those who hold these scopes. None is everyone."""

    scopes: list[str]
    records: int


class ImportNote(Struct):
    where: str
    note: str


class ImportResult(Struct):
    """The counts are whole. `added`, `changed` and `restricted` hold the first 1,000 ids."""

    created: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: list[Skipped] = []
    held_back: Annotated[
        int, Meta(description="Those skipped as older editions or drafts, or as ended by a person.")
    ] = 0
    added: list[str] = []
    changed: list[str] = []
    replaced: list[Replaced] = []
    withdrawn: list[str] = []
    restored: list[str] = []
    restricted: Annotated[
        list[str], Meta(description="Gained the scopes added to their source.")
    ] = []
    scheduled: Annotated[list[str], Meta(description="Editions that wait for their date.")] = []
    starts: Annotated[dict[str, datetime], Meta(description="Those dates, by id.")] = {}
    gone: Annotated[list[str], Meta(description="No longer in their source, and kept.")] = []
    reopened: Annotated[list[str], Meta(description="The decisions whose rulings reopen.")] = []
    categories: Annotated[dict[Category, int], Meta(description="Of the records written.")] = {}
    readers: list[Readership] = []
    titles: Annotated[dict[str, str], Meta(description="Of the memories listed, by id.")] = {}
    notes: list[ImportNote] = []
    needs_confirmation: Annotated[
        bool, Meta(description="So much would be withdrawn that the option `missing` is needed.")
    ] = False

    @property
    def records(self) -> int:
        return self.created + self.updated + self.unchanged

    @property
    def id_lists(self) -> list[list[str]]:
        return [
            self.added,
            self.changed,
            self.withdrawn,
            self.restored,
            self.restricted,
            self.scheduled,
            self.gone,
        ]

    @property
    def memory_ids(self) -> set[str]:
        replaced = ([pair.old, pair.new] for pair in self.replaced)
        return {memory_id for ids in (*self.id_lists, *replaced) for memory_id in ids}

    def list_memory(self, ids: list[str], memory_id: str, title: str | None) -> None:
        """Add a memory to `ids`, which is one of this result's lists."""
        if len(ids) < MOST_LISTED or all(
            ids is not one for one in (self.added, self.changed, self.restricted)
        ):
            ids.append(memory_id)
            self.name_memory(memory_id, title)

    def name_memory(self, memory_id: str, title: str | None) -> None:
        if title:
            self.titles[memory_id] = title

    def count_readers(self, scopes: list[str]) -> None:
        for readership in self.readers:
            if readership.scopes == scopes:
                readership.records += 1
                return
        if len(self.readers) < MOST_LISTED:
            self.readers.append(Readership(scopes, 1))

    def note_reading(self, where: str, mapping: Mapping) -> None:
        """Pass on what a reader chose for itself, or couldn't understand."""
        chosen = [f"Read as {mapping.encoding}."] if mapping.encoding else []
        self.notes += [ImportNote(where, note) for note in (*chosen, *mapping.notes)]

    def leave_out(self, memory_ids: Collection[str]) -> None:
        for ids in self.id_lists:
            ids[:] = [one for one in ids if one not in memory_ids]
        self.starts = {one: self.starts[one] for one in self.scheduled}
        self.replaced = [
            pair
            for pair in self.replaced
            if pair.old not in memory_ids and pair.new not in memory_ids
        ]

    def drop_unlisted_titles(self) -> None:
        self.titles = {
            one: self.titles[one] for one in sorted(self.titles.keys() & self.memory_ids)
        }

    def without_titles(self) -> Self:
        return structs.replace(self, titles={})

    def note_reopened(self, decision_ids: list[str]) -> None:
        self.reopened = sorted({*self.reopened, *decision_ids})


class SourcePreview(Struct):
    name: str
    mapping: Mapping
    samples: list[MemoryInput] = []

    def add_samples(self, memories: Iterable[MemoryInput]) -> None:
        for memory in islice(memories, SAMPLES_PER_SOURCE - len(self.samples)):
            self.samples.append(structs.replace(memory, text=memory.text[:SAMPLE_CHARACTERS]))


class ImportPreview(ImportResult):
    """What an import would do, and how each file was understood."""

    sources: list[SourcePreview] = []

    def describe(self, name: str, mapping: Mapping) -> SourcePreview:
        self.sources.append(SourcePreview(name, mapping))
        return self.sources[-1]
