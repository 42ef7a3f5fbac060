"""Choosing, from each memory, what bears on the question and what gives the reason."""

import math
import re
from collections import Counter
from dataclasses import dataclass

from sentinel.decisions.precedent.statements import Statement, statements_of
from sentinel.decisions.precedent.terms import searchable
from sentinel.schemas.memory import Recalled
from sentinel.text.sentences import sentence_spans

LONGEST_QUOTE = 500
_USUAL_SENTENCE = 160
_EXCERPT_WEIGHT = 1.3
_RULE_WEIGHT = 1.6
_NEAR_CHARACTERS = 1_500
_STATUS_CHARACTERS = 8_000
_OPENING_STATEMENTS = 3
_OBLIGES = re.compile(rb" (?:must|shall|never|prohibited|forbidden|mandatory|required|may not) ")
_EXPLAINS = re.compile(rb" (?:because|rationale|reason|root cause|caused by|due to|why) ")
_DECIDES = re.compile(
    rb"^ +decision +$| (?:recommend\w*|decided|we will|rejected|declined|agreed) "
)
_NOT_ADOPTED = "rejected|declined|denied|withdrawn|abandoned|deprecated|cancell?ed|won.t (?:do|fix)"
_TURNS_DOWN = re.compile(f" (?:{_NOT_ADOPTED}) ".encode())
_STATUS_NOT_IN_FORCE = re.compile(
    r"^[-*#|_ \t]{0,12}(?:status|state|resolution|outcome|decision)[*_:|\s]{1,80}"
    rf"(?:{_NOT_ADOPTED}|proposed|draft|deferred|obsolete)\b(?![ \t]+(?:the|an?)\b).{{0,200}}$",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class Quoted:
    """`quotes` are the memory's exact words; `reading` joins them, marking what is left out."""

    memory: Recalled
    quotes: list[str]
    reading: str


@dataclass(slots=True)
class _Candidate:
    statement: Statement
    words: bytes
    shared: list[bytes]


def choose_passages(memories: list[Recalled], terms: list[bytes]) -> list[Quoted]:
    candidates = [_candidates(memory, terms) for memory in memories]
    holding = Counter(term for some in candidates for one in some for term in one.shared)
    total = sum(map(len, candidates))
    weights = {term: math.log(2 + total / count) for term, count in holding.items()}
    return [
        _quoted(memory, _ruling(memory) if memory.decision_id else _choose(memory, some, weights))
        for memory, some in zip(memories, candidates, strict=True)
    ]


def opening_of(memory: Recalled) -> Quoted:
    """What a record is about: how it starts, and the reason that it gives."""
    text = memory.text[:_NEAR_CHARACTERS]
    sentences = [text[start:end].lstrip("# ") for start, end in sentence_spans(text)]
    if len(text) < len(memory.text):
        sentences = sentences[:-1]
    statements = [one.text for one in statements_of(memory, []) if one.is_substantive]
    reasons = [one for one in statements if _EXPLAINS.search(searchable(one[:LONGEST_QUOTE]))]
    chosen = [*sentences[:1], *statements[:_OPENING_STATEMENTS], *reasons[:1]]
    status = _status_not_in_force(memory)
    if not any(one in status or status in one for one in chosen):
        chosen.append(status)
    return _quoted(memory, sorted(filter(None, chosen), key=memory.text.find))


def _candidates(memory: Recalled, terms: list[bytes]) -> list[_Candidate]:
    statements = [] if memory.decision_id else statements_of(memory, terms)
    candidates = []
    for statement in [one for one in statements if one.is_substantive] or statements:
        words = searchable(" ".join(part[:LONGEST_QUOTE] for part in statement.parts))
        candidates.append(_Candidate(statement, words, [term for term in terms if term in words]))
    return candidates


def _ruling(decision: Recalled) -> list[str]:
    """A retained decision opens with what was asked and advised; the reviewer's why follows."""
    lines = [line.strip() for line in decision.text.splitlines() if line.strip()]
    return lines[:2] + [line for line in lines[2:] if _EXPLAINS.search(searchable(line))][:1]


def _choose(
    memory: Recalled, candidates: list[_Candidate], weights: dict[bytes, float]
) -> list[str]:
    if not candidates:
        return []
    is_policy = memory.category == "policy"

    def bearing(one: _Candidate) -> tuple[float, bool]:
        score = sum(weights[term] for term in one.shared)
        score /= max(1, min(len(one.statement.text), LONGEST_QUOTE) / _USUAL_SENTENCE) ** 0.5
        if one.statement.is_in_excerpt:
            score *= _EXCERPT_WEIGHT
        # A policy states its rule first, or in so many words; the rest is discussion.
        if score and is_policy and (one is candidates[0] or _OBLIGES.search(one.words)):
            score *= _RULE_WEIGHT
        return score, one.statement.is_in_excerpt

    best = max(candidates, key=bearing)
    chosen = [best]
    for cue in () if is_policy else (_DECIDES, _EXPLAINS):
        chosen += _cued(cue, candidates, chosen)
    # A rejected proposal still says "we will", so it is never quoted without its status.
    status = _status_not_in_force(memory)
    if status:
        chosen += _cued(_TURNS_DOWN, candidates, chosen)
    chosen.sort(key=lambda one: one.statement.start)
    parts = [part for one in chosen for part in one.statement.parts]
    if status and not any(part in status or status in part for part in parts):
        start = memory.text.find(status)
        parts.insert(sum(memory.text.find(part) < start for part in parts), status)
    return parts


def _status_not_in_force(memory: Recalled) -> str:
    found = _STATUS_NOT_IN_FORCE.search(memory.text[:_STATUS_CHARACTERS])
    return found[0].lstrip("-*# ").strip() if found else ""


def _cued(
    cue: re.Pattern[bytes], candidates: list[_Candidate], chosen: list[_Candidate]
) -> list[_Candidate]:
    """The opening of a section with this cue, or a sentence with it near the best one."""
    headings = {one.statement.heading for one in candidates}
    cued_headings = {heading for heading in headings if cue.search(searchable(heading))}
    if any(one.statement.heading in cued_headings or cue.search(one.words) for one in chosen):
        return []
    return [one for one in candidates if one.statement.heading in cued_headings][:1] or [
        one
        for one in candidates
        if abs(one.statement.start - chosen[0].statement.start) <= _NEAR_CHARACTERS
        and cue.search(one.words)
    ][:1]


def _quoted(memory: Recalled, sentences: list[str]) -> Quoted:
    sentences = list(dict.fromkeys(sentences)) or [memory.text.strip()]
    quotes = [_shortened(sentence) for sentence in sentences]
    reading, end = "", None
    for sentence, quote in zip(sentences, quotes, strict=True):
        start = memory.text.find(quote, end)
        if end is not None and memory.text[end:start].strip() and not reading.endswith("…"):
            reading += " …"
        elif reading[-1:].isalnum() and "\n" in memory.text[end:start] and quote[:1].isupper():
            # A title has no full stop, and would run into the line below it.
            reading += " —"
        reading += f" {quote}" if quote == sentence else f" {quote} …"
        end = start + len(quote)
    return Quoted(memory, quotes, " ".join(reading.split()))


def _shortened(sentence: str) -> str:
    if len(sentence) <= LONGEST_QUOTE:
        return sentence
    head = sentence[: LONGEST_QUOTE + 1]
    return head.rstrip() if head[-1].isspace() else head.rsplit(None, 1)[0][:LONGEST_QUOTE]
