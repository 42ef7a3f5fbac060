"""Check Sentinel's evidence with nothing but Python 3. Every pack holds a copy, as verify.py.

    python3 verify.py FOLDER [CHECKPOINT]    an unzipped pack, and a checkpoint that you kept
    python3 verify.py FILE                   one decision's evidence, as JSON

It exits with 1, naming the fault, unless each record is what its event sealed, each event has its
hash, and the ledger is one chain that holds those events and passes through each checkpoint.
"""

from __future__ import annotations

import hashlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ANSWER_FIELDS = (
    *("id", "question", "facts", "trial", "asked_at", "asked_by"),
    *("outcome", "risk_level", "summary", "recommendation", "conditions"),
)
REVIEW_FIELDS = ("verdict", "by", "at", "rationale", "correction", "valid_until", "share")


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def hash_of(namespace: str, previous_hash: str, event: dict[str, Any]) -> str:
    seconds, _, fraction = event["at"].rstrip("Z").partition(".")
    hashed = [previous_hash, namespace, event["number"], f"{seconds}.{fraction:0<6}+00:00"]
    hashed += [event[name] for name in ("kind", "subject", "actor", "detail", "digest")]
    return sha256(json.dumps(hashed, ensure_ascii=False, separators=(",", ":")))


def decision_faults(evidence: dict[str, Any], chain: dict[int, str] | None) -> Iterator[str]:
    digests = {event["digest"] for event in evidence["events"]}
    reviews = {review["revision"]: review for review in evidence["reviews"]}
    if not any(sealed["record"] == "answer" for sealed in evidence["sealed"]):
        yield "it has no sealed answer"
    for sealed in evidence["sealed"]:
        kind, record = sealed["record"], json.loads(sealed["text"])
        if sha256(sealed["salt"] + sealed["text"]) not in digests:
            yield f"no event seals its {kind}"
        shown = evidence["decision"] if kind == "answer" else reviews.get(sealed["number"], {})
        for name in {"answer": ANSWER_FIELDS, "review": REVIEW_FIELDS}.get(kind, ()):
            if name in record and shown.get(name) != record[name]:
                yield f"the {name} of its {kind} is not what was sealed"
    for event in evidence["events"]:
        if link := event["link"]:
            if hash_of(evidence["namespace"], link["previous_hash"], event | link) != link["hash"]:
                yield f"event {link['number']} doesn't have its hash"
            if chain is not None and chain.get(link["number"]) != link["hash"]:
                yield f"event {link['number']} is not in the ledger"


def read_chain(ledger: Path, namespace: str, faults: list[str]) -> dict[int, str]:
    """Return each event's hash by its number. The first only gives the next its previous hash."""
    chain = {0: ""}
    with ledger.open(encoding="utf-8") as lines:
        for place, event in enumerate(map(json.loads, lines)):
            number, previous = event["number"], chain.get(event["number"] - 1)
            is_anchor = place == 0 and number > 1
            if not is_anchor and (
                previous is None or hash_of(namespace, previous, event) != event["hash"]
            ):
                faults.append(f"The ledger breaks at event {number}.")
            chain[number] = event["hash"]
    return chain


def check(path: Path, checkpoints: list[Path]) -> tuple[list[str], str]:
    """Return the faults, and a sentence on what was checked."""
    faults: list[str] = []
    chain = None
    if (path / "checkpoint.json").exists():
        namespace = _read(path / "checkpoint.json")["heads"][0]["namespace"]
        chain = read_chain(path / "ledger.jsonl", namespace, faults)
        for file in [path / "checkpoint.json", *checkpoints]:
            heads = [head for head in _read(file)["heads"] if head["namespace"] == namespace]
            if not heads or any(chain.get(one["event_count"]) != one["head_hash"] for one in heads):
                faults.append(f"The part of the ledger that is here doesn't pass through {file}.")
    elif checkpoints:
        faults.append("There is no ledger here to hold against the checkpoint.")
    files = sorted(path.glob("decisions/*.json")) if path.is_dir() else [path]
    if path.is_dir() and not (path / "index.html").exists():
        faults.append(f"{path} is not an unzipped pack.")
    for file in files:
        faults += [f"{file.name}: {fault}." for fault in decision_faults(_read(file), chain)]
    held = "There is no ledger here, so their place in it was not checked."
    if chain is not None:
        held = f"The ledger is whole up to event {max(chain)}, whose hash is {chain[max(chain)]}."
    return faults, f"Decisions that match their events: {len(files)}. {held}"


def _read(file: Path) -> Any:
    return json.loads(file.read_bytes())


if __name__ == "__main__":
    found, checked = check(Path(sys.argv[1] if sys.argv[1:] else "."), [*map(Path, sys.argv[2:])])
    sys.stdout.write("\n".join(found or [checked]) + "\n")
    sys.exit(bool(found))
