"""Real sentences from the evaluation data: breach reports, policies, decision records, controls."""

import csv
import gzip
import hashlib
import json
import re
from pathlib import Path

from sentinel.text.sentences import sentence_spans

DATA = Path(__file__).parents[2] / "shared" / "data"
_PLAIN_SENTENCE = re.compile(r"[A-Z][A-Za-z0-9 ,.;:()'’$%/-]{45,230}\.")


def real_sentences():
    """For each collection, its sentences under a digest that is the same on every machine."""
    return {
        collection: dict(sorted((digest(one), one) for text in texts for one in _sentences(text)))
        for collection, texts in _texts().items()
    }


def digest(sentence):
    return hashlib.sha256(sentence.encode()).hexdigest()[:10]


def _sentences(text):
    found = (" ".join(text[start:end].split()) for start, end in sentence_spans(text))
    return filter(_PLAIN_SENTENCE.fullmatch, found)


def _texts():
    history = DATA / "history"
    with (history / "hhs-breach-report.csv").open(encoding="mac_roman", newline="") as file:
        breaches = [row["Web Description"] for row in csv.DictReader(file)]
    with gzip.open(DATA / "recall/nist-controls/memories.jsonl.gz") as file:
        controls = [json.loads(line)["text"] for line in file]
    return {
        "breaches": breaches,
        "policies": [p.read_text("utf-8") for p in history.glob("policies-tailscale/*/*.md")],
        "decisions": [p.read_text("utf-8") for p in history.glob("adr-govuk-aws/*.md")],
        "controls": controls,
    }
