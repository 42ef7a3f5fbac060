"""Sentence vectors on a budget of tokens.

The model's time is proportional to the tokens it reads, and BM25 sees every word anyway. So a text
over the budget is cut down to its gist rather than read whole.
"""

import re

import numpy as np
from numpy.typing import NDArray

from sentinel.errors import SetupError
from sentinel.onnx_models import load_model
from sentinel.recall.search.terms import UNSPACED
from sentinel.recall.search.vectors import quantize
from sentinel.text.words import STOP_WORDS

_WORD = re.compile(r"[^\W_]+")
_MOST_CHARACTERS_PER_TOKEN = 12
_UNRELATED_TEXTS = (
    "Should we renew the supplier's contract?",
    "The river floods the valley every spring.",
    "A database backup failed during the night.",
    "She plays the violin in an orchestra.",
    "Bake the bread until the crust is brown.",
)


class Embedder:
    def __init__(self, model: str, threads: int = 1) -> None:
        from tokenizers import Truncation

        self._model = load_model(model, threads=threads)
        self._truncation = Truncation
        self._unknown_ids = {self._model.tokenizer.token_to_id(name) for name in ("[UNK]", "<unk>")}
        try:
            probes = [self.embed(text, tokens=16) for text in _UNRELATED_TEXTS]
        except Exception as error:  # onnxruntime's errors have no narrower common base.
            raise SetupError(f"The model {model!r} does not embed text: {error}") from error
        units = np.array(probes) / np.linalg.norm(probes, axis=1, keepdims=True)
        chance = (units @ units.T)[np.triu_indices(len(probes), 1)]
        # Near 0 for some models and 0.7 for others; scores are measured up from it.
        self.chance_cosine = float(np.clip(np.mean(chance), 0, 0.95))

    def embed(self, text: str, *, tokens: int, verbatim_words: int = 0) -> NDArray[np.int8]:
        """Over budget, only content words not yet seen follow the first `verbatim_words`."""
        ids = self._ids(text[: tokens * _MOST_CHARACTERS_PER_TOKEN], tokens + 1)
        if len(ids) > tokens or len(text) > tokens * _MOST_CHARACTERS_PER_TOKEN:
            ids = self._ids(_gist(text, verbatim_words, tokens) or text, tokens)
        output = self._model.run(ids)
        return quantize(output.mean(axis=0) if output.ndim > 1 else output)

    def can_read(self, text: str) -> bool:
        """False for a script that the model doesn't know, in which all texts look alike to it."""
        if text.isascii():
            return _WORD.search(text) is not None
        words = _WORD.findall(text[:200])
        ids = self._model.tokenizer.encode(" ".join(words), add_special_tokens=False).ids
        if 5 * sum(token in self._unknown_ids for token in ids) >= len(ids):
            return False
        foreign = [word for word in words if not word.isascii()]
        # Spelling a word out letter by letter is no better; a Han character is a word of its own.
        letters = sum(len(word) * (2 if UNSPACED.match(word) else 1) for word in words)
        return 2 * len(foreign) < len(words) or letters > 1.5 * len(ids)

    def _ids(self, text: str, limit: int) -> list[int]:
        return self._model.tokenizer.encode(
            text, encode_special_tokens=True, truncation=self._truncation(max_length=limit)
        ).ids


def _gist(text: str, verbatim_words: int, most_words: int) -> str:
    kept = text.split(maxsplit=verbatim_words)
    rest = kept.pop() if len(kept) > verbatim_words else ""
    seen = set(_WORD.findall(" ".join(kept).lower()))
    for match in _WORD.finditer(rest):
        word = match[0].lower()
        if word not in seen and word not in STOP_WORDS and not word.isdigit():
            seen.add(word)
            kept.append(match[0])
            if len(kept) >= most_words:
                break
    return " ".join(kept)
