"""When two questions are the same one."""

import hashlib
import json
from collections.abc import Iterable

import rfc8785

from sentinel.schemas.decision import DecisionKind, Facts
from sentinel.text.normalise import normalise


def query_hash(question: str) -> str:
    return hashlib.sha256(normalise(question).encode()).hexdigest()


def matter_hash(question: str, facts: Facts | None) -> str:
    as_javascript_reads_them = json.loads(json.dumps(facts or {}), parse_int=float)
    return hashlib.sha256(
        rfc8785.dumps([normalise(question), as_javascript_reads_them])
    ).hexdigest()


def retention_key(
    question: str, facts: Facts | None, scopes: Iterable[str], kind: DecisionKind = "decision"
) -> str:
    """Decisions that share this share one live memory."""
    return hashlib.sha256(
        rfc8785.dumps([matter_hash(question, facts), sorted(scopes), kind])
    ).hexdigest()
