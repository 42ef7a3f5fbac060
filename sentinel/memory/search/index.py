"""One namespace's search index, rebuilt from the encoder's blobs alone."""

from collections.abc import Iterable

import numpy as np

from sentinel.memory.search.blob import unpack
from sentinel.memory.search.catalogue import Catalogue
from sentinel.memory.search.columns import Column
from sentinel.memory.search.postings import Postings
from sentinel.memory.search.types import Filter, Hit, IndexEntry, Query


class Index:
    """The caller serialises `apply` and `search`."""

    def __init__(self) -> None:
        self._catalogue = Catalogue()
        self._postings = Postings()
        self._slots = Column(np.int32)
        self._spans = Column(np.uint32)
        self._lengths = Column(np.float32)
        self._vectors = Column(np.float32)

    def apply(self, entries: Iterable[IndexEntry]) -> None:
        entries = list(entries)
        blobs = {entry.serial: entry.encoded for entry in entries if entry.encoded is not None}
        slot_of = self._catalogue.slot_of
        if stale := [slot_of[serial] for serial in blobs if serial in slot_of]:
            dropped = np.isin(self._slots.values, stale)
            self._postings.drop(dropped)
            self._vectors.values[dropped] = 0
            self._slots.values[dropped] = -1
        self._catalogue.update(list({entry.serial: entry for entry in entries}.values()))
        if added := {slot_of[serial]: blob for serial, blob in blobs.items() if blob}:
            sizes, passages = unpack(list(added.values()))
            rows = np.repeat(np.arange(sum(sizes)), passages.distinct_terms)
            self._postings.add(passages.terms, rows + len(self._slots.values), passages.counts)
            self._slots.extend(np.repeat(list(added), sizes))
            self._spans.extend(passages.spans)
            self._lengths.extend(np.bincount(rows, passages.counts, sum(sizes)))
            vectors = passages.vectors
            self._vectors.extend(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def search(self, query: Query, filter: Filter, k: int) -> list[Hit]:
        slots = self._slots.values
        rows = np.flatnonzero(np.append(self._catalogue.select(filter), False)[slots])
        if not len(rows):
            return []
        place, found, counts = self._postings.find(query.terms)
        idf = np.log((len(slots) + 1) / (np.bincount(place, minlength=len(query.terms)) + 0.5))
        lengths = self._lengths.values
        weights = counts / (counts + 1.2 * (0.6 + 0.4 * lengths[found] / lengths.mean()))
        lexical = np.bincount(found, idf[place] * weights, len(slots)) / (idf.sum() or 1)
        dense = self._vectors.values @ (query.vector / np.linalg.norm(query.vector)).astype("f4")
        scores = 0.4 * dense.clip(0, 1) + 0.6 * lexical
        hits: dict[int, Hit] = {}
        for row in rows[np.argsort(-scores[rows])]:
            if len(hits) == k:
                break
            start, end = self._spans.values[row].tolist()
            slot = slots[row]
            hit = Hit(
                serial=int(self._catalogue.serials.values[slot]),
                memory_id=self._catalogue.memory_ids[slot],
                start=start,
                end=end,
                similarity=float(scores[row]),
                related=bool(dense[row] > 0.3 or lexical[row] > 0.3),
            )
            hits.setdefault(slot, hit)
        return list(hits.values())

    @property
    def nbytes(self) -> int:
        columns = (self._slots, self._spans, self._lengths, self._vectors)
        return sum(part.nbytes for part in (self._catalogue, self._postings, *columns))
