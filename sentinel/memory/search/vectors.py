"""Vectors as 8-bit integers, with a 1-bit sketch of each for a quick first pass."""

from typing import Any

import numkong
import numpy as np
from numpy.typing import NDArray

from sentinel.memory.search.columns import Column


def quantize(vector: NDArray[np.float32]) -> NDArray[np.int8]:
    """Only the direction is kept, which is all that a cosine needs."""
    return np.rint(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8)


def cosines(vector: NDArray[np.int8], rows: NDArray[np.int8]) -> NDArray[np.float32]:
    return 1 - _distances(vector, rows, metric="angular")


def _distances(vector: NDArray[Any], rows: NDArray[Any], **how: Any) -> NDArray[np.float32]:
    distances = np.empty((1, len(rows)), np.float32)
    numkong.cdist(vector[None], rows, out=distances, **how)
    return distances.ravel()


class Vectors:
    def __init__(self) -> None:
        self._vectors = Column(np.int8)
        self._signs = Column(np.uint8)

    def extend(self, vectors: NDArray[np.int8]) -> None:
        self._vectors.extend(vectors)
        self._signs.extend(np.packbits(vectors > 0, axis=1))

    def erase(self, rows: NDArray[np.bool_]) -> None:
        self._vectors.values[rows] = 0
        self._signs.values[rows] = 0

    def cosines(self, vector: NDArray[np.int8], rows: NDArray[np.intp]) -> NDArray[np.float32]:
        held = self._vectors.values
        if 2 * len(rows) > len(held):
            return cosines(vector, held)[rows]
        return cosines(vector, held.take(rows, axis=0))

    def rough_cosines(self, vector: NDArray[np.int8]) -> NDArray[np.float32]:
        """For every row. The share of signs that differ estimates the angle."""
        signs = np.packbits(vector > 0)
        differing = _distances(signs, self._signs.values, metric="hamming", dtype="uint1")
        return np.cos(differing * (np.pi / len(vector)), dtype=np.float32)

    @property
    def nbytes(self) -> int:
        return self._vectors.nbytes + self._signs.nbytes
