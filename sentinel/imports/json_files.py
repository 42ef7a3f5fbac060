"""JSON and JSON Lines: memories in Sentinel's own shape, or another system's export."""

import json
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from itertools import islice
from typing import Any

from msgspec.structs import asdict

from sentinel.errors import InvalidInputError
from sentinel.imports.cells import clean_text
from sentinel.imports.column_names import names_a_text_column
from sentinel.imports.files import MAX_LINE_BYTES, MIB, InputFile
from sentinel.imports.json_lines import decode_lines
from sentinel.imports.nested_fields import flatten
from sentinel.imports.options import ImportOptions
from sentinel.imports.slack import are_slack_messages, slack_table
from sentinel.imports.source import (
    Mapping,
    NothingToImportError,
    Record,
    Skipped,
    Source,
    checked_record,
)
from sentinel.imports.tables import MAX_COLUMNS, NumberedRow, Table
from sentinel.imports.text_files import read_text
from sentinel.schemas import codec
from sentinel.schemas.json_values import refuse_too_many_values
from sentinel.schemas.memory import MemoryInput

MAX_JSON_BYTES = 64 * MIB
_SAMPLE_ITEMS = 200
_DEEPEST_WRAPPER = 4
_MEMORY_FIELDS = MemoryInput.__struct_fields__
_ONLY_IN_MEMORIES = frozenset({"scopes", "supersedes", "expires_at"})
_WRAPPERS = frozenset(
    "data entries incidents issues items memories records result results rows value values".split()  # noqa: SIM905
)

Items = Callable[[], Iterator[tuple[int, Any]]]


def json_parts(file: InputFile, options: ImportOptions) -> list[Source | Table | Skipped]:
    first_lines = [value for _, value in islice(decode_lines(file, _decode), _SAMPLE_ITEMS)]
    objects = sum(isinstance(value, dict) for value in first_lines)
    if file.suffix == ".json":
        is_lines = objects > 1 and isinstance(first_lines[0], dict)
    else:
        is_lines = objects > 0
    if is_lines:
        return [_part(file, "line", lambda: decode_lines(file, _decode), options)]

    text, _ = read_text(file, options, MAX_JSON_BYTES)
    if not text.strip():
        raise NothingToImportError(f"{file.name}: The file is empty.")
    try:
        document = _decode(text, MAX_JSON_BYTES)
    except InvalidInputError as error:
        fix = (
            "" if file.suffix == ".json" else " JSON Lines is UTF-8, with one object on each line."
        )
        raise InvalidInputError(f"{file.name}: {error.detail}.{fix}") from error
    items, others = _records_in(file, document)
    if are_slack_messages(items):
        return [slack_table(file, items), *others]
    return [_part(file, "item", lambda: enumerate(items, 1), options, len(items)), *others]


def _decode(raw: bytes | str, most_bytes: int = MAX_LINE_BYTES) -> object:
    """Decode leniently, since exports hold NaN and NULs. A memory is checked afterwards."""
    refuse_too_many_values(raw, most_bytes)
    try:
        # The decoder holds the interpreter until it calls into Python, which the hook makes it do.
        return json.loads(
            raw, object_hook=lambda one: one, parse_constant=lambda _: None, strict=False
        )
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if isinstance(raw, str) else ""
        raise InvalidInputError(
            f"Not valid JSON at {line}column {error.colno}: {error.msg}"
        ) from error
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"Not valid JSON in UTF-8: {str(error)[:200]}") from error


