"""The stored form of an encoded memory.

Raise FORMAT_VERSION with any change to what goes into it: passages, terms, vectors or layout.
"""

import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FORMAT_VERSION = 1
# Counts are stored in quarters, since a word of the title counts for a fraction more.
COUNT_STEPS = 4
_HEADER = struct.Struct("<III")


class Passages(NamedTuple):
    """A row for each passage; `terms` and `counts` run on from one passage to the next."""

    spans: NDArray[np.uint32]
    distinct_terms: NDArray[np.uint32]
    terms: NDArray[np.uint32]
    counts: NDArray[np.uint8]
    vectors: NDArray[np.int8]


def pack(
    spans: Sequence[tuple[int, int]],
    vectors: Sequence[NDArray[np.int8]],
    term_counts: Sequence[Mapping[int, float]],
) -> bytes:
    # Sorted, so that the blob doesn't keep the order of the words.
    pairs = [pair for passage in term_counts for pair in sorted(passage.items())]
    return b"".join(
        [
            _HEADER.pack(len(spans), len(pairs), len(vectors[0])),
            np.array(spans, "<u4").tobytes(),
            np.array([len(passage) for passage in term_counts], "<u4").tobytes(),
            np.array([term for term, _ in pairs], "<u4").tobytes(),
            bytes(min(round(count * COUNT_STEPS), 255) for _, count in pairs),
            *(vector.tobytes() for vector in vectors),
        ]
    )


def unpack(blobs: Sequence[bytes]) -> tuple[list[int], Passages]:
    """How many passages each blob holds, and all of them in order."""
    sizes = []
    columns: list[list[bytes]] = [[] for _ in Passages._fields]
    for blob in blobs:
        passages, terms, dimension = _HEADER.unpack_from(blob)
        sizes.append(passages)
        start = _HEADER.size
        widths = (8 * passages, 4 * passages, 4 * terms, terms, dimension * passages)
        for column, width in zip(columns, widths, strict=True):
            column.append(blob[start : start + width])
            start += width
    spans, distinct_terms, hashes, counts, vectors = map(b"".join, columns)
    return sizes, Passages(
        np.frombuffer(spans, "<u4").reshape(-1, 2),
        np.frombuffer(distinct_terms, "<u4"),
        np.frombuffer(hashes, "<u4"),
        np.frombuffer(counts, np.uint8),
        np.frombuffer(vectors, np.int8).reshape(sum(sizes), -1),
    )
