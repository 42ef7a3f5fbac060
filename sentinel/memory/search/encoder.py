"""Turns memories into the blobs that an index is built from, and questions into queries."""

import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sentinel.hub import OnnxModel, load_model
from sentinel.memory.search.blob import FORMAT_VERSION, pack, quantize
from sentinel.memory.search.passages import passage_spans
from sentinel.memory.search.terms import term_counts, term_hash
from sentinel.memory.search.types import Query


class Encoder:
    """Every method blocks, and is safe to call from several threads."""

    def __init__(self, model: str) -> None:
        self.name = f"{model}#0.{FORMAT_VERSION}"
        self._source = model
        self._model: OnnxModel | None = None
        self._loading = threading.Lock()

    def load(self) -> None:
        self._loaded()

    def encode(self, memories: Sequence[tuple[str, str]]) -> list[bytes]:
        return [self._blob(memory_id, text, None) for memory_id, text in memories]

    def query(self, text: str) -> Query:
        terms = np.array(sorted(term_counts(text)), np.uint32)
        return Query(vector=self._embed(text), terms=terms)

    def encode_like(self, query: Query, memory_id: str, text: str) -> bytes:
        """The query's vector with the text's own terms: no model call."""
        return self._blob(memory_id, text, query.vector)

    def _blob(self, memory_id: str, text: str, vector: NDArray[np.int8] | None) -> bytes:
        spans = passage_spans(text)
        passages = [text[start:end] for start, end in spans]
        counts = [term_counts(passage) for passage in passages]
        counts[0][term_hash(memory_id.lower())] += 3
        vectors = [self._embed(passage) if vector is None else vector for passage in passages]
        return pack(spans, vectors, counts)

    def _embed(self, text: str) -> NDArray[np.int8]:
        model = self._loaded()
        ids = model.tokenizer.encode(text).ids
        return quantize(model.run(ids[:-1][:63] + ids[-1:]).mean(axis=0))

    def _loaded(self) -> OnnxModel:
        with self._loading:
            self._model = self._model or load_model(self._source)
            return self._model
