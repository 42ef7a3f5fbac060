"""Writes a BERT encoder's published weights as an 8-bit ONNX graph, for a model that has none."""

from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

from sentinel.errors import SetupError

_STANDARD = {"Add", "Cast", "Gather", "LayerNormalization", "Mul", "Shape", "Slice"}
# Full-range weights overflow on processors with AVX2 and no VNNI.
_WEIGHT_LEVELS = 63
_EMBEDDING_LEVELS = 127


class _Architecture(msgspec.Struct):
    """The fields of config.json that shape the graph. Decoding refuses any other kind of model."""

    model_type: Literal["bert"]
    hidden_act: Literal["gelu"]
    num_attention_heads: int
    num_hidden_layers: int
    layer_norm_eps: float = 1e-12
    position_embedding_type: Literal["absolute"] = "absolute"


def bert_graph(model: str, config: Path, weights: Path) -> bytes:
    """The serialised graph, from one sequence's `input_ids` to a vector for each token."""
    try:
        shape = msgspec.json.decode(config.read_bytes(), type=_Architecture)
        with safe_open(weights, "numpy") as tensors:
            return _BertWriter(shape, tensors).graph()
    except Exception as error:  # safetensors' errors have no narrower common base.
        raise SetupError(
            f"The model {model!r} has no ONNX file, and only a BERT model can do without: {error}"
        ) from error


class _BertWriter:
    def __init__(self, shape: _Architecture, tensors: Any) -> None:
        self._shape, self._tensors = shape, tensors
        self._prefix = "bert." if any(key.startswith("bert.") for key in tensors.keys()) else ""  # noqa: SIM118
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def graph(self) -> bytes:
        hidden = self._embeddings()
        for layer in range(self._shape.num_hidden_layers):
            hidden = self._layer(f"encoder.layer.{layer}", hidden)
        ids = helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])
        vectors = helper.make_tensor_value_info(hidden, TensorProto.FLOAT, [1, "tokens", "width"])
        graph = helper.make_graph(self._nodes, "bert", [ids], [vectors], self._constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        return bytes(
            helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
        )

    def _embeddings(self) -> str:
        op = self._op
        words, scales = _rounded(
            self._weight("embeddings.word_embeddings.weight"), _EMBEDDING_LEVELS
        )
        looked_up = op("Cast", op("Gather", words, "input_ids"), to=TensorProto.FLOAT)
        places = self._weight("embeddings.position_embeddings.weight")
        places += self._weight("embeddings.token_type_embeddings.weight")[0]
        summed = op(
            "Add",
            op("Mul", looked_up, op("Gather", scales, "input_ids")),
            op("Slice", places, np.array([0]), op("Shape", "input_ids", start=1)),
        )
        norm = self._pair("embeddings.LayerNorm")
        return op("LayerNormalization", summed, *norm, epsilon=self._shape.layer_norm_eps)

    def _layer(self, name: str, hidden: str) -> str:
        parts = [
            self._linear(hidden, f"{name}.attention.self.{part}")
            for part in ("query", "key", "value")
        ]
        attended = self._op("MultiHeadAttention", *parts, num_heads=self._shape.num_attention_heads)
        hidden = self._residual(f"{name}.attention.output", attended, hidden)
        widened = self._op("Gelu", self._linear(hidden, f"{name}.intermediate.dense"))
        return self._residual(f"{name}.output", widened, hidden)

    def _residual(self, name: str, value: str, skipped: str) -> str:
        return self._op(
            "SkipLayerNormalization",
            *(self._linear(value, f"{name}.dense"), skipped, *self._pair(f"{name}.LayerNorm")),
            epsilon=self._shape.layer_norm_eps,
        )

    def _linear(self, value: str, name: str) -> str:
        weight, bias = self._pair(name)
        steps, scales = _rounded(weight, _WEIGHT_LEVELS)
        return self._op("DynamicQuantizeMatMul", value, steps.T, scales.ravel(), "", bias)

    def _pair(self, name: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self._weight(f"{name}.weight"), self._weight(f"{name}.bias")

    def _weight(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._tensors.get_tensor(self._prefix + name), np.float32)

    def _op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = []
        for each in inputs:
            if not isinstance(each, str):
                self._constants.append(numpy_helper.from_array(each, f"c{len(self._constants)}"))
            names.append(each if isinstance(each, str) else self._constants[-1].name)
        output, domain = f"v{len(self._nodes)}", "" if kind in _STANDARD else "com.microsoft"
        self._nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output


def _rounded(
    rows: NDArray[np.float32], levels: int
) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Each row as whole steps of its own scale. It overwrites `rows`, which may be very large."""
    largest = np.maximum(rows.max(axis=1, keepdims=True), -rows.min(axis=1, keepdims=True))
    scales = np.maximum(largest, 1e-9) / np.float32(levels)
    rows /= scales
    return np.rint(rows, out=rows).astype(np.int8), scales
