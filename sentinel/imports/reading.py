"""Files in, records out. Nothing here touches the database."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from sentinel.errors import InvalidInputError
from sentinel.imports.delimited import delimited_table, is_saved_sheet
from sentinel.imports.files import InputFile
from sentinel.imports.json_files import json_parts
from sentinel.imports.listing import list_paths
from sentinel.imports.options import ImportOptions
from sentinel.imports.rows import table_source
from sentinel.imports.source import (
    DOCUMENT_FORMATS,
    Mapping,
    NothingToImportError,
    Record,
    Skipped,
    Source,
    skipped_source,
)
from sentinel.imports.tables import Table

__all__ = ["SUFFIXES", "Mapping", "Record", "Skipped", "Source", "read_path", "read_paths"]

_DELIMITED = (".csv", ".tsv", ".tab")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls")
_JSON = (".json", ".jsonl", ".ndjson")
SUFFIXES = (*_DELIMITED, *_WORKBOOKS, *_JSON, *DOCUMENT_FORMATS, ".zip")


def is_document(file: InputFile, options: ImportOptions) -> bool:
    """Whether the file is one memory. Any other is read by `read_tables`."""
    return file.suffix in DOCUMENT_FORMATS and not (
        file.suffix == ".txt" and is_saved_sheet(file, options)
    )


def read_tables(file: InputFile, options: ImportOptions) -> list[Source]:
    """A source for each sheet or list. A fault in the file is raised before any of its records."""
    parts: Iterable[Source | Table | Skipped]
    if file.suffix in _WORKBOOKS:
        from sentinel.imports.workbooks import workbook_tables

        parts = workbook_tables(file, options)
    elif file.suffix in _JSON:
        parts = json_parts(file, options)
    elif file.suffix in (*_DELIMITED, ".txt"):
        parts = [delimited_table(file, options)]
    else:
        raise NothingToImportError(
            f"{file.name}: Not a kind of file that can be imported. "
            f"Save it as one of {', '.join(SUFFIXES)}."
        )
    sources = []
    for part in parts:
        if isinstance(part, Skipped):
            sources.append(skipped_source(part.where, part.reason))
        else:
            sources.append(table_source(part, options) if isinstance(part, Table) else part)
    if not sources:
        raise NothingToImportError(f"{file.name}: The file is empty.")
    return sources


def read_path(path: Path, options: ImportOptions) -> Iterator[Source]:
    return read_paths([path], options)


def read_paths(paths: Iterable[Path], options: ImportOptions) -> Iterator[Source]:
    """Read files as their own records, with no regard to what is stored."""
    from sentinel.imports.document_matching import document_record
    from sentinel.imports.documents import read_document

    listing = list_paths(paths)
    for file in listing.files:
        try:
            if is_document(file, options):
                document = read_document(file, options)
                record = document_record(file.name, document, options)
                yield Source(file.name, document.mapping, iter([record, *document.left_out]))
            else:
                yield from read_tables(file, options)
        except InvalidInputError as error:
            if file.is_named:
                raise
            listing.left_out.append(Skipped(file.name, error.detail.removeprefix(f"{file.name}: ")))
    for skipped in listing.left_out:
        yield skipped_source(skipped.where, skipped.reason)
