"""Turns memories into the blobs that an index is built from, and questions into queries."""

import math
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from hashlib import blake2b

import numpy as np

from sentinel.recall.search import blob
from sentinel.recall.search.embedder import Embedder
from sentinel.recall.search.qualifiers import Qualifiers
from sentinel.recall.search.questions import (
    build_query,
    read_question,
    weigh_terms,
    without_courtesies,
)
from sentinel.recall.search.terms import own_id_term, term_counts
from sentinel.recall.search.types import Query
from sentinel.recall.search.vectors import Floats, quantize, unit
from sentinel.recall.search.windows import context_of, cut_windows
from sentinel.schemas.recall import TextToEncode
from sentinel.text.clauses import Clause, split_clauses

EmbedClauses = Callable[[str, Sequence[str]], Floats]

# A record up to this size is one passage: its parts are about one thing.
LONGEST_RECORD = 2_500
# Shared among a title's terms: a word says more in a short title than in a long one.
_TITLE_WEIGHT = 6
_FEWEST_TITLE_TERMS = 3


class Encoder:
    """Every method blocks, and is safe to call from several threads."""

    def __init__(self, model: str) -> None:
        self.name = f"{model}#{blob.FORMAT_VERSION}"
        self._model = model
        self._embedder: Embedder | None = None
        self._loading = threading.Lock()

    @property
    def is_loaded(self) -> bool:
        return self._embedder is not None

    def load(self) -> Embedder:
        with self._loading:
            self._embedder = self._embedder or Embedder(self._model)
            return self._embedder

    def draft(self, memory: TextToEncode, previous: bytes | None = None) -> "Draft":
        """Cut a memory up for encoding. What its `previous` blob has already is not embedded."""
        return Draft(memory, self.load().embed_clauses, previous)

    def encode(self, memory: TextToEncode) -> bytes:
        return self.draft(memory).finish()

    def encode_like(self, query: Query, memory_id: str, text: str) -> bytes:
        """The query's vector with the text's own clauses and terms: no model call."""
        memory = TextToEncode(memory_id, text)
        return Draft(memory, lambda _, texts: np.tile(query.vector, (len(texts), 1))).finish()

    def query(self, text: str) -> Query:
        embedder = self.load()
        reading = read_question(embedder, without_courtesies(embedder, text))
        vectors = [embedder.embed_query(part) for part in reading.parts]
        return build_query(embedder, reading, vectors, weigh_terms(reading))


class Draft:
    """A memory's blob in the making. Its windows can be encoded on any threads, in any order."""

    def __init__(
        self, memory: TextToEncode, embed: EmbedClauses, previous: bytes | None = None
    ) -> None:
        self._memory, self._embed = memory, embed
        clauses = split_clauses(memory.text, memory.title) or [_as_one_clause(memory)]
        self._title = term_counts(clauses[0].title or "")
        self._qualifiers = Qualifiers(clauses)
        self._is_a_record = len(memory.text) <= LONGEST_RECORD
        self._clauses = cut_windows(clauses)
        earlier = blob.unpack(previous).windows if previous else []
        self._vectors = {window.key: window.vectors for window in earlier}
        self._encoded: dict[int, tuple[blob.Window, Counter[int], Floats]] = {}
        self._passages: dict[int, blob.Passage] = {}

    @property
    def windows(self) -> range:
        return range(len(self._clauses))

    def encode_window(self, at: int) -> None:
        clauses = self._clauses[at]
        context, texts = context_of(clauses[0]), [clause.text for clause in clauses]
        key = blake2b("\n".join([context, *texts]).encode(), digest_size=12).digest()
        if key not in self._vectors:
            self._vectors[key] = quantize(self._embed(context, texts)).tobytes()
        own = [term_counts(text) for text in texts]
        above = {words: term_counts(words) for words in set(map(context_of, clauses))}
        # Sorted, so that the terms don't keep the order of the words.
        terms = [
            sorted(counts.keys() | above[context_of(clause)].keys())
            for clause, counts in zip(clauses, own, strict=True)
        ]
        window = blob.Window(
            key=key,
            size=len(clauses),
            text=blob.pack_clauses(clauses, list(map(self._qualifiers.of, clauses))),
            vectors=self._vectors[key],
            is_heading=bytes(clause.kind == "heading" for clause in clauses),
            term_counts=np.array(list(map(len, terms)), "<u2").tobytes(),
            terms=np.array([term for some in terms for term in some], "<u4").tobytes(),
        )
        counts: Counter[int] = Counter()
        for each in own:
            counts.update(each)
        vectors = unit(np.frombuffer(window.vectors, np.int8).reshape(len(clauses), -1))
        vector = np.array(list(map(len, texts)), np.float32) @ vectors
        if not self._is_a_record:
            counts.update(term_counts(f"{clauses[0].heading or ''} {clauses[0].lead_in or ''}"))
            self._passages[at] = self._passage(len(clauses), counts, vector)
            counts = Counter()
        self._encoded[at] = window, counts, vector

    def finish(self) -> bytes:
        """Encode whatever windows are left, and give the blob."""
        for at in self.windows:
            if at not in self._encoded:
                self.encode_window(at)
        windows, counts, vectors = zip(*(self._encoded[at] for at in self.windows), strict=True)
        if self._is_a_record:
            size = sum(window.size for window in windows)
            self._passages[0] = self._passage(size, sum(counts, Counter()), np.sum(vectors, axis=0))
        passages = [passage for _, passage in sorted(self._passages.items())]
        return blob.pack(blob.Blob(len(self._memory.text), list(windows), passages))

    def _passage(self, size: int, counts: Counter[int], vector: Floats) -> blob.Passage:
        title_weight = _TITLE_WEIGHT / max(self._title.total(), _FEWEST_TITLE_TERMS)
        title_share = round(255 / math.sqrt(len(self._title) or 1)) << blob.TITLE_SHIFT
        packed = {
            term: min(count * blob.COUNT_STEPS, blob.COUNT_MASK) for term, count in counts.items()
        }
        for term, count in self._title.items():
            steps = round((counts[term] + title_weight * count) * blob.COUNT_STEPS)
            packed[term] = min(steps, blob.COUNT_MASK) | title_share
        packed[own_id_term(self._memory.id)] = 0
        terms, values = zip(*sorted(packed.items()), strict=True)
        return blob.Passage(
            size=size,
            vector=quantize(vector).tobytes(),
            terms=np.array(terms, "<u4").tobytes(),
            counts=np.array(values, "<u2").tobytes(),
        )


def _as_one_clause(memory: TextToEncode) -> Clause:
    """For a text with nothing to see, which is still found by its id and title."""
    return Clause(start=0, end=0, stored="", text="", kind="heading", title=memory.title)
