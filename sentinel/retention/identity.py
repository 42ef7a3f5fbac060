"""When two questions are the same one: exactly, but for case and white space."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

import rfc8785

from sentinel.schemas.caller import SERVER_KEYS
from sentinel.schemas.decision import Answer, Facts, Question
from sentinel.text.normalise import normalise


def query_hash(question: str) -> str:
    return hashlib.sha256(normalise(question).encode()).hexdigest()


def matter_hash(question: str, facts: Facts | None) -> str:
    as_javascript_reads_them = json.loads(json.dumps(facts or {}), parse_int=float)
    return _hash([normalise(question), as_javascript_reads_them])


def question_key(asked: Question | Answer) -> str:
    """Return what names a question: its words, its facts and the decision that it follows."""
    own = matter_hash(asked.question, asked.facts)
    return _hash([own, asked.follows]) if asked.follows else own


def retention_key(answer: Answer, scopes: Iterable[str], audience: str) -> str:
    """Return the key of a decision's memory. Decisions that share it share one live memory."""
    person = [] if audience == SERVER_KEYS else [audience]
    return _hash([question_key(answer), sorted(scopes), answer.kind, *person])


def _hash(value: Any) -> str:
    return hashlib.sha256(rfc8785.dumps(value)).hexdigest()
