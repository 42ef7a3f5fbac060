"""How an embedding model is meant to be used, from the files that sentence-transformers saves."""

import re
from typing import Any, Literal, NamedTuple

import msgspec

from sentinel.errors import SetupError
from sentinel.onnx_models import PINNED_REVISIONS, optional_model_file

Pooling = Literal["mean", "cls", "last"]

_POOLINGS: dict[str, Pooling] = {"cls_token": "cls", "cls": "cls", "lasttoken": "last"}
# The E5 family needs its prefixes, but names them only in its model cards.
_E5 = re.compile(r"(?<![a-z0-9])e5-(?:small|base|large)")


class ModelConfig(NamedTuple):
    pooling: Pooling
    query_prefix: str
    document_prefix: str


def read_model_config(model: str) -> ModelConfig:
    """A model that doesn't say gets mean pooling and no prefixes."""
    if model in PINNED_REVISIONS:
        return ModelConfig("mean", "", "")
    # config.json is fetched last, so once it is cached the hub needn't be asked for the others.
    download = optional_model_file(model, "config.json", download=False) is None
    pooling, usage, config = (
        _read(model, filename, download=download)
        for filename in (
            "1_Pooling/config.json",
            "config_sentence_transformers.json",
            "config.json",
        )
    )
    modes = [name.removeprefix("pooling_mode_") for name, is_on in pooling.items() if is_on is True]
    modes.append(str(pooling.get("pooling_mode")))
    prompts = usage.get("prompts") or {}
    names = f"{model} {config.get('_name_or_path')}".lower()
    if not any(prompts.values()) and _E5.search(names):
        prompts = {"query": "query: ", "passage": "passage: "}
    return ModelConfig(
        next((_POOLINGS[mode] for mode in modes if mode in _POOLINGS), "mean"),
        prompts.get("query") or "",
        prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or "",
    )


def _read(model: str, filename: str, *, download: bool) -> dict[str, Any]:
    path = optional_model_file(model, filename, download=download)
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, Any]) if path else {}
    except msgspec.DecodeError as error:
        raise SetupError(f"{filename} of the model {model!r} can't be read: {error}") from error
