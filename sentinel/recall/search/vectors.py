"""Vectors as 8-bit integers, and 1-bit sketches of them for a quick first pass."""

from typing import Any

import numkong
import numpy as np
from numpy.typing import NDArray

from sentinel.recall.search.columns import Column

Floats = NDArray[np.float32]


def unit(vectors: NDArray[Any]) -> Floats:
    """Each vector at length 1, or as it was if it is all zeros."""
    vectors = np.asarray(vectors, np.float32)
    scaled: Floats = vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors)), 1e-9)[..., None]
    return scaled


def quantize(vectors: Floats) -> NDArray[np.int8]:
    """Only the direction is kept, which is all that a cosine needs."""
    largest = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-9)
    return np.asarray(np.rint(vectors * (127 / largest)), np.int8)


class Vectors:
    def __init__(self) -> None:
        self._vectors = Column(np.int8)
        self._inverse_norms = Column(np.float32)

    def extend(self, vectors: NDArray[np.int8]) -> None:
        self._vectors.extend(vectors)
        squares = np.einsum("ij,ij->i", vectors, vectors, dtype=np.int32)
        self._inverse_norms.extend(1 / np.sqrt(np.maximum(squares, 1)))

    def erase(self, rows: NDArray[np.intp]) -> None:
        self._vectors.values[rows] = 0

    def cosines(self, probes: Floats, rows: NDArray[np.intp] | None = None) -> Floats:
        """The dot product of each probe with these rows, or with all, taken at unit length."""
        held, inverse_norms = self._vectors.values, self._inverse_norms.values
        if rows is not None:
            held, inverse_norms = held.take(rows, axis=0), inverse_norms.take(rows)
        dots = np.asarray(numkong.cdist(quantize(probes), held, metric="dot"), np.float32)
        dots *= inverse_norms
        dots *= np.abs(probes).max(axis=1, keepdims=True) / 127
        return dots

    def sum(self, rows: NDArray[np.intp]) -> Floats:
        total: Floats = unit(self._vectors.values[rows]).sum(axis=0)
        return total

    @property
    def nbytes(self) -> int:
        return self._vectors.nbytes + self._inverse_norms.nbytes


class Sketches:
    """The signs of each vector. The share of them that differ estimates an angle."""

    def __init__(self) -> None:
        self._signs = Column(np.uint8)

    def extend(self, vectors: NDArray[np.int8]) -> None:
        self._signs.extend(np.packbits(vectors > 0, axis=1))

    def erase(self, rows: NDArray[np.intp]) -> None:
        self._signs.values[rows] = 0

    def rough_cosines(self, vector: Floats) -> Floats:
        """For every row. Where it matters, the cosine is nearly linear in the angle."""
        signs = np.packbits(vector > 0)[None]
        differing = numkong.cdist(
            signs, self._signs.values, metric="hamming", dtype="uint1", out_dtype="float32"
        )
        cosines: Floats = np.asarray(differing)[0]
        cosines *= np.float32(-np.pi / len(vector))
        cosines += np.float32(np.pi / 2)
        return cosines

    @property
    def nbytes(self) -> int:
        return self._signs.nbytes
