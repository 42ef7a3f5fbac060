"""Files and folders in, memories out. Nothing here touches the database."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import asdict

from sentinel.errors import InvalidInputError
from sentinel.imports.files import InputFile
from sentinel.imports.json_lines import decode_lines
from sentinel.imports.options import ImportOptions
from sentinel.imports.source import Mapping, Record, Skipped, Source, checked_record
from sentinel.models.memory import MemoryInput

__all__ = ["Mapping", "Record", "Skipped", "Source", "read_path"]


def read_path(path: Path, options: ImportOptions) -> Iterator[Source]:
    """A file, or each file under a folder. Finish a source's records before taking the next."""
    for each in sorted(path.rglob("*.jsonl*")) if path.is_dir() else [path]:
        file = InputFile(each)
        yield Source(
            file.name, Mapping(format="memories"), _memories(file, options), file.fraction_read
        )


def _memories(file: InputFile, options: ImportOptions) -> Iterator[Record | Skipped]:
    for number, memory in decode_lines(file, MemoryInput):
        where = f"{file.name}, line {number}"
        if isinstance(memory, InvalidInputError):
            yield Skipped(where, memory.detail)
        else:
            yield checked_record(where, asdict(memory), options)
