"""An ONNX model that says whether one text follows from another."""

from typing import NamedTuple

import msgspec
import numpy as np

from sentinel.errors import InvalidInputError, SetupError
from sentinel.onnx_models import load_model, model_file

_MOST_TOKENS = 512
_SHORTEST_PREMISE_CHARACTERS = 200


class Entailment(NamedTuple):
    """Two probabilities. A model with two labels knows nothing of contradiction, and gives 0."""

    follows: float
    contradicts: float


class _Config(msgspec.Struct):
    id2label: dict[int, str] = {}


class EntailmentModel:
    """Loading and `read` both block. Safe to share between threads."""

    def __init__(self, model: str) -> None:
        try:
            config = msgspec.json.decode(
                model_file(model, "config.json").read_bytes(), type=_Config
            )
        except msgspec.DecodeError as error:
            raise SetupError(f"The config.json of {model!r} is not valid: {error}") from error
        self._labels = {label.casefold(): at for at, label in config.id2label.items()}
        if "entailment" not in self._labels:
            raise SetupError(
                f"The model {model!r} is not an entailment model: no label in its config.json is "
                "named 'entailment'."
            )
        self._model = load_model(model)

    def read(self, premise: str, hypothesis: str) -> Entailment:
        """A long premise is read in overlapping parts. No part of a hypothesis goes unread."""
        pair = self._model.tokenizer.encode((premise, hypothesis), encode_special_tokens=True)
        if len(pair.ids) > _MOST_TOKENS:
            if len(premise) <= _SHORTEST_PREMISE_CHARACTERS:
                raise InvalidInputError("The claim is too long for the entailment model.")
            part = len(premise) * 3 // 5
            return max(
                self.read(premise[:part], hypothesis), self.read(premise[-part:], hypothesis)
            )
        logits = self._model.run(pair.ids, pair.type_ids)
        odds = np.exp(logits - logits.max())
        chances = {label: float(odds[at] / odds.sum()) for label, at in self._labels.items()}
        return Entailment(chances["entailment"], chances.get("contradiction", 0.0))
