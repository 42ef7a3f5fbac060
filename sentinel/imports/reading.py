"""Files and folders in, memories out. Nothing here touches the database."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from sentinel.errors import InvalidInputError
from sentinel.imports.files import InputFile, printable, split_name
from sentinel.imports.ids import family_of
from sentinel.imports.options import ImportOptions
from sentinel.imports.source import (
    Mapping,
    NothingToImportError,
    Record,
    Skipped,
    Source,
    skipped_source,
)

__all__ = ["SUFFIXES", "Mapping", "Record", "Skipped", "Source", "read_path", "read_paths"]

_DELIMITED = (".csv", ".tsv", ".tab")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls")
_JSON = (".json", ".jsonl", ".ndjson")
_DOCUMENTS = (".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".adoc", ".pdf", ".docx")
SUFFIXES = (*_DELIMITED, *_WORKBOOKS, *_JSON, *_DOCUMENTS)
_TEMPLATE = re.compile(
    r"(?:(?:0+|n+|x+|m?adr|rfc|decision|record|post|mortem|postmortem|incident|policy)?[-_ ]){0,4}"
    r"template",
    re.IGNORECASE,
)


def read_path(path: Path, options: ImportOptions) -> Iterator[Source]:
    """A source for each file or sheet. A fault in a file is raised before any of its records."""
    return read_paths([path], options)


def read_paths(paths: Iterable[Path], options: ImportOptions) -> Iterator[Source]:
    """Several paths as one import, so that a record in one can supersede a record in another."""
    names: dict[Path, str] = {}
    left_out: list[Skipped] = []
    named_files = set()
    for path in paths:
        if path.is_dir():
            _walk(path, "", names, left_out)
        elif not path.is_file():
            raise InvalidInputError(f"{printable(str(path))}: No such file or folder.")
        else:
            names[path] = printable(path.name)
            named_files.add(path)

    for path, read in _readers(names, options):
        try:
            yield from read()
        except NothingToImportError as error:
            if path in named_files:
                raise
            left_out.append(Skipped(names[path], error.detail.removeprefix(f"{names[path]}: ")))
    for skipped in left_out:
        yield skipped_source(skipped.where, skipped.reason)


def _walk(folder: Path, prefix: str, names: dict[Path, str], left_out: list[Skipped]) -> None:
    try:
        entries = _latest_editions_first(folder.iterdir())
    except OSError as error:
        raise InvalidInputError(
            f"{printable(str(folder))}: Can't be read: {error.strerror}"
        ) from error
    for entry in entries:
        name = prefix + printable(entry.name)
        if entry.name.startswith((".", "~$")) or entry.name == "__MACOSX":
            left_out.append(Skipped(name, "Hidden or temporary. Name it to import it."))
        elif entry.is_symlink():
            left_out.append(
                Skipped(name, "A link, which may lead out of the folder. Name it to import it.")
            )
        elif entry.is_dir():
            _walk(entry, f"{name}/", names, left_out)
        elif entry.is_file() and _TEMPLATE.fullmatch(split_name(entry)[0]):
            left_out.append(Skipped(name, "A template. Name it to import it."))
        elif entry.is_file():
            names[entry] = name
        else:
            left_out.append(Skipped(name, "Not an ordinary file."))


def _latest_editions_first(entries: Iterable[Path]) -> list[Path]:
    """In one import the first record with an id counts, so `export (1)` precedes `export`."""

    def edition(entry: Path) -> tuple[str, str]:
        return re.sub(r"\d+", lambda number: number[0].zfill(20), split_name(entry)[0]), entry.name

    latest_first = sorted(entries, key=edition, reverse=True)
    return sorted(latest_first, key=lambda entry: family_of(split_name(entry)[0]))


def _readers(
    names: dict[Path, str], options: ImportOptions
) -> Iterator[tuple[Path, Callable[[], list[Source]]]]:
    documents = {path: name for path, name in names.items() if _is_document(path, name, options)}
    if documents:
        from sentinel.imports.document_set import Shelf

        shelf = Shelf(documents, options)
        for path in shelf.in_order():
            yield path, partial(shelf.sources, path)
    for path, name in names.items():
        if path not in documents:
            yield path, partial(_table_sources, path, name, options)


def _is_document(path: Path, name: str, options: ImportOptions) -> bool:
    from sentinel.imports.delimited import is_saved_sheet

    suffix = split_name(path)[1]
    return suffix in _DOCUMENTS and not (
        suffix == ".txt" and is_saved_sheet(InputFile(path, name), options)
    )


def _table_sources(path: Path, name: str, options: ImportOptions) -> list[Source]:
    from sentinel.imports.delimited import delimited_table
    from sentinel.imports.json_files import json_parts
    from sentinel.imports.rows import table_source
    from sentinel.imports.tables import Table
    from sentinel.imports.workbooks import workbook_tables

    suffix = split_name(path)[1]
    if suffix not in SUFFIXES:
        raise NothingToImportError(
            f"{name}: Not a kind of file that can be imported. "
            f"Save it as one of {', '.join(SUFFIXES)}."
        )
    file = InputFile(path, name)
    if suffix not in (*_JSON, *_WORKBOOKS):
        return [table_source(delimited_table(file, options), options)]
    sources = []
    for part in (json_parts if suffix in _JSON else workbook_tables)(file, options):
        if isinstance(part, Skipped):
            sources.append(skipped_source(part.where, part.reason))
        else:
            sources.append(table_source(part, options) if isinstance(part, Table) else part)
    if not sources:
        raise NothingToImportError(f"{name}: The file is empty.")
    return sources
