"""A DeBERTa-v3 classifier as an 8-bit ONNX graph, written from its weights with no torch.

It is faster and steadier than an exported graph. Each token is rounded on its own scale, so a
pair's result doesn't depend on its batch. Padding is dropped outside attention, and the projections
of relative positions are computed here, once.
"""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
import onnx
from msgspec import Struct
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Array = NDArray[Any]

_CONTRIBUTED = {"FusedMatMul", "MatMulIntegerToFloat", "BiasGelu"}
# Full-range weights overflow on processors with AVX2 and no VNNI.
_WEIGHT_LEVELS = 63
_EMBEDDING_LEVELS = 127


class Architecture(Struct):
    """The fields of config.json that shape the graph. Decoding refuses any other kind of model."""

    model_type: Literal["deberta-v2"]
    norm_rel_ebd: Literal["layer_norm"]
    share_att_key: Literal[True]
    position_biased_input: Literal[False]
    hidden_size: int
    num_attention_heads: int
    num_hidden_layers: int
    layer_norm_eps: float
    max_position_embeddings: int
    position_buckets: int
    conv_kernel_size: Literal[0] = 0


class _Batch(NamedTuple):
    """Values that every layer shares, by their names in the graph."""

    slots: str  # For each place in the padded batch, its token's row.
    places: str  # The reverse.
    firsts: str  # The place of each pair's first token.
    padding: str
    nearest: str  # The range of position buckets in use.
    farthest: str
    by_pair: str  # A shape: heads x pairs x the rest.
    from_queries: str  # For each score, where its query's product with a position is.
    from_keys: str


def deberta_graph(shape: Architecture, weights: Callable[[str], Array]) -> onnx.ModelProto:
    """The model, from `input_ids` and `attention_mask` to `logits`. `weights` copies a tensor."""
    return _Writer(shape, weights).model()


