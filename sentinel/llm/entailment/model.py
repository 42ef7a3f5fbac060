"""An ONNX model that says whether one text follows from another."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np

from sentinel.errors import InvalidInputError, SetupError
from sentinel.llm.entailment.build import DEFAULT_MODEL, build, built_folder
from sentinel.onnx_models import ONNX_FILES, load_model, model_file, optional_model_file

if TYPE_CHECKING:
    from numpy.typing import NDArray

# A premise and a hypothesis.
Pair = tuple[str, str]

_MOST_TOKENS = 512
_SHORTEST_PREMISE_CHARACTERS = 200


class Reading(NamedTuple):
    """How likely a hypothesis is to follow, and to be contradicted (0 from a two-label model)."""

    follows: float
    contradicts: float


class _Config(msgspec.Struct):
    id2label: dict[int, str] = {}


class _Encoded(NamedTuple):
    pair: int
    ids: Sequence[int]
    type_ids: Sequence[int]


@cache
def load_entailment_model(model: str) -> "EntailmentModel":
    """A hub name or a folder, loaded once in a process. One with no ONNX file is built first."""
    if model != DEFAULT_MODEL and not built_folder(model).is_dir():
        _labels_of(model)
        if optional_model_file(model, *ONNX_FILES):
            return EntailmentModel(model)
    return EntailmentModel(str(build(model)), takes_batches=True)


class EntailmentModel:
    """Loading and `read` both block. Safe to share between threads.

    Only Sentinel's own graph `takes_batches`: in others, a result may depend on its neighbours.
    """

    def __init__(self, folder: str, *, takes_batches: bool = False) -> None:
        self._labels = _labels_of(folder)
        self._model = load_model(folder)
        self._takes_batches = takes_batches

    def read(self, pairs: Sequence[Pair]) -> list[Reading]:
        """A long premise is read in overlapping parts. No part of a hypothesis goes unread."""
        parts = [part for at, pair in enumerate(pairs) for part in self._encode(at, *pair)]
        logits = self._logits(parts)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        readings: list[list[Reading]] = [[] for _ in pairs]
        for part, row in zip(parts, odds / odds.sum(axis=1, keepdims=True), strict=True):
            chances = {label: float(row[at]) for label, at in self._labels.items()}
            readings[part.pair].append(
                Reading(chances["entailment"], chances.get("contradiction", 0.0))
            )
        # The part that has most to say, either way, speaks for the whole.
        return [max(each, key=max) for each in readings]

    def _encode(self, at: int, premise: str, hypothesis: str) -> list[_Encoded]:
        pair = self._model.tokenizer.encode((premise, hypothesis), encode_special_tokens=True)
        if len(pair.ids) <= _MOST_TOKENS:
            return [_Encoded(at, pair.ids, pair.type_ids)]
        if len(premise) <= _SHORTEST_PREMISE_CHARACTERS:
            raise InvalidInputError("A sentence is too long for the entailment model.")
        part = len(premise) * 3 // 5
        return [
            *self._encode(at, premise[:part], hypothesis),
            *self._encode(at, premise[-part:], hypothesis),
        ]

    def _logits(self, parts: Sequence[_Encoded]) -> "NDArray[Any]":
        if not self._takes_batches:
            return np.array([self._model.run(part.ids, part.type_ids) for part in parts])
        ids = np.zeros((len(parts), max(len(part.ids) for part in parts)), np.int64)
        mask = np.zeros_like(ids)
        for row, part in enumerate(parts):
            ids[row, : len(part.ids)], mask[row, : len(part.ids)] = part.ids, 1
        inputs = {"input_ids": ids, "attention_mask": mask}
        return np.asarray(self._model.session.run(None, inputs)[0])


def _labels_of(model: str) -> dict[str, int]:
    try:
        config = msgspec.json.decode(model_file(model, "config.json").read_bytes(), type=_Config)
    except msgspec.DecodeError as error:
        raise SetupError(f"The config.json of {model!r} is not valid: {error}") from error
    labels = {label.casefold(): at for at, label in config.id2label.items()}
    if "entailment" not in labels:
        raise SetupError(
            f"The model {model!r} is not an entailment model: no label in its config.json is "
            "named 'entailment'."
        )
    return labels
