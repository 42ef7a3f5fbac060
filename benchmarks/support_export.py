"""Export an entailment model to ONNX, as a folder for SENTINEL_SUPPORT_CHECKER.

Sentinel has no torch, so run this from an environment of its own:

    pip install torch transformers onnx sentencepiece
    python benchmarks/support_export.py FOLDER [MODEL]
"""

import sys
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

INPUTS = ["input_ids", "attention_mask"]


def export(folder, name="cross-encoder/nli-deberta-v3-xsmall"):
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSequenceClassification.from_pretrained(name).eval()
    tokenizer.save_pretrained(folder)
    model.config.save_pretrained(folder)
    example = tokenizer("The vendor kept the data.", "The data was kept.", return_tensors="pt")
    inputs = INPUTS + ["token_type_ids"] * (getattr(model.config, "type_vocab_size", 0) > 1)
    torch.onnx.export(
        model,
        tuple(example[one] for one in inputs),
        str(Path(folder) / "model.onnx"),
        input_names=inputs,
        output_names=["logits"],
        dynamic_axes={one: {0: "batch", 1: "tokens"} for one in inputs},
        dynamo=False,
    )


if __name__ == "__main__":
    export(*sys.argv[1:])
