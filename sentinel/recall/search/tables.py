"""The arrays that an index searches: a row for each passage, and a row for each clause."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sentinel.recall.search.blob import COUNT_MASK, COUNT_STEPS, TITLE_SHIFT, Blob, joined
from sentinel.recall.search.columns import Column, Rows, Runs
from sentinel.recall.search.postings import Postings
from sentinel.recall.search.statistics import UNCOUNTED, USUAL_LENGTH, Statistics, Totals
from sentinel.recall.search.vectors import Sketches, Vectors

GAIN_STEPS = 150


class Found(NamedTuple):
    """An item for each time that one of some rows holds one of some terms."""

    # Places among the rows and terms that were given, and in the table's own list of terms.
    rows: Rows
    terms: Rows
    places: Rows
    # How many terms each of the rows holds in all.
    sizes: Rows


class TermSet:
    """A query's terms, for finding among many. A table of their low bits rules most others out."""

    def __init__(self, terms: NDArray[np.uint32]) -> None:
        """`terms` are sorted and distinct."""
        self.terms = terms
        self._may_hold = np.zeros(1 << 16, np.bool_)
        self._may_hold[terms.astype(np.uint16)] = True

    def find(self, terms: NDArray[np.uint32]) -> tuple[Rows, Rows]:
        """Which of these are in the set, and where."""
        maybe = self._may_hold.take(terms.astype(np.uint16)).nonzero()[0]
        candidates = terms.take(maybe)
        places = self.terms.searchsorted(candidates)
        is_held = self.terms.take(places, mode="clip") == candidates
        return maybe[is_held], places[is_held]


class TermLists:
    """The terms of each row."""

    def __init__(self) -> None:
        self.runs = Runs()
        self._terms = Column(np.uint32)

    def extend(self, sizes: Rows, terms: NDArray[np.uint32]) -> None:
        self.runs.extend(sizes)
        self._terms.extend(terms)

    def erase(self, rows: Rows) -> None:
        self._terms.values[self.runs.expand(rows)[0]] = 0

    def find(self, rows: Rows, wanted: TermSet) -> Found:
        places, sizes = self.runs.expand(rows)
        found, terms = wanted.find(self._terms.values.take(places))
        return Found(sizes.cumsum().searchsorted(found, "right"), terms, places.take(found), sizes)

    @property
    def nbytes(self) -> int:
        return self.runs.nbytes + self._terms.nbytes


class ClauseTable:
    def __init__(self) -> None:
        self.vectors = Vectors()
        self.terms = TermLists()
        self.is_heading = Column(np.bool_)
        self.positions = Column(np.int32)

    def extend(self, blobs: list[Blob]) -> None:
        windows = [window for blob in blobs for window in blob.windows]
        is_heading = joined([window.is_heading for window in windows], np.bool_)
        vectors = joined([window.vectors for window in windows], np.int8)
        self.vectors.extend(vectors.reshape(len(is_heading), -1))
        sizes = joined([window.term_counts for window in windows], "<u2")
        self.terms.extend(sizes, joined([window.terms for window in windows], "<u4"))
        self.is_heading.extend(is_heading)
        counts = np.array([sum(window.size for window in blob.windows) for blob in blobs])
        self.positions.extend(np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts))

    def erase(self, rows: Rows) -> None:
        self.vectors.erase(rows)
        self.terms.erase(rows)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in vars(self).values())


class PassageTable:
    """A private passage is searched like any other, but counts in no statistic."""

    def __init__(self) -> None:
        self.slots = Column(np.intp)
        self.is_held = Column(np.bool_)
        self.lengths = Column(np.float32)
        # The size of each passage's whole memory.
        self.characters = Column(np.float32)
        self.counts = Column(np.uint16)
        self.terms = TermLists()
        self.vectors = Vectors()
        self.sketches = Sketches()
        # The clause rows of each passage, and the passage rows of each entry.
        self.clauses, self.of_entries = Runs(), Runs()
        self.postings, self.private_postings = Postings(), Postings()
        # The scope set that each passage counts in.
        self._scope_sets = Column(np.int32)
        self.totals = Totals(self.lengths, self.vectors)

    def extend(self, blobs: Mapping[int, Blob], scope_sets: Rows) -> None:
        """`blobs` are by slot, and `scope_sets` has an item for each."""
        passages = [passage for blob in blobs.values() for passage in blob.passages]
        per_blob = [len(blob.passages) for blob in blobs.values()]
        rows = len(self.slots.values) + np.arange(len(passages))
        sizes = np.array([len(passage.terms) // 4 for passage in passages])
        terms = joined([passage.terms for passage in passages], "<u4")
        counts = joined([passage.counts for passage in passages], "<u2")
        vectors = joined([passage.vector for passage in passages], np.int8).reshape(len(rows), -1)
        frequencies = (counts & COUNT_MASK) / np.float32(COUNT_STEPS)
        lengths = np.add.reduceat(frequencies, sizes.cumsum() - sizes)
        scope_sets = np.repeat(scope_sets, per_blob)

        self.slots.extend(np.repeat(list(blobs), per_blob))
        self.is_held.extend(np.ones(len(rows)))
        self.lengths.extend(lengths)
        self.characters.extend(np.repeat([blob.characters for blob in blobs.values()], per_blob))
        self.counts.extend(counts)
        self.terms.extend(sizes, terms)
        self.vectors.extend(vectors)
        self.sketches.extend(vectors)
        self.clauses.extend([passage.size for passage in passages])
        self.of_entries.extend(per_blob)
        self._scope_sets.extend(scope_sets)
        self.totals.count(rows, scope_sets, 1)

        # The first pass scores a term against a passage of the usual length, so it can be stored.
        saturation = np.repeat(0.6 + 1.9 * lengths / USUAL_LENGTH, sizes)
        gains = frequencies / (frequencies + saturation) + (counts >> TITLE_SHIFT) / 255 / 2
        columns = terms, np.repeat(rows, sizes), (gains * GAIN_STEPS).astype(np.uint8)
        is_shared = np.repeat(scope_sets != UNCOUNTED, sizes)
        self.postings.add(*(column[is_shared] for column in columns))
        self.private_postings.add(*(column[~is_shared] for column in columns))

    def rows_of(self, slots: list[int]) -> Rows:
        return np.flatnonzero(np.isin(self.slots.values, slots) & self.is_held.values)

    def recount(self, rows: Rows, scope_sets: Rows) -> None:
        """Count these passages in other scope sets."""
        self.totals.count(rows, self._scope_sets.values[rows], -1)
        self._scope_sets.values[rows] = scope_sets
        self.totals.count(rows, scope_sets, 1)

    def erase(self, rows: Rows) -> None:
        self.recount(rows, np.full(len(rows), UNCOUNTED))
        self.is_held.values[rows] = False
        for postings in (self.postings, self.private_postings):
            postings.drop(~self.is_held.values)
        for part in (self.terms, self.vectors, self.sketches):
            part.erase(rows)

    def frequencies(self, terms: NDArray[np.uint32], among: Statistics) -> Rows:
        """How many of one reader's passages hold each term."""
        if among.scope_sets is None:
            return self.postings.frequencies(terms)
        return self.postings.frequencies(terms, among.scope_sets.take(self._scope_sets.values))

    @property
    def nbytes(self) -> int:
        return sum(getattr(part, "nbytes", 0) for part in vars(self).values())
