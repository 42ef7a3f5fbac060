"""Write a stream of records in atomic batches, so that an interrupted run can be repeated."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator

from msgspec import Struct, structs

from sentinel.db.database import Database
from sentinel.imports.id_resolution import ids_to_look_up, settle_ids
from sentinel.imports.source import Mapping, Record, Skipped, Source
from sentinel.memory.drafts import Draft, RefusedMemoriesError, plan_batch
from sentinel.memory.writer import MemoryWriter
from sentinel.schemas.caller import Caller
from sentinel.schemas.memory import BatchResult, MemoryInput

BATCH_RECORDS = 200
BATCH_CHARACTERS = 2_000_000
SAMPLES_PER_SOURCE = 3
SAMPLE_CHARACTERS = 2_000


class ImportResult(Struct):
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: list[Skipped] = []

    @property
    def records(self) -> int:
        return self.created + self.updated + self.unchanged + len(self.skipped)


class SourcePreview(Struct):
    name: str
    mapping: Mapping
    samples: list[MemoryInput] = []


class ImportPreview(ImportResult):
    """What an import would do, and how each file was understood."""

    sources: list[SourcePreview] = []


class Import:
    """One run, over any number of sources. `result` is up to date after every batch."""

    def __init__(
        self, database: Database, writer: MemoryWriter, caller: Caller, *, dry_run: bool = False
    ) -> None:
        self.result = ImportPreview() if dry_run else ImportResult()
        self._database = database
        self._writer = writer
        self._caller = caller
        # Hashes alone, so that this stays small on a very large file.
        self._content_by_id: dict[int, int] = {}

    async def of(self, sources: Iterable[Source]) -> AsyncIterator[Source]:
        """Yields after each batch, for progress. Files are read off the event loop."""
        batches = self._batches(sources)
        while step := await asyncio.to_thread(next, batches, None):
            source, batch = step
            await self._store(await self._settled(batch))
            yield source

    def _batches(self, sources: Iterable[Source]) -> Iterator[tuple[Source, list[Record]]]:
        for source in sources:
            batch: list[Record] = []
            characters = 0
            preview = SourcePreview(source.name, source.mapping)
            if isinstance(self.result, ImportPreview):
                self.result.sources.append(preview)
            for record in source.records:
                if isinstance(record, Skipped):
                    self.result.skipped.append(record)
                elif self._is_first_of_its_id(record):
                    batch.append(record)
                    characters += len(record.memory.text)
                    if len(preview.samples) < SAMPLES_PER_SOURCE:
                        text = record.memory.text[:SAMPLE_CHARACTERS]
                        preview.samples.append(structs.replace(record.memory, text=text))
                if len(batch) == BATCH_RECORDS or characters >= BATCH_CHARACTERS:
                    yield source, batch
                    batch, characters = [], 0
            yield source, batch

    def _is_first_of_its_id(self, record: Record) -> bool:
        """Two contents under one id would swap places on every import."""
        draft = Draft(record.memory)
        earlier = self._content_by_id.get(hash(draft.id))
        if earlier is None:
            self._content_by_id[hash(draft.id)] = hash(draft.fingerprint)
        elif earlier == hash(draft.fingerprint):
            self.result.unchanged += 1
        else:
            reason = f"id: {draft.id!r} came earlier in this import, with different content"
            self.result.skipped.append(Skipped(record.where, reason))
        return earlier is None

    async def _settled(self, batch: list[Record]) -> list[Record]:
        if not (ids := ids_to_look_up(batch)):
            return batch
        async with self._database.transaction(self._caller.namespace) as transaction:
            rows = await transaction.rows(
                """SELECT id, text FROM memories
                   WHERE namespace = $1 AND replaced_at IS NULL AND id = ANY($2)""",
                ids,
            )
        return await asyncio.to_thread(settle_ids, batch, {row["id"]: row["text"] for row in rows})

    async def _store(self, batch: list[Record]) -> None:
        while batch:
            try:
                written = await self._write([record.memory for record in batch])
            except RefusedMemoriesError as refused:
                causes = sorted(refused.causes.items())
                self.result.skipped += [Skipped(batch[at].where, why.detail) for at, why in causes]
                batch = [record for at, record in enumerate(batch) if at not in refused.causes]
            else:
                self.result.created += written.created
                self.result.updated += written.updated
                self.result.unchanged += written.unchanged
                return

    async def _write(self, memories: list[MemoryInput]) -> BatchResult:
        if isinstance(self.result, ImportPreview):
            async with self._database.transaction(self._caller.namespace) as reader:
                return (await plan_batch(reader, self._caller, [*map(Draft, memories)])).result
        return await self._writer.write(self._caller, memories)