class _Writer:
    def __init__(self, shape: Architecture, weights: Callable[[str], Array]) -> None:
        self._shape = shape
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def model(self) -> onnx.ModelProto:
        op, batch = self._op, self._batch()
        hidden = self._embed(op("Gather", op("Reshape", "input_ids", [-1]), batch.places))
        last = self._shape.num_hidden_layers - 1
        for layer in range(last + 1):
            hidden = self._layer(f"deberta.encoder.layer.{layer}", hidden, batch, layer == last)
        pooled = self._gelu(hidden, "pooler.dense")
        weight, bias = self._weights("classifier.weight"), self._weights("classifier.bias")
        op("Gemm", pooled, weight, bias, transB=1)
        self._nodes[-1].output[0] = "logits"
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["pairs", "tokens"])
            for name in ("input_ids", "attention_mask")
        ]
        logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["pairs", len(bias)])
        graph = helper.make_graph(self._nodes, "deberta", inputs, [logits], self._constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def _batch(self) -> _Batch:
        op = self._op
        size = op("Shape", "attention_mask")
        pairs, tokens = op("Gather", size, 0), op("Gather", size, 1)
        is_token = op("Reshape", "attention_mask", [-1])
        along = op("Range", 0, tokens, 1)
        down = op("Unsqueeze", along, [1])
        most = self._shape.max_position_embeddings
        buckets = op("Gather", self._buckets(), op("Add", op("Sub", down, along), most))
        nearest = op("ReduceMin", buckets, [0, 1], keepdims=0)
        farthest = op("Add", op("ReduceMax", buckets, [0, 1], keepdims=0), 1)
        width, buckets = op("Sub", farthest, nearest), op("Sub", buckets, nearest)
        by_pair = op(
            "Concat", [self._shape.num_attention_heads], op("Unsqueeze", pairs, [0]), [-1], axis=0
        )

        def picks(token: str) -> str:
            flat = op("Reshape", op("Add", op("Mul", token, width), buckets), [-1])
            return op("Expand", op("Cast", flat, to=TensorProto.INT32), op("Abs", by_pair))

        is_padding = op("Cast", op("Sub", 1, "attention_mask"), to=TensorProto.FLOAT)
        return _Batch(
            slots=op("Reshape", op("Sub", op("CumSum", is_token, 0), 1), size),
            places=op("Reshape", op("NonZero", is_token), [-1]),
            firsts=op("Mul", op("Range", 0, pairs, 1), tokens),
            padding=op("Unsqueeze", op("Mul", is_padding, np.float32(-1e9)), [0, 2]),
            nearest=op("Unsqueeze", nearest, [0]),
            farthest=op("Unsqueeze", farthest, [0]),
            by_pair=by_pair,
            from_queries=picks(down),
            from_keys=picks(along),
        )

    def _buckets(self) -> Array:
        """Each distance's row of the position table: its own when near, and shared when far."""
        most, span = self._shape.max_position_embeddings, self._shape.position_buckets
        distance, near = np.arange(-most, most), span // 2
        stretch = np.log(np.maximum(abs(distance), near) / near) / math.log((most - 1) / near)
        far = np.sign(distance) * (np.ceil(stretch * (near - 1)) + near)
        bucket = np.where(abs(distance) <= near, distance, far)
        return np.asarray(np.clip(bucket + span, 0, 2 * span - 1), np.int64)

    def _embed(self, ids: str) -> str:
        op = self._op
        table = self._weights("deberta.embeddings.word_embeddings.weight")
        rounded, steps = _rounded(table, _EMBEDDING_LEVELS)
        rows = op("Cast", op("Gather", rounded, ids), to=TensorProto.FLOAT)
        rows = op("Mul", rows, op("Gather", steps[:, None], ids))
        return self._normalise(rows, "deberta.embeddings.LayerNorm")

    def _layer(self, name: str, hidden: str, batch: _Batch, is_last: bool) -> str:
        op = self._op
        context = self._attend(f"{name}.attention.self", hidden, batch)
        if is_last:  # Only each pair's first token is classified.
            hidden = op("Gather", hidden, op("Gather", batch.slots, 0, axis=1))
        context = op("Gather", context, batch.firsts if is_last else batch.places)
        attended = self._linear(context, f"{name}.attention.output.dense")
        hidden = self._normalise(op("Add", hidden, attended), f"{name}.attention.output.LayerNorm")
        output = self._linear(
            self._gelu(hidden, f"{name}.intermediate.dense"), f"{name}.output.dense"
        )
        return self._normalise(op("Add", hidden, output), f"{name}.output.LayerNorm")

    def _attend(self, name: str, hidden: str, batch: _Batch) -> str:
        """Attention over content and relative position, as heads x pairs x tokens x features."""
        op, heads = self._op, self._shape.num_attention_heads

        def by_head(projection: str) -> str:
            padded = op("Gather", self._linear(hidden, f"{name}.{projection}"), batch.slots)
            return op("Transpose", op("Reshape", padded, [0, 0, heads, -1]), perm=[2, 0, 1, 3])

        def with_positions(tokens: str, projection: str, picks: str) -> str:
            table = self._positions(f"{name}.{projection}")
            used = op("Slice", table, batch.nearest, batch.farthest, [2])
            products = op("MatMul", op("Reshape", tokens, [heads, -1, table.shape[1]]), used)
            return op("GatherElements", op("Reshape", products, batch.by_pair), picks, axis=2)

        queries, keys, values = map(by_head, ("query_proj", "key_proj", "value_proj"))
        content = op("FusedMatMul", queries, keys, transB=1)
        position = op(
            "Add",
            with_positions(queries, "key_proj", batch.from_queries),
            with_positions(keys, "query_proj", batch.from_keys),
        )
        scores = op("Add", content, op("Reshape", position, op("Shape", content)))
        scale = np.float32((3 * self._shape.hidden_size / heads) ** -0.5)
        shares = op("Softmax", op("Add", op("Mul", scores, scale), batch.padding))
        context = op("Transpose", op("MatMul", shares, values), perm=[1, 2, 0, 3])
        return op("Reshape", context, [-1, self._shape.hidden_size])

    def _positions(self, projection: str) -> Array:
        """The position table through one projection, as heads x features x buckets."""
        table = self._weights("deberta.encoder.rel_embeddings.weight")
        table = table - table.mean(1, keepdims=True)
        table /= np.sqrt(table.var(1, keepdims=True) + self._shape.layer_norm_eps)
        gain, shift = self._weight_and_bias("deberta.encoder.LayerNorm")
        weight, bias = self._weight_and_bias(projection)
        projected: Array = (table * gain + shift) @ weight.T + bias
        return projected.T.reshape(self._shape.num_attention_heads, -1, len(table))

    def _linear(self, rows: str, name: str) -> str:
        return self._op("Add", self._product(rows, name), self._weights(f"{name}.bias"))

    def _gelu(self, rows: str, name: str) -> str:
        return self._op("BiasGelu", self._product(rows, name), self._weights(f"{name}.bias"))

    def _product(self, rows: str, name: str) -> str:
        op, one, zero = self._op, np.float32(1), np.uint8(128)
        weight, weight_steps = _rounded(self._weights(f"{name}.weight"), _WEIGHT_LEVELS)
        steps = op("Div", op("ReduceMax", op("Abs", rows), [1]), np.float32(127))
        rounded = op("QuantizeLinear", op("Div", rows, steps), one, zero)
        return op(
            "Mul", op("MatMulIntegerToFloat", rounded, weight.T, one, weight_steps, zero), steps
        )

    def _normalise(self, rows: str, name: str) -> str:
        gain, shift = self._weight_and_bias(name)
        return self._op("LayerNormalization", rows, gain, shift, epsilon=self._shape.layer_norm_eps)

    def _weight_and_bias(self, name: str) -> tuple[Array, Array]:
        return self._weights(f"{name}.weight"), self._weights(f"{name}.bias")

    def _op(self, kind: str, *inputs: object, **attributes: Any) -> str:
        """Add a node, and return its output's name. An input that isn't a name is a constant."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        output = f"{kind}_{len(self._nodes)}"
        domain = "com.microsoft" if kind in _CONTRIBUTED else ""
        self._nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: object) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _rounded(matrix: Array, levels: int) -> tuple[Array, Array]:
    """Each row as whole numbers from -levels to levels, and the size of its step."""
    steps = np.maximum(np.maximum(matrix.max(1), -matrix.min(1)), 1e-8) / levels
    matrix /= steps[:, None]
    return np.rint(matrix, out=matrix).astype(np.int8), steps
