"""What reading a file gives: how it was understood, and its records."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from sentinel.errors import InvalidInputError
from sentinel.imports.options import DateOrder, ImportOptions, Role
from sentinel.schemas import codec
from sentinel.schemas.fields import Category
from sentinel.schemas.memory import MemoryInput

DOCUMENT_FORMATS = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".txt", ".text", ".rst", ".adoc"), "text"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".pdf": "pdf",
    ".docx": "word",
}


class NothingToImportError(InvalidInputError):
    """The file is of another kind, or holds no records. In a folder, it is skipped."""


class Record(Struct):
    """A memory and its place in its file, with what helps to find a row's stored memory.

    `short_id` outlives any edit but may be taken. `began` is the day that the row's subject arose,
    as its text gives it. `key` tells it from the other rows of its table.
    """

    where: str
    memory: MemoryInput
    short_id: str | None = None
    began: str = ""
    key: str = ""


class Skipped(Struct):
    where: str
    reason: str


class Mapping(Struct, kw_only=True):
    """How a file was understood, for a dry run or a preview."""

    format: str
    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    columns: dict[Role, str] = {}
    other_columns: list[str] = []
    date_order: DateOrder | None = None
    category: Category | None = None
    notes: list[str] = []


@dataclass(frozen=True)
class Source:
    """One file, or one sheet of a workbook. `records` can be read once."""

    name: str
    mapping: Mapping
    records: Iterator[Record | Skipped]
    fraction_read: Callable[[], float] = lambda: 1.0


def skipped_source(name: str, reason: str) -> Source:
    return Source(name, Mapping(format="skipped"), iter([Skipped(name, reason)]))


def checked_record(where: str, fields: dict[str, Any], options: ImportOptions) -> Record | Skipped:
    """Apply the options that hold for a whole import, then the limits that hold for any memory."""
    fields = {name: value for name, value in fields.items() if value is not None}
    if options.category:
        fields["category"] = options.category
    for name, labels in (("scopes", options.scopes), ("tags", options.tags)):
        if labels:
            fields[name] = list(dict.fromkeys([*fields.get(name, []), *labels]))
    try:
        return Record(where, codec.convert(fields, MemoryInput))
    except InvalidInputError as error:
        return Skipped(where, error.detail)
