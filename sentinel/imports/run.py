"""One import: read, place, write in atomic batches, then deal with what has gone.

An interrupted run can be repeated. A dry run takes the same steps, and writes nothing.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import NamedTuple, TypeVar

from msgspec import structs

from sentinel.db.database import Database
from sentinel.errors import InvalidInputError
from sentinel.imports import ids
from sentinel.imports.batches import BatchWriter
from sentinel.imports.departures import Departures, RowsRead
from sentinel.imports.document_matching import Incoming, Shelf, document_record
from sentinel.imports.document_set import DocumentSet
from sentinel.imports.documents import read_document
from sentinel.imports.editions import export_label
from sentinel.imports.files import InputFile
from sentinel.imports.id_resolution import Register, RowResolver
from sentinel.imports.importer import Importer, Placed
from sentinel.imports.listing import Listing
from sentinel.imports.options import ImportOptions
from sentinel.imports.origins import Catalogue, exact_digest
from sentinel.imports.places import Layout, layout_of
from sentinel.imports.readers import is_document, read_tables
from sentinel.imports.report import ImportPreview, ImportResult
from sentinel.imports.restricting import find_restrictions, restrict
from sentinel.imports.source import Mapping, Record, Skipped, Source
from sentinel.memory.reader import MemoryReader
from sentinel.memory.writer import MemoryWriter
from sentinel.schemas.caller import Caller
from sentinel.shares import giving_way, map_on_a_thread

BATCH_RECORDS = 200
BATCH_CHARACTERS = 2_000_000
_FILES_PER_STEP = 50

T = TypeVar("T")
Item = TypeVar("Item", bound=Record | Placed)


class Progress(NamedTuple):
    """`fraction` is of the whole import, and `name` is the file that it has come to."""

    name: str
    fraction: float


def import_turn(database: Database, namespace: str) -> AbstractAsyncContextManager[bool]:
    """Try for the namespace's one turn at importing. Two at once could each add one edition."""
    return database.turn(f"import {namespace}")


