"""Adding a scope to a source that was imported before, so that nothing of it stays open.

A path or a zip's name may be used again for other files. So it counts as the same source only if
much of what it held is still in it, unchanged.
"""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from sentinel.errors import InvalidInputError
from sentinel.imports.document_matching import document_record
from sentinel.imports.documents import read_document
from sentinel.imports.files import InputFile
from sentinel.imports.importer import Importer
from sentinel.imports.options import ImportOptions
from sentinel.imports.origins import Catalogue, StoredRecord, save_origins, text_digest
from sentinel.imports.places import Layout
from sentinel.imports.readers import is_document, read_tables
from sentinel.imports.report import ImportNote, ImportResult
from sentinel.imports.source import Record
from sentinel.ledger.journal import Journal
from sentinel.memory.store import current_versions, restrict_memories

_AT_ONCE = 200


async def find_restrictions(
    importer: Importer, catalogue: Catalogue, layout: Layout, result: ImportResult
) -> list[StoredRecord]:
    """List the memories that gain scopes, as they will then stand, superseded ones first."""
    sources: dict[str, list[InputFile]] = {one.key: [] for one in layout.folders if one.scopes}
    scopes = {one.key: one.scopes for one in layout.folders if one.scopes}
    for file, place in layout.places.items():
        if place.scopes:
            key = [*place.folders, place.file][0]
            sources.setdefault(key, []).append(file)
            scopes[key] = place.scopes
    only_names = {one.key for one in layout.folders if one.is_only_a_name}
    restricted: dict[str, StoredRecord] = {}
    for key, ids in (await catalogue.wider_imports(importer.caller.name, scopes)).items():
        records = await _read(catalogue, ids)
        held = [one for one in records if one.origin and not (one.origin.is_gone or one.erased_at)]
        digests = await asyncio.to_thread(set, _digests(sources[key], importer.options))
        unchanged = sum(one.origin.text_digest in digests for one in held if one.origin)
        if unchanged and unchanged * 2 >= len(held) + (key in only_names):
            for record in await _with_predecessors(catalogue, records):
                if importer.caller.holds(record.scopes):
                    restricted[record.id] = _restricted(
                        record, scopes[key], is_own=record.id in ids
                    )
        elif still_open := [one for one in held if importer.caller.holds(one.scopes)]:
            note = (
                f"It was imported before with fewer scopes, and held other text. Those "
                f"{len(still_open):,} memories, such as {still_open[0].id!r}, stay as they are. "
                "If they are earlier editions, withdraw them."
            )
            result.notes.append(ImportNote("The source", note))
    for record in restricted.values():
        if not record.erased_at:
            result.list_memory(result.restricted, record.id, record.title)
    return list(restricted.values())


async def restrict(journal: Journal, importer: Importer, records: list[StoredRecord]) -> None:
    """Give memories the scopes that `find_restrictions` found for them."""
    for start in range(0, len(records), _AT_ONCE):
        some = records[start : start + _AT_ONCE]
        async with journal.change(importer.caller.namespace, importer.caller.name) as change:
            await restrict_memories(change, {one.id: one.scopes for one in some})
            current = await current_versions(change, [one.id for one in some])
            origins = [
                replace(one.origin, withdrawn_version=current[one.id]["version"])
                if one.origin.withdrawn_version == one.version
                else one.origin
                for one in some
                if one.origin
            ]
            await save_origins(change, origins)


def _restricted(record: StoredRecord, scopes: list[str], *, is_own: bool) -> StoredRecord:
    record = replace(record, scopes=sorted({*record.scopes, *scopes}))
    if record.origin and is_own:
        imported = sorted({*record.origin.scopes, *scopes})
        record.origin = replace(record.origin, scopes=imported, source_scopes=scopes)
        record.imported_scopes = [imported]
    return record


async def _read(catalogue: Catalogue, ids: set[str]) -> list[StoredRecord]:
    ordered = sorted(ids)
    return [
        record
        for start in range(0, len(ordered), _AT_ONCE)
        for record in await catalogue.rows(ordered[start : start + _AT_ONCE], with_text=False)
    ]


async def _with_predecessors(
    catalogue: Catalogue, records: list[StoredRecord]
) -> list[StoredRecord]:
    """Add what the records supersede: nobody may read a memory but not its successor."""
    found = {one.id: one for one in records}
    while wanted := {one.supersedes for one in records if one.supersedes} - found.keys():
        records = [one for one in await _read(catalogue, wanted) if one.superseded_by in found]
        found |= {one.id: one for one in records}
    return sorted(found.values(), key=lambda one: (one.superseded_by is None, one.id))


def _digests(files: list[InputFile], options: ImportOptions) -> Iterator[str]:
    """Yield the digest of each record's text. The import itself reports what can't be read."""
    for file in files:
        with suppress(InvalidInputError):
            if is_document(file, options):
                records = iter([document_record(file.name, read_document(file, options), options)])
            else:
                records = (one for source in read_tables(file, options) for one in source.records)
            yield from (text_digest(one.memory) for one in records if isinstance(one, Record))
