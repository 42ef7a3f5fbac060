"""Files as bytes and as text, within the stated limits."""

import gzip
import io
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


class InputFile:
    """A file that can be read more than once; gzip is opened on the way."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path = path
        self.name = name or path.name
        plain_name = Path(self.name.lower().removesuffix(".gz"))
        self.suffix = plain_name.suffix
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

    def read_whole(self, limit_bytes: int) -> bytes:
        if self.size > limit_bytes:
            raise TooLargeError(
                f"{self.name}: Larger than {limit_bytes // MIB} MiB, the limit for a "
                f"{self.suffix} file. Split it."
            )
        with self.open() as stream:
            return stream.read()

    def read_archive(self, limit_bytes: int) -> bytes:
        """A workbook or Word file, once it is certain that its parts stay within the limit."""
        content = self.read_whole(limit_bytes)
        if zipfile.is_zipfile(io.BytesIO(content)):
            with self._os_errors(), zipfile.ZipFile(io.BytesIO(content)) as archive:
                parts = archive.infolist()
                self.refuse_expansion(sum(part.file_size for part in parts), limit_bytes)
                # A part that is longer than it claims fails its checksum here.
                if damaged := archive.testzip():
                    raise zipfile.BadZipFile(f"its part {damaged} is damaged")
        return content

    def refuse_expansion(self, expanded_bytes: int, limit_bytes: int) -> None:
        in_proportion = max(self.stored_bytes * MAX_EXPANSION_RATIO, _ALWAYS_ALLOWED_BYTES)
        if expanded_bytes > (limit := min(limit_bytes, in_proportion)):
            raise TooLargeError(
                f"{self.name}: Expands to more than {limit // MIB} MiB, the limit for a compressed "
                "file of its size and kind. Split it, or import it uncompressed."
            )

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
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InvalidInputError(f"{self.name}: Can't be read: {cause}") from error
