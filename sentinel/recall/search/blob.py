"""The stored form of an encoded memory: its clauses, their terms and their vectors.

Raise FORMAT_VERSION with any change to what goes into it: clauses, terms, vectors or layout.
"""

import zlib
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import DTypeLike, NDArray

from sentinel.text.clauses import Clause

FORMAT_VERSION = 2
# The top byte of a passage's term count is the term's share of the title, in 255ths.
COUNT_STEPS, COUNT_MASK, TITLE_SHIFT = 4, 255, 8

_WindowText = tuple[list[Clause], list[list[int]]]
_window_decoder = msgspec.msgpack.Decoder(_WindowText)


class Window(Struct, array_like=True, gc=False, kw_only=True):
    """A run of clauses. The bytes are arrays with an item for each clause, or for each term."""

    # A hash of what the model read: an equal one has equal vectors.
    key: bytes
    size: int
    text: bytes
    vectors: bytes
    is_heading: bytes
    term_counts: bytes
    terms: bytes


class Passage(Struct, array_like=True, gc=False, kw_only=True):
    """What the first pass of a search ranks: a whole short record, or one window of a long one."""

    size: int
    vector: bytes
    terms: bytes
    counts: bytes


class Blob(Struct, array_like=True, gc=False):
    characters: int
    windows: list[Window]
    passages: list[Passage]


_blob_decoder = msgspec.msgpack.Decoder(Blob)


def pack(blob: Blob) -> bytes:
    return msgspec.msgpack.encode(blob)


def unpack(encoded: bytes) -> Blob:
    return _blob_decoder.decode(encoded)


def pack_clauses(clauses: Sequence[Clause], qualifiers: list[list[int]]) -> bytes:
    # Compressed, since every clause repeats its title and headings.
    return zlib.compress(msgspec.msgpack.encode((clauses, qualifiers)), 1)


def joined(arrays: Sequence[bytes], dtype: DTypeLike) -> NDArray[Any]:
    return np.frombuffer(b"".join(arrays), dtype)


class StoredClauses:
    """One memory's clauses as the index keeps them. Only the windows that are read are unpacked."""

    __slots__ = ("_starts", "_texts", "characters", "entities")

    def __init__(self, blob: Blob) -> None:
        self.characters = blob.characters
        # What a short memory names, once a recall has worked it out. It goes with the text.
        self.entities: list[str] | None = None
        self._texts = tuple(window.text for window in blob.windows)
        self._starts = tuple(accumulate((window.size for window in blob.windows), initial=0))

    @property
    def nbytes(self) -> int:
        return 200 + sum(80 + len(text) for text in self._texts)

    def open(self) -> "ClauseReader":
        return ClauseReader(self._starts, self._texts)


class ClauseReader:
    """Reads a memory's clauses by position, and unpacks each window once."""

    def __init__(self, starts: Sequence[int], texts: Sequence[bytes]) -> None:
        self._starts, self._texts = starts, texts
        self._unpacked: dict[int, _WindowText] = {}

    def __len__(self) -> int:
        return self._starts[-1]

    def clause(self, position: int) -> Clause:
        clauses = self.window(position)
        return clauses[position - clauses[0].position]

    def qualifiers(self, position: int) -> list[Clause]:
        clauses, qualifiers = self._window_at(position)
        return [self.clause(each) for each in qualifiers[position - clauses[0].position]]

    def window(self, position: int) -> list[Clause]:
        """The run of clauses that holds this one."""
        return self._window_at(position)[0]

    def _window_at(self, position: int) -> _WindowText:
        at = bisect_right(self._starts, position) - 1
        if at not in self._unpacked:
            self._unpacked[at] = _window_decoder.decode(zlib.decompress(self._texts[at]))
        return self._unpacked[at]
