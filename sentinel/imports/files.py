"""Files as bytes and as text, within the stated limits."""

import gzip
import io
import os
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from sentinel.errors import InvalidInputError, TooLargeError

MIB = 1024 * 1024
MAX_EXPANDED_BYTES = 1024 * MIB
MAX_EXPANSION_RATIO = 200
MAX_LINE_BYTES = 16 * MIB
_ALWAYS_ALLOWED_BYTES = 32 * MIB
_GZIP_MAGIC = b"\x1f\x8b"


def split_name(path: Path) -> tuple[str, str]:
    """A file's stem and its lower-case extension, leaving out `.gz`."""
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    return printable(plain.stem), printable(plain.suffix.lower())


def printable(name: str) -> str:
    """A name from the file system, which may hold bytes that aren't text."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))


class InputFile:
    """A file that can be read more than once; gzip is opened on the way."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path = path
        self.name = printable(name or path.name)
        self.stem, self.suffix = split_name(path)
        self._reading: IO[bytes] | None = None
        with self._os_errors(), path.open("rb") as stored:
            self.stored_bytes = path.stat().st_size
            self.is_gzip = stored.read(2) == _GZIP_MAGIC
        self.size = self._expanded_size() if self.is_gzip else self.stored_bytes

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._os_errors(), self.path.open("rb") as stored:
            self._reading = stored
            yield io.BufferedReader(gzip.GzipFile(fileobj=stored)) if self.is_gzip else stored

    def fraction_read(self) -> float:
        """How far the latest pass over the file has come."""
        try:
            return self._reading.tell() / max(self.stored_bytes, 1) if self._reading else 0.0
        except ValueError:
            return 1.0

    def refuse_over(self, limit_bytes: int) -> None:
        if self.size > limit_bytes:
            raise TooLargeError(
                f"{self.name}: Larger than {limit_bytes // MIB} MiB, the limit for a "
                f"{self.suffix} file. Split it."
            )

    def read_whole(self, limit_bytes: int) -> bytes:
        self.refuse_over(limit_bytes)
        with self.open() as stream:
            return stream.read()

    def read_archive(self, limit_bytes: int, markup_limit_bytes: int | None = None) -> bytes:
        """A workbook or Word file, once it is certain that its parts stay within the limit."""
        content = self.read_whole(limit_bytes)
        if zipfile.is_zipfile(io.BytesIO(content)):
            with self.parsing("archive"), zipfile.ZipFile(io.BytesIO(content)) as archive:
                parts = archive.infolist()
                self.refuse_expansion(sum(part.file_size for part in parts), limit_bytes)
                markup = sum(part.file_size for part in parts if part.filename.endswith(".xml"))
                self.refuse_expansion(markup, markup_limit_bytes or limit_bytes)
                # A part that is longer than it claims fails its checksum here.
                if damaged := archive.testzip():
                    raise zipfile.BadZipFile(f"its part {damaged} is damaged")
        return content

    def refuse_expansion(self, expanded_bytes: int, limit_bytes: int) -> None:
        in_proportion = max(self.stored_bytes * MAX_EXPANSION_RATIO, _ALWAYS_ALLOWED_BYTES)
        if expanded_bytes > (limit := min(limit_bytes, in_proportion)):
            raise TooLargeError(
                f"{self.name}: Expands to more than {limit // MIB} MiB, the limit for a compressed "
                "file of its size and kind. Split it into smaller files."
            )

    @contextmanager
    def parsing(self, kind: str) -> Iterator[None]:
        """On a damaged file, the libraries that parse binary formats raise nearly anything."""
        try:
            yield
        except InvalidInputError:
            raise
        except Exception as error:
            raise InvalidInputError(
                f"{self.name}: Not a readable {kind} ({str(error)[:200]}). "
                "Save it again, without a password."
            ) from error

    def _expanded_size(self) -> int:
        size = 0
        with self.open() as stream:
            while block := stream.read(MIB):
                size += len(block)
                self.refuse_expansion(size, MAX_EXPANDED_BYTES)
        return size

    @contextmanager
    def _os_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
            cause = getattr(error, "strerror", None) or error
            raise InvalidInputError(f"{self.name}: Can't be read: {cause}") from error
