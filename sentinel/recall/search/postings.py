"""An inverted index from hashed terms to the passages that hold them."""

from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# A segment is merged into the one before it unless that one is this many times its size.
_MERGE_RATIO = 4


class _Segment(NamedTuple):
    """`rows[bounds[i]:bounds[i + 1]]` hold `terms[i]`; terms are sorted and distinct."""

    terms: NDArray[np.uint32]
    bounds: NDArray[np.intp]
    rows: NDArray[np.int32]
    gains: NDArray[np.uint8]

    def locate(self, terms: NDArray[np.uint32]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        first, after = self.terms.searchsorted(terms), self.terms.searchsorted(terms, "right")
        return self.bounds[first], self.bounds[after]

    def flat(self) -> tuple[NDArray[Any], ...]:
        return np.repeat(self.terms, np.diff(self.bounds)), self.rows, self.gains


def _segment(terms: NDArray[Any], rows: NDArray[Any], gains: NDArray[Any]) -> _Segment:
    order = np.argsort(terms, kind="stable")
    terms = terms[order]
    starts = np.flatnonzero(np.concatenate([[True], terms[1:] != terms[:-1]]))
    return _Segment(terms[starts], np.append(starts, len(terms)), rows[order], gains[order])


class Postings:
    """Segments of falling size, so that adding one memory never re-sorts the rest."""

    def __init__(self) -> None:
        self._segments: list[_Segment] = []

    def add(self, terms: NDArray[Any], rows: NDArray[Any], gains: NDArray[Any]) -> None:
        if not len(terms):
            return
        parts: list[tuple[NDArray[Any], ...]] = [(terms, rows.astype(np.int32), gains)]
        size = len(terms)
        while self._segments and len(self._segments[-1].rows) < _MERGE_RATIO * size:
            parts.insert(0, self._segments.pop().flat())
            size += len(parts[0][0])
        self._segments.append(_segment(*map(np.concatenate, zip(*parts, strict=True))))

    def drop(self, is_dropped: NDArray[np.bool_]) -> None:
        segments = []
        for segment in self._segments:
            keep = ~is_dropped[segment.rows]
            if keep.all():
                segments.append(segment)
            elif keep.any():
                segments.append(_segment(*(column[keep] for column in segment.flat())))
        self._segments = segments

    def frequencies(
        self, terms: NDArray[np.uint32], among: NDArray[np.bool_] | None = None
    ) -> NDArray[np.intp]:
        """How many rows hold each term, of all or `among` those that are marked."""
        frequencies = np.zeros(len(terms), np.intp)
        for segment in self._segments:
            starts, ends = segment.locate(terms)
            if among is None:
                frequencies += ends - starts
                continue
            for at in (ends - starts).nonzero()[0].tolist():
                frequencies[at] += np.count_nonzero(among.take(segment.rows[starts[at] : ends[at]]))
        return frequencies

    def find(self, terms: NDArray[np.uint32]) -> tuple[NDArray[np.intp], NDArray[np.uint8]]:
        """The rows that hold each term in turn, and what it gains there."""
        located = [
            (place, start, end, segment)
            for segment in self._segments
            for place, (start, end) in enumerate(np.transpose(segment.locate(terms)).tolist())
            if start < end
        ]
        if not located:
            return np.empty(0, np.intp), np.empty(0, np.uint8)
        located.sort(key=itemgetter(0))
        rows = [segment.rows[start:end] for _, start, end, segment in located]
        gains = [segment.gains[start:end] for _, start, end, segment in located]
        return np.concatenate(rows, dtype=np.intp), np.concatenate(gains)

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for segment in self._segments for column in segment)
