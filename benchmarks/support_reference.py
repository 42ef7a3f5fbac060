"""The published entailment model's readings, which tests/llm/test_entailment.py holds ours to.

Sentinel has no torch, so run this from an environment of its own:

    pip install torch transformers sentencepiece
    python benchmarks/support_reference.py
"""

from transformers import AutoModelForSequenceClassification, AutoTokenizer

NAME = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
KEPT = "The vendor kept the data."
PAIRS = [
    (KEPT, "The data was kept."),
    (KEPT, "The vendor deleted the data."),
    ("The audit began in spring. " * 40 + KEPT, "The vendor was fined."),
]

if __name__ == "__main__":
    tokenizer = AutoTokenizer.from_pretrained(NAME)
    model = AutoModelForSequenceClassification.from_pretrained(NAME).float().eval()
    labels = [model.config.label2id[label] for label in ("entailment", "contradiction")]
    chances = (model(**tokenizer(*pair, return_tensors="pt")).logits.softmax(1) for pair in PAIRS)
    print([[round(one[0, label].item(), 3) for label in labels] for one in chances])
