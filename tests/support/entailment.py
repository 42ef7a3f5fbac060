"""A tiny ONNX entailment model, whose verdict is set by marker words anywhere in its input."""

import json

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save

LABELS = ("CONTRADICTION", "ENTAILMENT", "NEUTRAL")
LOGITS = {
    "[UNK]": [0, 0, 0],
    "[SEP]": [0, 0, 0],
    "indeed": [0, 12, 0],
    "hardly": [12, 0, 0],
    "elsewhere": [0, 0, 12],
}
# In the tokenizer but not in the model, so that reading it fails inside onnxruntime.
BREAKS_THE_MODEL = "kaboom"


def write_entailment_model(folder, labels=LABELS):
    table = numpy_helper.from_array(np.array(list(LOGITS.values()), np.float32), "table")
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["table", "input_ids"], ["each"]),
            helper.make_node("ReduceMax", ["each"], ["logits"], axes=[1], keepdims=0),
        ],
        "entailment",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, 3])],
        [table],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    save(model, folder / "model.onnx")
    vocabulary = {word: at for at, word in enumerate([*LOGITS, BREAKS_THE_MODEL])}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 1], "cls": ["[SEP]", 1]},
        "model": {
            "type": "WordPiece",
            "vocab": vocabulary,
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "config.json").write_text(json.dumps({"id2label": dict(enumerate(labels))}))
    return str(folder)
