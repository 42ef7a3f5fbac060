"""One namespace's search index, rebuilt from the encoder's blobs alone.

A search narrows in three steps: a rough score for every passage, a full score for the best of
them, and a score for each clause of those.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from sentinel.recall.search.blob import StoredClauses, unpack
from sentinel.recall.search.catalogue import Catalogue
from sentinel.recall.search.columns import Rows
from sentinel.recall.search.relatedness import admitted_to_history
from sentinel.recall.search.scoring import PassageScores, Scorer, similarity
from sentinel.recall.search.tables import ClauseTable, PassageTable
from sentinel.recall.search.types import Filter, Hit, IndexEntry, Query
from sentinel.recall.search.vectors import Floats

# How many clauses a search by clause gives in all, and any other search for each memory.
MOST_CLAUSES = 60
PASSAGES_PER_MEMORY = 3
_SHORTLIST, _SHORTLIST_BY_CLAUSE = 60, 120
_SHORTLIST_PER_HIT = 4
# The rough score of a large index is rougher.
_LARGE_INDEX, _LARGE_SHORTLIST = 10_000, 400
_SAMPLED = 4_000
_MOST_KEPT_FILTERS = 16
_EMPTY_BYTES = 12_000


class _Passing(NamedTuple):
    """The passages that a filter lets through, and for how long that holds."""

    mask: NDArray[np.bool_]
    total: int
    since: float
    until: float


class Index:
    """An entry has a slot, and rows for its passages and clauses. The caller serialises calls."""

    def __init__(self) -> None:
        self._catalogue = Catalogue()
        self._passages = PassageTable()
        self._clauses = ClauseTable()
        self._texts: dict[int, StoredClauses] = {}
        self._text_bytes = 0
        # The serials of entries that wait for `fill`, and can't be found until then.
        self.unencoded: set[int] = set()
        self._passing: dict[tuple[object, ...], _Passing] = {}
        # A decision searches several times with one query.
        self._last_scorer: Scorer | None = None
        self._last_scopes: frozenset[str] | None = None

    def apply(self, entries: Iterable[IndexEntry]) -> None:
        latest: dict[int, IndexEntry] = {}
        blobs: dict[int, bytes] = {}
        for entry in entries:
            latest[entry.serial] = entry
            if entry.encoded is not None:
                blobs[entry.serial] = entry.encoded
        slot_of = self._catalogue.slot_of
        self._erase([slot_of[serial] for serial in blobs if slot_of.get(serial) in self._texts])
        self.unencoded |= {serial for serial in latest if serial not in slot_of} | blobs.keys()
        if rescoped := self._catalogue.update(list(latest.values())):
            rows = self._passages.rows_of(rescoped)
            slots = self._passages.slots.values[rows]
            self._passages.recount(rows, self._catalogue.counted_in(slots))
        self.fill(blobs)

    def fill(self, blobs: Mapping[int, bytes]) -> None:
        """Add the blobs, by serial, of entries that still wait for one."""
        self._last_scorer, self._passing = None, {}
        added = {
            self._catalogue.slot_of[serial]: unpack(blob)
            for serial, blob in blobs.items()
            if blob and serial in self.unencoded
        }
        self.unencoded.difference_update(blobs)
        if added:
            self._passages.extend(added, self._catalogue.counted_in(np.array(list(added))))
            self._clauses.extend(list(added.values()))
            self._texts |= {slot: StoredClauses(blob) for slot, blob in added.items()}
            self._text_bytes += sum(self._texts[slot].nbytes for slot in added)

    def unencoded_passing(self, filter: Filter) -> list[int]:
        """The serials of those that a search with this filter would miss."""
        passing = self._catalogue.serials.values[self._catalogue.select(filter)].tolist()
        return list(self.unencoded.intersection(passing))

    def search(
        self, query: Query, filter: Filter, k: int, *, by_clause: bool = False, exact: bool = False
    ) -> list[Hit]:
        """The best k entries that pass the filter, ranked as wholes or `by_clause`.

        `exact` scores every passage in full, which shows what the rough score loses.
        """
        passing = self._passing_rows(filter)
        if k < 1 or not passing.total:
            return []
        scorer = self._scorer(query, filter.scopes)
        least = _SHORTLIST_BY_CLAUSE if by_clause else _SHORTLIST
        rows = passing.mask.nonzero()[0] if exact else self._shortlist(scorer, passing, k, least)
        passages = scorer.passages(rows)
        if not by_clause:
            kept = self._best_passages(rows, passages.scores, k)
            rows, passages = rows[kept], passages.only(kept)
        return self._hits(scorer, rows, passages, k, by_clause=by_clause)

    @property
    def nbytes(self) -> int:
        parts = (self._catalogue, self._passages, self._clauses)
        return _EMPTY_BYTES + self._text_bytes + sum(part.nbytes for part in parts)

    def _erase(self, slots: list[int]) -> None:
        if slots:
            passages = self._passages
            rows = passages.rows_of(slots)
            passages.erase(rows)
            self._clauses.erase(passages.clauses.expand(rows)[0])
            self._text_bytes -= sum(self._texts.pop(slot).nbytes for slot in slots)

    def _scorer(self, query: Query, scopes: frozenset[str] | None) -> Scorer:
        scorer = self._last_scorer
        if scorer is None or scorer.query is not query or scopes != self._last_scopes:
            statistics = self._passages.totals.of(self._catalogue.scope_sets.held_by(scopes))
            scorer = Scorer(query, self._passages, self._clauses, statistics)
            self._last_scorer, self._last_scopes = scorer, scopes
        return scorer

    def _passing_rows(self, filter: Filter) -> _Passing:
        """Kept for the filters in use, since in a large index this costs more than the search."""
        is_usual = filter.serials is None and filter.memory_ids is None
        fields = structs.astuple(filter)[1:] if is_usual else ()
        key = tuple(tuple(each) if isinstance(each, list) else each for each in fields)
        kept = self._passing.get(key)
        if kept and kept.since <= filter.now < kept.until:
            return kept
        mask = self._catalogue.select(filter).take(self._passages.slots.values)
        mask &= self._passages.is_held.values
        until = self._catalogue.next_change(filter.now) if is_usual else filter.now
        if len(self._passing) >= _MOST_KEPT_FILTERS:
            del self._passing[next(iter(self._passing))]
        self._passing[key] = _Passing(mask, int(np.count_nonzero(mask)), filter.now, until)
        return self._passing[key]

    def _shortlist(self, scorer: Scorer, passing: _Passing, k: int, least: int) -> Rows:
        """The passages with the best rough scores, from enough different entries."""
        least = _LARGE_SHORTLIST if len(passing.mask) > _LARGE_INDEX else least
        size = max(least, _SHORTLIST_PER_HIT * k)
        if passing.total <= size:
            return passing.mask.nonzero()[0]
        rows = _highest(scorer.rough, passing, size)
        # An entry's rows are adjacent, so each change of slot is one more entry.
        if np.count_nonzero(np.diff(self._passages.slots.values[rows])) >= 2 * k:
            return rows
        # A few long memories have filled the list, so the next entries each get their best passage.
        scores = np.where(passing.mask, scorer.rough, -np.inf)
        bounds = self._passages.of_entries.bounds
        bests = np.maximum.reduceat(scores, bounds[:-1])
        leaders = np.argpartition(-bests, min(size, len(bests) - 1))[:size]
        leaders = leaders[bests[leaders] > -np.inf].tolist()
        added = [bounds[at] + scores[bounds[at] : bounds[at + 1]].argmax() for at in leaders]
        return np.union1d(rows, added)

    def _best_passages(self, rows: Rows, scores: Floats, k: int) -> Rows:
        """The places of the best few passages of each of the best k entries."""
        order = np.argsort(-scores, kind="stable")
        chosen: dict[int, list[int]] = {}
        slots = self._passages.slots.values[rows[order]].tolist()
        for place, slot in zip(order.tolist(), slots, strict=True):
            if slot in chosen or len(chosen) < k:
                chosen.setdefault(slot, []).append(place)
        return np.array([at for some in chosen.values() for at in some[:PASSAGES_PER_MEMORY]])

    def _hits(
        self, scorer: Scorer, rows: Rows, passages: PassageScores, k: int, *, by_clause: bool
    ) -> list[Hit]:
        clause_rows, sizes = self._passages.clauses.expand(rows)
        parents = np.repeat(np.arange(len(rows)), sizes)
        scores, cosines = scorer.clauses(clause_rows, passages, parents)
        margins = scorer.relatedness(passages, np.maximum.reduceat(cosines, sizes.cumsum() - sizes))
        slots = self._passages.slots.values[rows]
        # In rising order, so that each slot is left with its best.
        margin_of = dict(sorted(zip(slots.tolist(), margins.tolist(), strict=True)))

        order = np.argsort(-scores, kind="stable")
        positions = self._clauses.positions.values[clause_rows[order]].tolist()
        ranked = zip(
            slots[parents[order]].tolist(),
            positions,
            similarity(scores[order]).tolist(),
            strict=True,
        )
        if by_clause:
            admitted = admitted_to_history(margins, len(scorer.query.terms.weights))
            matches = _best_clauses(ranked, set(slots[admitted].tolist()), k)
            similarities = {slot: some[0][1] for slot, some in matches.items()}
        else:
            matches, similarities = {}, {}
            for slot, score in zip(
                slots.tolist(), similarity(passages.scores).tolist(), strict=True
            ):
                similarities.setdefault(slot, score)
            for slot, position, score in ranked:
                matches.setdefault(slot, []).append((position, score))
        return [
            Hit(
                serial=int(self._catalogue.serials.values[slot]),
                memory_id=self._catalogue.memory_ids[slot],
                category=self._catalogue.category_of(slot),
                similarity=score,
                margin=margin_of[slot],
                matches=matches[slot],
                clauses=self._texts[slot],
            )
            for slot, score in similarities.items()
        ]


def _best_clauses(
    ranked: Iterable[tuple[int, int, float]], related: set[int], k: int
) -> dict[int, list[tuple[int, float]]]:
    """The best clauses of the first k related slots, with at least one for each."""
    matches: dict[int, list[tuple[int, float]]] = {}
    count = 0
    for slot, position, score in ranked:
        if slot in related and (count < MOST_CLAUSES if slot in matches else len(matches) < k):
            matches.setdefault(slot, []).append((position, score))
            count += 1
            if count >= MOST_CLAUSES and len(matches) == min(k, len(related)):
                break
    return matches


def _highest(scores: Floats, passing: _Passing, size: int) -> Rows:
    """The `size` passing rows with the highest scores, in the order of the rows."""
    keep = passing.mask
    # A sample gives a score that some more than `size` rows reach, so that few need sorting.
    step = passing.total // _SAMPLED
    if step > 2 and (rank := 2 * size // step + 4) < len(sample := scores[::step][keep[::step]]):
        keep = keep & (scores >= np.partition(sample, -rank)[-rank])
    rows = keep.nonzero()[0]
    if len(rows) < size:
        rows = passing.mask.nonzero()[0]
    if len(rows) > size:
        rows = np.sort(rows[np.argpartition(scores[rows], -size)[-size:]])
    return rows
