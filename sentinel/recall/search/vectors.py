"""Vectors as 8-bit integers, with a 1-bit sketch of each for a quick first pass."""

from typing import Any

import numkong
import numpy as np
from numpy.typing import NDArray

from sentinel.recall.search.columns import Column


def quantize(vector: NDArray[np.float32]) -> NDArray[np.int8]:
    """Only the direction is kept, which is all that a cosine needs."""
    return np.asarray(np.rint(vector * (127 / (np.abs(vector).max() or 1))), np.int8)


class Vectors:
    def __init__(self) -> None:
        self._vectors = Column(np.int8)
        self._norms = Column(np.float32)
        # A column for each 64 signs: numpy counts bits fastest down one long array.
        self._signs: list[Column] = []

    def extend(self, vectors: NDArray[np.int8]) -> None:
        self._vectors.extend(vectors)
        self._norms.extend(_norms(vectors))
        words = _sign_words(vectors).T
        self._signs = self._signs or [Column(np.uint64) for _ in words]
        for column, added in zip(self._signs, words, strict=True):
            column.extend(added)

    def erase(self, rows: NDArray[np.bool_]) -> None:
        for column in (self._vectors, *self._signs):
            column.values[rows] = 0
        self._norms.values[rows] = 1

    def cosines(self, vector: NDArray[np.int8], rows: NDArray[np.intp]) -> NDArray[np.float32]:
        held = self._vectors.values
        if 2 * len(rows) > len(held):
            dots = _dots(vector, held)[rows]
        else:
            dots = _dots(vector, held.take(rows, axis=0))
        cosines: NDArray[np.float32] = dots / (self._norms.values[rows] * _norms(vector))
        return cosines

    def rough_cosines(self, vector: NDArray[np.int8]) -> NDArray[np.float32]:
        """For every row. The share of signs that differ estimates the angle."""
        differing = np.zeros(len(self._norms.values), np.uint16)
        for column, word in zip(self._signs, _sign_words(vector[None])[0], strict=True):
            differing += np.bitwise_count(column.values ^ word)
        cosines: NDArray[np.float32] = np.cos(differing * np.float32(np.pi / len(vector)))
        return cosines

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in (self._vectors, self._norms, *self._signs))


def _dots(vector: NDArray[np.int8], rows: NDArray[np.int8]) -> NDArray[np.float32]:
    return np.asarray(numkong.cdist(vector[None], rows, metric="dot"), np.float32).ravel()


def _norms(vectors: NDArray[np.int8]) -> Any:
    return np.maximum(np.linalg.norm(vectors.astype(np.float32), axis=-1), 1)


def _sign_words(vectors: NDArray[np.int8]) -> NDArray[np.uint64]:
    signs = np.zeros((len(vectors), -(-vectors.shape[1] // 64) * 64), np.bool_)
    signs[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(signs, axis=1).view(np.uint64)
