"""A summary that says what a record says, but turned round or with another number.

A summary may rightly go beyond its sources, so this is far narrower than the support check: only a
plain statement made wholly of one source sentence's words is held to that sentence.
"""

import re
from collections.abc import Iterator, Sequence

from sentinel.citations.default import compare
from sentinel.citations.evidence import describe_record
from sentinel.citations.support import Claim
from sentinel.citations.wording.lexicon import is_reporting, meaning_of
from sentinel.schemas.decision import Citation, DecisionWarning
from sentinel.schemas.memory import Recalled
from sentinel.text.sentences import sentence_spans
from sentinel.text.words import STOP_WORDS

_ADVICE_OR_GUESS = re.compile(
    r"\b(should|would|could|might|may|must|shall|can|cannot|will|if|unless|whether|until|now|yet|"
    r"longer|again|do not|don't)\b|\?|^(no|yes|never|avoid)\b",
    re.IGNORECASE,
)
_DENIALS = frozenset({"never", "didn", "wasn", "weren", "isn", "aren", "hasn", "hadn", "doesn"})
_WORD = re.compile(r"[^\W\d_]+")
_FEWEST_WORDS = 3
_LONGEST_SENTENCE = 400
_MOST_SENTENCES = 20


def contradictions(
    summary: str, evidence: Sequence[Recalled], citations: Sequence[Citation], facts: str
) -> Iterator[DecisionWarning]:
    statements = [one for one in _sentences(summary) if not _ADVICE_OR_GUESS.search(one)]
    if not statements:
        return
    by_id = {memory.id: memory for memory in evidence}
    texts = [(memory, memory.excerpt) for memory in evidence]
    texts += [(by_id[one.memory_id], one.quote) for one in citations if one.memory_id in by_id]
    ids = _meanings(" ".join(by_id))
    read: list[tuple[Recalled, str, set[str]]] = []
    for statement in statements[:_MOST_SENTENCES]:
        words = _topic_words(statement) - ids
        if len(words) < _FEWEST_WORDS or words <= _meanings(facts):
            continue
        read = read or [(memory, text, _meanings(text)) for memory, text in texts]
        conflicts = [
            (memory.id, _conflict(statement, memory, source, facts))
            for memory, text, meanings in read
            if words <= meanings
            for source in _sentences(text)
            if words <= _meanings(source)
        ]
        # Where records disagree with each other, the summary may side with either.
        if conflicts and all(conflict for _, conflict in conflicts):
            memory_id, conflict = conflicts[0]
            yield DecisionWarning(
                code="contradicts_history",
                detail=f"The summary restates {memory_id} wrongly. {conflict}",
                memory_id=memory_id,
            )


def _conflict(statement: str, memory: Recalled, source: str, facts: str) -> str | None:
    if " ".join(source.split()) in " ".join(statement.split()):
        return None
    record, around = describe_record(memory), memory.excerpt
    return compare(
        Claim(text=statement, passage=source, surroundings=around, record=record, facts=facts)
    ).conflict


def _sentences(text: str) -> list[str]:
    spans = sentence_spans(text)
    return [text[start:end] for start, end in spans if end - start <= _LONGEST_SENTENCE]


def _topic_words(statement: str) -> set[str]:
    words = (word for word in _WORD.findall(statement.lower()) if word not in _DENIALS)
    return _meanings(" ".join(word for word in words if not is_reporting(word)))


def _meanings(text: str) -> set[str]:
    """A word and its opposite are one topic: "approved" speaks of what was "declined"."""
    words = set(_WORD.findall(text.lower()))
    return {meaning_of(word).key for word in words if len(word) > 1 and word not in STOP_WORDS}
