"""Sentence vectors from any ONNX embedding model, on a scale that doesn't depend on the model.

Models differ in how alike they find unrelated texts: about 0 for some, and 0.8 for others. So each
is measured as it loads. What its vectors have in common is taken off them, and `cosine_scale`
brings the cosine of a question and its answer to the default model's.
"""

import re
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from sentinel.errors import SetupError
from sentinel.onnx_models import ONNX_FILES, OnnxModel, load_model, model_file
from sentinel.recall.search import probes
from sentinel.recall.search.model_config import read_model_config
from sentinel.recall.search.vectors import Floats, unit
from sentinel.text.words import UNSPACED_RUN

_LETTERS = re.compile(r"[^\W_]+")
# The cosine of a probe's question and answer under the default model.
_REFERENCE_COSINE = 0.383
_LONGEST_PASS = 256
_LONGEST_CONTEXT = 48
_COURTESY_COSINE = 0.6


class Embedder:
    """Safe to share between threads. Every vector that it gives has unit length."""

    def __init__(self, model: str) -> None:
        self._config = read_model_config(model)
        self._model = _load(model)
        tokenizer = self._model.tokenizer
        self._unknown_ids = {tokenizer.token_to_id(name) for name in ("[UNK]", "<unk>")}
        wrapped, bare = tokenizer.encode("a").ids, self.tokens("a")
        at = wrapped.index(bare[0])
        self._opening, self._closing = wrapped[:at], wrapped[at + len(bare) :]
        self._query_prefix = self.tokens(self._config.query_prefix.strip())
        self._clause_prefix = self.tokens(self._config.document_prefix.strip())
        self._query_centre: Floats | float = 0.0
        self._clause_centre: Floats | float = 0.0
        try:
            self._calibrate()
        except Exception as error:  # onnxruntime's errors have no narrower common base.
            raise SetupError(f"The model {model!r} does not embed text: {error}") from error

    def tokens(self, text: str) -> list[int]:
        tokenizer = self._model.tokenizer
        return tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids

    def embed_query(self, tokens: Sequence[int]) -> Floats:
        """One pass over a question, or over one part of a long one."""
        return unit(self._pooled([*self._query_prefix, *tokens]) - self._query_centre)

    def embed_clauses(self, context: str, texts: Sequence[str]) -> Floats:
        """A vector for each of a run of clauses, which are read together and whole."""
        opening = self._clause_prefix + self.tokens(context)[-_LONGEST_CONTEXT:]
        clauses = [self.tokens(text) or self.tokens(".") for text in texts]
        if self._pools_tokens:
            passes = in_parts(list(chain(*clauses)), _LONGEST_PASS)
            skipped = len(self._opening) + len(opening)
            outputs = [self._run(opening + part)[skipped:][: len(part)] for part in passes]
            starts = np.cumsum([0, *map(len, clauses[:-1])])
            vectors = np.add.reduceat(np.concatenate(outputs), starts)
        else:
            vectors = np.array(
                [
                    np.sum(
                        [self._pooled(opening + part) for part in in_parts(each, _LONGEST_PASS)], 0
                    )
                    for each in clauses
                ]
            )
        return unit(unit(vectors) - self._clause_centre)

    def is_a_courtesy(self, sentence: str) -> bool:
        """Whether a short sentence only greets or thanks."""
        cosines = self._courtesies @ self.embed_query(self.tokens(sentence))
        return bool(cosines.max() >= _COURTESY_COSINE)

    def can_read(self, text: str) -> bool:
        """False for a script that the model doesn't know, in which all texts look alike to it."""
        if text.isascii():
            return _LETTERS.search(text) is not None
        words = _LETTERS.findall(text[:200])
        ids = self.tokens(" ".join(words))
        if 5 * sum(token in self._unknown_ids for token in ids) >= len(ids):
            return False
        foreign = [word for word in words if not word.isascii()]
        # Spelling a word out letter by letter is no better; a Han character is a word of its own.
        letters = sum(len(word) * (2 if UNSPACED_RUN.match(word) else 1) for word in words)
        return 2 * len(foreign) < len(words) or letters > 1.5 * len(ids)

    def _calibrate(self) -> None:
        gives_tokens = self._run(self.tokens("a")).ndim > 1
        # Only where a text's vector is the mean of its tokens' can a part of it be pooled alone.
        self._pools_tokens = gives_tokens and self._config.pooling == "mean"
        questions = self._queries([question for question, _ in probes.PAIRS])
        answers = np.concatenate([self.embed_clauses("", [answer]) for _, answer in probes.PAIRS])
        self._query_centre, self._clause_centre = questions.mean(axis=0), answers.mean(axis=0)
        related = unit(questions - self._query_centre) * unit(answers - self._clause_centre)
        self.cosine_scale = _REFERENCE_COSINE / max(float(related.sum(axis=1).mean()), 0.1)
        self.rule_direction = unit(self._queries(probes.RULES).mean(axis=0))
        self._courtesies = self._queries(probes.COURTESIES)

    def _queries(self, texts: Sequence[str]) -> Floats:
        return np.array([self.embed_query(self.tokens(text)) for text in texts])

    def _pooled(self, tokens: list[int]) -> Floats:
        output = self._run(tokens)
        if output.ndim == 1:
            return unit(output)
        if self._config.pooling == "mean":
            return unit(output.sum(axis=0))
        return unit(output[0 if self._config.pooling == "cls" else -1])

    def _run(self, tokens: list[int]) -> NDArray[np.float32]:
        output: NDArray[np.float32] = self._model.run([*self._opening, *tokens, *self._closing])
        return output


def _load(model: str) -> OnnxModel:
    model_file(model, "tokenizer.json")
    weights = model_file(model, *ONNX_FILES, "model.safetensors")
    if weights.suffix == ".onnx":
        return load_model(model)
    from sentinel.recall.search.bert_graph import bert_graph

    return load_model(model, graph=bert_graph(model, model_file(model, "config.json"), weights))


def in_parts(tokens: list[int], longest: int) -> list[list[int]]:
    """As few parts of equal size as keep each within `longest`. At least one."""
    count = max(-(-len(tokens) // longest), 1)
    cuts = [len(tokens) * part // count for part in range(count + 1)]
    return [tokens[start:end] for start, end in pairwise(cuts)]
