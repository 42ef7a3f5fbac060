"""Files as bytes, within the stated limits."""

import gzip
import hashlib
import io
import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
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
    """A file on disk, in memory or in a zip. It can be read again, and gzip is opened on the way.

    `path` says where it sits among other files, and need not exist. A file `is_named` if the user
    gave it directly, and not by its folder. With `ids_are_names`, the ids of its memories were
    made from the names of documents.
    """

    def __init__(
        self,
        path: Path,
        name: str | None = None,
        opener: Callable[[], IO[bytes]] | None = None,
        *,
        is_named: bool = False,
        ids_are_names: bool = False,
    ) -> None:
        self.path = path
        self.name = printable(name or path.name)
        self.stem, self.suffix = split_name(path)
        self.is_named = is_named
        self.ids_are_names = ids_are_names
        self.is_on_disk = opener is None
        # The people of the export that it belongs to, by the ids that its records use.
        self.people: dict[str, str] = {}
        # Whether half or more of its folder's documents are named as policies.
        self.is_among_policies = False
        self._open_stored = opener or (lambda: path.open("rb"))
        self._reading: IO[bytes] | None = None
        self._outermost = self
        self._expanded_bytes = self._expanded_within = 0

    @property
    def folder_name(self) -> str:
        return self.folder_names[0]

    @property
    def folder_names(self) -> list[str]:
        """Its folders, from its own up to the one that was imported."""
        path = self.path.absolute() if self.is_on_disk else self.path
        return [printable(folder.name) for folder in path.parents[: self.name.count("/") + 1]]

    @cached_property
    def stored_bytes(self) -> int:
        with self._os_errors(), self._open_stored() as stored:
            return stored.seek(0, os.SEEK_END)

    @cached_property
    def size(self) -> int:
        """The number of bytes that `open` gives."""
        if not self._is_gzip:
            return self.stored_bytes
        size = 0
        with self._open() as stream:
            while block := stream.read(MIB):
                size += len(block)
                self.refuse_expansion(size, MAX_EXPANDED_BYTES)
        return size

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self._is_gzip:
            self.refuse_over(MAX_EXPANDED_BYTES)
        with self._open() as stream:
            yield stream

    def digest(self) -> str:
        """The SHA-256 of the stored bytes, which shows an unchanged file without parsing it."""
        digest = hashlib.sha256()
        with self._os_errors(), self._open_stored() as stored:
            while block := stored.read(MIB):
                digest.update(block)
        return digest.hexdigest()

    def fraction_read(self) -> float:
        """How far the latest pass over the file has come."""
        try:
            return self._reading.tell() / max(self.stored_bytes, 1) if self._reading else 0.0
        except ValueError:
            return 1.0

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

    def member(self, place: str, size: int, opener: Callable[[], IO[bytes]]) -> "InputFile":
        """A file in this zip. What it expands to counts against the zip's own limit."""
        member = InputFile(self.path / place, f"{self.name}/{place}", opener)
        member.stored_bytes, member._outermost = size, self._outermost
        return member

    def refuse_over(self, limit_bytes: int) -> None:
        if self.size > limit_bytes:
            raise TooLargeError(
                f"{self.name}: Larger than {limit_bytes // MIB} MiB, the limit for a "
                f"{self.suffix} file. Split it."
            )

    def refuse_expansion(self, expanded_bytes: int, limit_bytes: int) -> None:
        outermost = self._outermost
        if expanded_bytes > self._expanded_bytes:
            outermost._expanded_within += expanded_bytes - self._expanded_bytes
            self._expanded_bytes = expanded_bytes
        in_proportion = max(outermost.stored_bytes * MAX_EXPANSION_RATIO, _ALWAYS_ALLOWED_BYTES)
        if expanded_bytes > limit_bytes or outermost._expanded_within > in_proportion:
            raise TooLargeError(
                f"{self.name}: Expands to more than {min(limit_bytes, in_proportion) // MIB} MiB, "
                "the limit for a compressed file of its size and kind. Split it into smaller files."
            )

    @contextmanager
    def parsing(self, kind: str) -> Iterator[None]:
        """Name the file in whatever a parser raises, which on a damaged file is nearly anything."""
        try:
            yield
        except InvalidInputError:
            raise
        except Exception as error:
            raise InvalidInputError(
                f"{self.name}: Not a readable {kind} ({str(error)[:200]}). "
                "Save it again, without a password."
            ) from error

    @cached_property
    def _is_gzip(self) -> bool:
        with self._os_errors(), self._open_stored() as stored:
            return stored.read(2) == _GZIP_MAGIC

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        with self._os_errors(), self._open_stored() as stored:
            self._reading = stored
            yield io.BufferedReader(gzip.GzipFile(fileobj=stored)) if self._is_gzip else stored

    @contextmanager
    def _os_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
            cause = getattr(error, "strerror", None) or error
            raise InvalidInputError(f"{self.name}: Can't be read: {cause}") from error
