"""Arrays that are cheap to append to."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Rows = NDArray[np.intp]


class Column:
    """`values` is a view of the filled part of a buffer that grows by a quarter when full."""

    __slots__ = ("_buffer", "values")

    def __init__(self, dtype: DTypeLike) -> None:
        self._buffer: NDArray[Any] = np.empty(0, dtype)
        self.values = self._buffer

    def extend(self, added: ArrayLike) -> None:
        rows = np.asarray(added, self._buffer.dtype)
        used = len(self.values)
        needed = used + len(rows)
        if needed > len(self._buffer):
            self._buffer = np.zeros((needed + needed // 4, *rows.shape[1:]), rows.dtype)
            if used:
                self._buffer[:used] = self.values
        self._buffer[used:needed] = rows
        self.values = self._buffer[:needed]

    @property
    def nbytes(self) -> int:
        return self._buffer.nbytes


class Runs:
    """Consecutive runs of numbers: item 0 has the first few, item 1 the next few, and so on."""

    def __init__(self) -> None:
        self._bounds = Column(np.int64)
        self._bounds.extend([0])

    def extend(self, sizes: ArrayLike) -> None:
        self._bounds.extend(self._bounds.values[-1] + np.cumsum(sizes, dtype=np.int64))

    @property
    def bounds(self) -> NDArray[np.intp]:
        """Where each run starts, and where the last one ends."""
        return self._bounds.values

    def expand(self, items: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The numbers of these items, one run after another, and each run's size."""
        starts = self.bounds.take(items)
        sizes = self.bounds.take(items + 1) - starts
        numbers = np.repeat(starts - sizes.cumsum() + sizes, sizes)
        numbers += np.arange(len(numbers))
        return numbers, sizes

    @property
    def nbytes(self) -> int:
        return self._bounds.nbytes
