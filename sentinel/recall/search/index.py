"""One namespace's search index, rebuilt from the encoder's blobs alone."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from sentinel.recall.search.blob import COUNT_STEPS, unpack
from sentinel.recall.search.catalogue import Catalogue
from sentinel.recall.search.columns import Column
from sentinel.recall.search.postings import Postings
from sentinel.recall.search.scoring import Scorer, Scores, fullness, similarity
from sentinel.recall.search.types import Filter, Hit, IndexEntry, Query
from sentinel.recall.search.vectors import Vectors

# Up to this many passages are scored exactly; more go through the 1-bit first pass.
_EXACT_ROWS = 20_000
_SHORTLIST_ROWS = 1_500
_SHORTLIST_ROWS_PER_HIT = 30
_EMPTY_BYTES = 7_000


class Index:
    """An entry has a slot, and a row for each passage. The caller serialises all calls."""

    def __init__(self) -> None:
        self._catalogue = Catalogue()
        self._postings = Postings()
        self._vectors = Vectors()
        self._slots = Column(np.intp)
        self._is_held = Column(np.bool_)
        self._spans = Column(np.uint32)
        self._lengths = Column(np.float32)
        self._fullness = Column(np.float32)
        # A decision searches several times with one query.
        self._last_scorer: Scorer | None = None

    def apply(self, entries: Iterable[IndexEntry]) -> None:
        latest: dict[int, IndexEntry] = {}
        blobs: dict[int, bytes] = {}
        for entry in entries:
            latest[entry.serial] = entry
            if entry.encoded is not None:
                blobs[entry.serial] = entry.encoded
        self._last_scorer = None
        slot_of = self._catalogue.slot_of
        if replaced := [slot_of[serial] for serial in blobs if serial in slot_of]:
            self._erase(replaced)
        self._catalogue.update(list(latest.values()))
        if added := {slot_of[serial]: blob for serial, blob in blobs.items() if blob}:
            self._add(added)

    def search(self, query: Query, filter: Filter, k: int, *, exact: bool = False) -> list[Hit]:
        """The best k entries that pass the filter. `exact` skips a large index's first pass."""
        selected = self._catalogue.select(filter)
        if k < 1 or not selected.any():
            return []
        rows = np.flatnonzero(selected.take(self._slots.values) & self._is_held.values)
        if not len(rows):
            return []
        scorer = self._scorer(query)
        if len(rows) > _EXACT_ROWS and not exact:
            rough = self._vectors.rough_cosines(query.vector)
            scores = scorer.fuse(scorer.lexical, rough, self._fullness.values)[rows]
            size = max(_SHORTLIST_ROWS, _SHORTLIST_ROWS_PER_HIT * k)
            rows = rows[self._leaders(rows, scores, size, entries=3 * k)]
        cosines = self._vectors.cosines(query.vector, rows)
        scores = scorer.fuse(scorer.lexical[rows], cosines, self._fullness.values[rows])
        best = self._best_of_each_entry(rows, scores, k)
        related = scorer.related(rows[best], cosines[best])
        return list(map(self._hit, rows[best].tolist(), scores[best].tolist(), related.tolist()))

    @property
    def nbytes(self) -> int:
        columns = (self._slots, self._is_held, self._spans, self._lengths, self._fullness)
        parts = (self._catalogue, self._postings, self._vectors)
        arrays = sum(column.nbytes for column in columns)
        return _EMPTY_BYTES + arrays + sum(part.nbytes for part in parts)

    def _add(self, blobs_by_slot: dict[int, bytes]) -> None:
        sizes, passages = unpack(list(blobs_by_slot.values()))
        rows = np.repeat(np.arange(sum(sizes)), passages.distinct_terms)
        self._postings.add(passages.terms, rows + len(self._slots.values), passages.counts)
        self._vectors.extend(passages.vectors)
        self._slots.extend(np.repeat(list(blobs_by_slot), sizes))
        self._is_held.extend(np.ones(sum(sizes)))
        self._spans.extend(passages.spans)
        self._lengths.extend(np.bincount(rows, passages.counts) / COUNT_STEPS)
        characters = passages.spans[np.cumsum(sizes) - 1, 1]
        self._fullness.extend(np.repeat(fullness(characters), sizes))

    def _erase(self, slots: list[int]) -> None:
        erased = np.isin(self._slots.values, slots) & self._is_held.values
        if erased.any():
            self._postings.drop(erased)
            self._vectors.erase(erased)
            for column in (self._is_held, self._spans, self._lengths, self._fullness):
                column.values[erased] = 0

    def _scorer(self, query: Query) -> Scorer:
        if self._last_scorer is None or self._last_scorer.query is not query:
            held = int(np.count_nonzero(self._is_held.values))
            self._last_scorer = Scorer(query, self._postings, self._lengths.values, held)
        return self._last_scorer

    def _leaders(
        self, rows: NDArray[np.intp], scores: Scores, size: int, *, entries: int
    ) -> NDArray[np.intp]:
        """Places of the `size` best rows, and more if a few long memories fill them all."""
        while size < len(rows):
            leaders = np.flatnonzero(scores >= np.partition(scores, -size)[-size])
            # An entry's rows are adjacent, so each change of slot is one more entry.
            if np.count_nonzero(np.diff(self._slots.values[rows[leaders]])) + 1 >= entries:
                return leaders
            size *= 4
        return np.arange(len(rows))

    def _best_of_each_entry(
        self, rows: NDArray[np.intp], scores: Scores, k: int
    ) -> NDArray[np.intp]:
        leaders = self._leaders(rows, scores, 3 * k, entries=k)
        ranked = leaders[np.argsort(-scores[leaders], kind="stable")]
        _, firsts = np.unique(self._slots.values[rows[ranked]], return_index=True)
        return ranked[np.sort(firsts)[:k]]

    def _hit(self, row: int, score: float, related: bool) -> Hit:
        slot = self._slots.values[row]
        start, end = self._spans.values[row].tolist()
        return Hit(
            serial=int(self._catalogue.serials.values[slot]),
            memory_id=self._catalogue.memory_ids[slot],
            category=self._catalogue.category_of(slot),
            start=start,
            end=end,
            similarity=similarity(score),
            related=related,
        )
