"""Chooses the reader for a file. Nothing here touches the database."""

from collections.abc import Iterable

from sentinel.imports.delimited import delimited_table, is_saved_sheet
from sentinel.imports.files import InputFile
from sentinel.imports.json_files import json_parts
from sentinel.imports.options import ImportOptions
from sentinel.imports.rows import table_source
from sentinel.imports.source import (
    DOCUMENT_FORMATS,
    NothingToImportError,
    Skipped,
    Source,
    skipped_source,
)
from sentinel.imports.tables import Table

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
    elif file.suffix == ".sarif":
        raise NothingToImportError(
            f"{file.name}: A scanner's results. Record them with `sentinel audit --post`."
        )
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
