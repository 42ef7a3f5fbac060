"""Arrays that are cheap to append to."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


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