class Import:
    """One run. `result` is up to date after every step."""

    def __init__(
        self, writer: MemoryWriter, caller: Caller, options: ImportOptions, *, dry_run: bool = False
    ) -> None:
        self.result = ImportPreview() if dry_run else ImportResult()
        self.ids_by_file: dict[str, str] = {}
        self._journal = writer.journal
        self._options, self._dry_run = options, dry_run
        self._importer = Importer(caller, options, self._journal.clock())
        self._catalogue = Catalogue(self._journal.database, caller.namespace)
        self._batches = BatchWriter(writer, caller, self._catalogue, self.result, dry_run=dry_run)
        self._layout = Layout([], {}, set())
        self._unread: set[str] = set()
        self._rows = RowsRead()

    async def of(self, listing: Listing, *, on_disk: bool) -> AsyncIterator[Progress]:
        """Import the files, yielding after each step. They are read off the event loop."""
        importer, catalogue, files = self._importer, self._catalogue, listing.files
        layout = self._layout = await layout_of(listing, importer, catalogue, on_disk=on_disk)
        self._unread |= layout.left_out
        restricted = await find_restrictions(importer, catalogue, layout, self.result)
        if self._dry_run:
            catalogue.restricted |= {one.id: one for one in restricted}
        else:
            await restrict(self._journal, importer, restricted)
        present = {place.file: file for file, place in layout.places.items()}
        kinds = dict(zip(files, await map_on_a_thread(self._is_document, files), strict=True))
        documents, tables = ([one for one in files if kinds[one] is kind] for kind in (True, False))
        stored = await catalogue.documents() if documents or layout.folders else []
        shelf = await asyncio.to_thread(Shelf, importer, catalogue, stored, present)
        departures = Departures(importer, catalogue, layout, shelf, self._unread)

        share = len(documents) / max(len(files), 1)
        async for name, fraction in self._documents(documents, shelf, departures):
            yield Progress(name, share * fraction)
        await departures.note_rows()
        resolver = RowResolver(importer, catalogue, present.keys())
        for done, file in enumerate(tables):
            async for name, fraction in self._table_file(
                file, resolver, is_last=file is tables[-1]
            ):
                yield Progress(name, (len(documents) + done + fraction) / len(files))
        for skipped in listing.left_out:
            self._skip_file(skipped)

        await departures.find(self._rows)
        await self._stop_to_ask(departures)
        await departures.report(self._journal, self.result)
        self.result.drop_unlisted_titles()
        if not self._dry_run:
            await departures.carry_out(self._journal)

    async def _documents(
        self, files: list[InputFile], shelf: Shelf, departures: Departures
    ) -> AsyncIterator[Progress]:
        """Read and place every document before any is written. Each of the two counts as half."""
        reader = MemoryReader(self._journal)
        documents = DocumentSet(self._importer, self._catalogue, reader, shelf, self.result)
        self.ids_by_file = documents.ids_by_file
        incoming: list[Incoming] = []
        options = structs.replace(self._options, missing=None)
        reading = exact_digest(version("sentinel-decisions"), options)
        read = partial(self._read_changed, documents, reading)
        for start in range(0, len(files), _FILES_PER_STEP):
            some = files[start : start + _FILES_PER_STEP]
            incoming += filter(None, await map_on_a_thread(read, some))
            yield Progress(some[-1].name, (start + len(some)) / len(files) / 2)
        incoming = [await _as_filed_before(one, shelf) async for one in giving_way(incoming)]
        await documents.place(incoming, departures.documents_that_may_have_moved())
        if isinstance(self.result, ImportPreview):
            for one in incoming:
                placed = documents.placed.get(documents.ids_by_file.get(one.file.name, ""))
                samples = [placed.memory] if placed and placed.where == one.file.name else []
                self.result.describe(one.file.name, one.document.mapping).add_samples(samples)
        await departures.find(RowsRead())
        await self._stop_to_ask(departures)

        written = 0
        for batch in _in_batches(documents.in_order()):
            await self._batches.write(batch)
            written += len(batch)
            yield Progress(batch[-1].where, (1 + written / len(documents.placed)) / 2)
        await self._batches.save_origins(documents.moved)

    def _read_changed(
        self, documents: DocumentSet, reading: str, file: InputFile
    ) -> Incoming | None:
        """Read a document whose bytes, or whose way of being read, differ from last time."""
        place = self._layout.places[file]
        if not (content := self._read(file, InputFile.digest)):
            return None
        digest = exact_digest(content, reading, place.scopes)
        is_unchanged = documents.is_unchanged(file.name, place, digest)
        if is_unchanged and not self._dry_run:
            return None
        if not (document := self._read(file, lambda one: read_document(one, self._options))):
            return None
        record = document_record(file.name, document, self._options)
        if isinstance(record, Skipped):
            self._unread.add(place.file)
            self._skip_file(record)
        elif not is_unchanged:
            self.result.skipped += document.left_out
            self.result.note_reading(file.name, document.mapping)
            return Incoming(file, place, digest, document, record.memory, self._options)
        elif isinstance(self.result, ImportPreview):
            sample = structs.replace(record.memory, id=documents.ids_by_file[file.name])
            self.result.describe(file.name, document.mapping).add_samples([sample])
        return None

    async def _table_file(
        self, file: InputFile, resolver: RowResolver, *, is_last: bool
    ) -> AsyncIterator[Progress]:
        place = self._layout.places[file]
        sources = await asyncio.to_thread(
            self._read, file, lambda one: read_tables(one, self._options)
        )
        for done, source in enumerate(sources or ()):
            mapping, result = source.mapping, self.result
            names = (self._options.source_name or file.stem, mapping.sheet or "")
            key = exact_digest(*map(ids.family_of, names))
            register = Register(
                *(key, place, export_label(file.stem)),
                holds_memories=mapping.format == "memories",
                ids_are_names=file.ids_are_names,
            )
            preview = (
                result.describe(source.name, mapping) if isinstance(result, ImportPreview) else None
            )
            result.note_reading(source.name, mapping)
            batches = _in_batches(self._records_of(source, register))
            while records := await asyncio.to_thread(next, batches, None):
                settled = await resolver.place(register, records)
                placed = await asyncio.to_thread(self._first_of_their_ids, settled)
                await self._batches.write(placed)
                if preview:
                    preview.add_samples(one.memory for one in placed)
                if preview and not (is_last and source is (sources or [])[-1]):
                    self._catalogue.assume(one.as_stored(self._importer.now) for one in placed)
                yield Progress(source.name, (done + source.fraction_read()) / len(sources or ()))
            if mapping.format != "skipped":
                self._rows.add_table(register)

    def _records_of(self, source: Source, register: Register) -> Iterator[Record]:
        for record in source.records:
            if isinstance(record, Skipped):
                self.result.skipped.append(record)
                self._rows.with_skips.add((register.place.file, register.key))
            else:
                yield record

    def _first_of_their_ids(self, batch: list[Placed | None]) -> list[Placed]:
        """Keep the first record of each id. Two contents under one would swap on every import."""
        firsts = []
        for placed in batch:
            if placed is None:
                self.result.unchanged += 1
                continue
            memory = placed.memory
            content = hash(exact_digest(structs.replace(memory, source=None)))
            if (earlier := self._rows.contents.get(hash(placed.id))) is None:
                self._rows.contents[hash(placed.id)] = content
                firsts.append(placed)
            elif earlier == content:
                self.result.unchanged += 1
            else:
                reason = f"id: {placed.id!r} came earlier in this import, with different content"
                self.result.skipped.append(Skipped(placed.where, reason))
        return firsts

    def _is_document(self, file: InputFile) -> bool | None:
        return self._read(file, lambda one: is_document(one, self._options))

    def _read(self, file: InputFile, read: Callable[[InputFile], T]) -> T | None:
        """Read a file. A fault stops the import if the file was named, and else skips it."""
        try:
            return read(file)
        except InvalidInputError as error:
            if file.is_named:
                raise
            self._unread.add(self._layout.places[file].file)
            self._skip_file(Skipped(file.name, error.detail.removeprefix(f"{file.name}: ")))
            return None

    def _skip_file(self, skipped: Skipped) -> None:
        self.result.skipped.append(skipped)
        if isinstance(self.result, ImportPreview):
            self.result.describe(skipped.where, Mapping(format="skipped"))

    async def _stop_to_ask(self, departures: Departures) -> None:
        if question := departures.confirmation_needed():
            self.result.needs_confirmation = True
            if not self._dry_run:
                question.titles = [one.title or one.id for one in departures.withdrawn]
                raise question


async def _as_filed_before(incoming: Incoming, shelf: Shelf) -> Incoming:
    """Read a document again under the category that it had, on which its id and dates depend."""
    if not (category := await shelf.category_it_had(incoming)):
        return incoming
    options = structs.replace(incoming.options, category=category)
    document = await asyncio.to_thread(read_document, incoming.file, options)
    record = document_record(incoming.file.name, document, options)
    if isinstance(record, Skipped):
        return incoming
    return replace(incoming, document=document, memory=record.memory, options=options)


def _in_batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += len(item.memory.text)
        if len(batch) == BATCH_RECORDS or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
