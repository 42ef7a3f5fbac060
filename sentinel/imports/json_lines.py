"""JSON Lines of structs, plain or gzipped."""

import codecs
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from sentinel.errors import InvalidInputError, TooLargeError
from sentinel.imports.files import MAX_LINE_BYTES, MIB, InputFile
from sentinel.schemas import codec

T = TypeVar("T")


def read_json_lines(path: Path, kind: type[T]) -> Iterator[T]:
    """Every line as a `kind`. The first bad one raises, naming its line and field."""
    file = InputFile(path)
    for number, item in decode_lines(file, lambda line: codec.decode(line, kind)):
        if isinstance(item, InvalidInputError):
            raise InvalidInputError(f"{file.name}, line {number}: {item.detail}") from item
        yield item


def decode_lines(
    file: InputFile, decode: Callable[[bytes], T]
) -> Iterator[tuple[int, T | InvalidInputError]]:
    """Each line's number with its value, or with what is wrong with it."""
    with file.open() as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                while line and not line.endswith(b"\n"):
                    line = stream.readline(MIB)
                yield number, TooLargeError(f"Longer than {MAX_LINE_BYTES // MIB} MiB")
            elif line := line.removeprefix(codecs.BOM_UTF8).strip():
                try:
                    yield number, decode(line)
                except InvalidInputError as error:
                    yield number, error
