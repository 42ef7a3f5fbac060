"""Turns memories into the blobs that an index is built from, and questions into queries."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from sentinel.recall.search.blob import FORMAT_VERSION, pack
from sentinel.recall.search.embedder import Embedder
from sentinel.recall.search.focus import focus
from sentinel.recall.search.passages import passage_spans, title_of
from sentinel.recall.search.terms import (
    identifier_terms,
    name_terms,
    named_id_terms,
    own_id_term,
    term_counts,
)
from sentinel.recall.search.types import Query

QUERY_TOKENS = 12
PASSAGE_TOKENS = 48
_VERBATIM_WORDS = 16
# A long title must not crowd out the passages that it is put in front of.
_INHERITED_TITLE_WORDS = 8
# Shared among a title's terms: a word says more in a short title than in a long one.
_TITLE_WEIGHT = 12
_FEWEST_TITLE_TERMS = 3
_MOST_THREADS = 8
_QUEUED_PASSAGES = 256
_QUIET_SECONDS = 1.0


class Encoder:
    """Every method blocks, and is safe to call from several threads."""

    def __init__(self, model: str) -> None:
        self.name = f"{model}#{FORMAT_VERSION}"
        self._model = model
        self._embedder: Embedder | None = None
        self._for_a_lone_query: Embedder | None = None
        self._at_work: set[int] = set()
        self._loading = threading.Lock()
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._threads = min(cores or 1, _MOST_THREADS)
        self._half_of_the_cores = threading.Semaphore(max(self._threads // 2, 1))
        self._last_query_at = -_QUIET_SECONDS

    def load(self, *, for_lone_queries: bool = False) -> None:
        """`for_lone_queries` also loads a second copy, which gives such a query two cores."""
        self._loaded()
        if for_lone_queries and self._threads > 1 and self._for_a_lone_query is None:
            self._for_a_lone_query = Embedder(self._model, threads=2)

    def encode(self, memories: Sequence[tuple[str, str]]) -> list[bytes]:
        """A blob for each (id, text). Uses every core, or half while queries are arriving."""
        self._loaded()
        spans = [passage_spans(text) for _, text in memories]
        inputs = (
            passage
            for (_, text), its_spans in zip(memories, spans, strict=True)
            for passage in _with_title(text, its_spans)
        )
        # A pool for each call, so that one small write never queues behind a whole import.
        with ThreadPoolExecutor(self._threads, "encoder") as pool:
            batches = iter(lambda: list(islice(inputs, _QUEUED_PASSAGES)), [])
            vectors = (each for batch in batches for each in pool.map(self._embed_passage, batch))
            return [
                _blob(memory_id, text, its_spans, [next(vectors) for _ in its_spans])
                for (memory_id, text), its_spans in zip(memories, spans, strict=True)
            ]

    def query(self, text: str) -> Query:
        embedder = self._loaded()
        self._last_query_at = time.monotonic()
        reordered, weights = focus(text)
        identifiers, names = identifier_terms(text), name_terms(text)
        with self._working() as is_alone:
            fastest = (is_alone and self._for_a_lone_query) or embedder
            vector = fastest.embed(reordered, tokens=QUERY_TOKENS)
        return Query(
            vector=vector,
            chance_cosine=embedder.chance_cosine,
            is_readable=embedder.can_read(reordered),
            terms=np.fromiter(weights, np.uint32),
            weights=np.fromiter(weights.values(), np.float32),
            is_identifier=np.fromiter((term in identifiers for term in weights), np.bool_),
            is_name=np.fromiter((term in names for term in weights), np.bool_),
            named_ids=np.fromiter(named_id_terms(text), np.uint32),
        )

    def similarities(self, text: str, others: list[str]) -> list[float]:
        """The cosine of a question with each of the others, or 0 in a script that it can't read."""
        embedder = self._loaded()
        vectors = np.array([embedder.embed(one, tokens=256) for one in (text, *others)], np.float32)
        units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return [float(units[0] @ unit) * embedder.can_read(text) for unit in units[1:]]

    def encode_like(self, query: Query, memory_id: str, text: str) -> bytes:
        """The query's vector with the text's own terms: no model call."""
        spans = passage_spans(text)
        return _blob(memory_id, text, spans, [query.vector] * len(spans))

    def _embed_passage(self, text: str) -> NDArray[np.int8]:
        is_quiet = time.monotonic() - self._last_query_at > _QUIET_SECONDS
        with nullcontext() if is_quiet else self._half_of_the_cores, self._working():
            return self._loaded().embed(text, tokens=PASSAGE_TOKENS, verbatim_words=_VERBATIM_WORDS)

    @contextmanager
    def _working(self) -> Iterator[bool]:
        """Whether no other thread is embedding."""
        self._at_work.add(threading.get_ident())
        try:
            yield len(self._at_work) == 1
        finally:
            self._at_work.discard(threading.get_ident())

    def _loaded(self) -> Embedder:
        with self._loading:
            self._embedder = self._embedder or Embedder(self._model)
            return self._embedder


def _with_title(text: str, spans: list[tuple[int, int]]) -> list[str]:
    title = " ".join(title_of(text).split()[:_INHERITED_TITLE_WORDS])
    first, *rest = (text[start:end] for start, end in spans)
    return [first, *(f"{title} {passage}" for passage in rest)]


def _blob(
    memory_id: str, text: str, spans: list[tuple[int, int]], vectors: list[NDArray[np.int8]]
) -> bytes:
    title = term_counts(title_of(text))
    title_weight = _TITLE_WEIGHT / max(title.total(), _FEWEST_TITLE_TERMS)
    passages = []
    for start, end in spans:
        counts: dict[int, float] = dict(term_counts(text[start:end]))
        for term, count in title.items():
            counts[term] = counts.get(term, 0) + title_weight * count
        counts[own_id_term(memory_id)] = 0
        passages.append(counts)
    return pack(spans, vectors, passages)
