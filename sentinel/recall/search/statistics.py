"""What the passages of an index add up to, for one reader.

A passage that the reader may not read counts in nothing. Otherwise a similarity would give a sign
of its words.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sentinel.recall.search.columns import Column, Rows
from sentinel.recall.search.vectors import Floats, Vectors

# In place of a scope set's number, for a private passage or an erased one.
UNCOUNTED = -1
USUAL_LENGTH = 80
# Counted as if present, so that a namespace of three memories has sane statistics.
_UNSEEN_PASSAGES = 20
_UNSEEN_VECTORS = 200
_PASSAGES, _LENGTH, _VECTOR = 0, 1, slice(2, None)


class Statistics(NamedTuple):
    passages: int
    mean_length: float
    # What the passages have in common, which tells none of them apart.
    centre: Floats
    # Which scope sets count. None where no other set has a passage.
    scope_sets: NDArray[np.bool_] | None

    def rarities(self, frequencies: Rows) -> Floats:
        """The inverse document frequency of terms that this many passages hold."""
        return np.log((self.passages + _UNSEEN_PASSAGES) / (frequencies + 0.5), dtype=np.float32)


class Totals:
    """For each scope set: how many passages it has, and the sums of their lengths and vectors."""

    def __init__(self, lengths: Column, vectors: Vectors) -> None:
        self._lengths, self._vectors = lengths, vectors
        self._sums = Column(np.float32)

    def count(self, rows: Rows, scope_sets: Rows, sign: int) -> None:
        """Add these passages to their scope sets, or with a `sign` of -1 take them out."""
        order = np.argsort(scope_sets, kind="stable")
        numbers, starts = np.unique(scope_sets[order], return_index=True)
        for number, own in zip(numbers.tolist(), np.split(rows[order], starts)[1:], strict=True):
            if number == UNCOUNTED:
                continue
            sums = np.r_[len(own), self._lengths.values[own].sum(), self._vectors.sum(own)]
            self._sums.extend(np.zeros((max(number + 1 - len(self._sums.values), 0), len(sums))))
            self._sums.values[number] += sign * sums

    def of(self, scope_sets: NDArray[np.bool_]) -> Statistics:
        """Add up the scope sets that are marked."""
        sums = self._sums.values if len(self._sums.values) else np.zeros((0, 3), np.float32)
        is_marked = scope_sets[: len(sums)]
        total = sums[is_marked].sum(axis=0)
        passages = int(total[_PASSAGES])
        return Statistics(
            passages=passages,
            mean_length=(float(total[_LENGTH]) + USUAL_LENGTH / 4) / (passages + 1),
            centre=total[_VECTOR] / np.float32(passages + _UNSEEN_VECTORS),
            scope_sets=scope_sets if sums[~is_marked, _PASSAGES].any() else None,
        )

    @property
    def nbytes(self) -> int:
        return self._sums.nbytes