def _records_in(file: InputFile, document: object) -> tuple[list[Any], list[Skipped]]:
    if isinstance(document, list) and (
        not document or any(isinstance(each, dict) for each in document)
    ):
        return document, []
    if isinstance(document, dict):
        lists = dict(_lists_in(document, ""))
        wrapped = [path for path in lists if path.rpartition(".")[2] in _WRAPPERS]
        values = list(document.values())
        if not wrapped and len(values) > 1 and all(isinstance(each, dict) for each in values):
            if all(map(_has_text, values)):
                return [{"id": key} | value for key, value in document.items()], []
            if len(lists) > 1:
                lists = {}
        if (
            not wrapped
            and _has_text(document)
            and not (lists and document.keys().isdisjoint({"id", "key", "number"}))
        ):
            return [document], []
        if lists:
            best = max(wrapped or lists, key=lambda path: len(lists[path]))
            reason = f"Only the list {best!r} is imported. Save this one as a file of its own."
            return lists.pop(best), [
                Skipped(f"{file.name}, list {path!r}", reason) for path in lists if lists[path]
            ]
    raise NothingToImportError(f"{file.name}: Holds no list of records.")


def _lists_in(
    wrapper: dict[str, Any], path: str, depth: int = 1
) -> Iterator[tuple[str, list[Any]]]:
    for key, value in wrapper.items():
        if isinstance(value, list):
            if any(isinstance(each, dict) for each in value) or (not value and key in _WRAPPERS):
                yield path + key, value
        elif isinstance(value, dict) and depth < _DEEPEST_WRAPPER:
            yield from _lists_in(value, f"{path}{key}.", depth + 1)


def _has_text(item: dict[str, Any]) -> bool:
    return any(map(names_a_text_column, flatten(item)))


def _part(
    file: InputFile, unit: str, items: Items, options: ImportOptions, count: int | None = None
) -> Source | Table:
    sample = [item for _, item in islice(items(), _SAMPLE_ITEMS) if isinstance(item, dict)]
    if options.columns or not _are_memories(sample):
        return _table(file, unit, items)
    done = 0

    def memories() -> Iterator[Record | Skipped]:
        nonlocal done
        for done, item in items():
            yield _memory(f"{file.name}, {unit} {done}", item, options)

    def fraction_read() -> float:
        return done / count if count else file.fraction_read() if done else 0.0

    mapping = Mapping(format="memories", category=options.category)
    return Source(file.name, mapping, memories(), fraction_read)


def _are_memories(sample: list[dict[str, Any]]) -> bool:
    """Whether these are meant as memories. Read as a column, a misspelt `scopes` would leak."""
    with_text = [item for item in sample if "text" in item]
    keys = {key for item in with_text for key in item}
    unknown = keys.difference(_MEMORY_FIELDS)
    slips = [get_close_matches(key, _MEMORY_FIELDS, n=1, cutoff=0.8) for key in unknown]
    is_misspelt = slips and (all(slips) or ["scopes"] in slips)
    return bool(is_misspelt or keys & _ONLY_IN_MEMORIES) or any(
        isinstance(_memory("", item, ImportOptions()), Record) for item in with_text
    )


def _memory(where: str, item: object, options: ImportOptions) -> Record | Skipped:
    if isinstance(item, InvalidInputError):
        return Skipped(where, item.detail)
    try:
        memory = codec.convert(item, MemoryInput)
    except InvalidInputError as error:
        return Skipped(where, error.detail)
    return checked_record(where, asdict(memory), options)


def _table(file: InputFile, unit: str, items: Items) -> Table:
    headings: dict[str, object] = {}
    for number, item in items():
        if isinstance(item, dict):
            headings |= dict.fromkeys(flatten(item))
        if len(headings) > MAX_COLUMNS:
            raise InvalidInputError(
                f"{file.name}, {unit} {number}: More than {MAX_COLUMNS:,} different fields."
            )

    def rows() -> Iterator[NumberedRow]:
        for number, item in items():
            if isinstance(item, dict):
                fields = flatten(item)
                yield number, [fields.get(heading, "") for heading in headings]

    def left_out() -> Iterator[Skipped]:
        for number, item in items():
            if not isinstance(item, dict):
                reason = item.detail if isinstance(item, InvalidInputError) else "Not a JSON object"
                yield Skipped(f"{file.name}, {unit} {number}", reason)

    return Table(
        file, "json", unit, rows, headings=list(map(clean_text, headings)), left_out=left_out
    )
