"""Which precedents count, and the risk that they give."""

from collections.abc import Sequence
from dataclasses import dataclass

from sentinel.citations.check import CLOSE_SHARE_OF_BEST, CLOSELY_RELATED
from sentinel.schemas.decision import Question
from sentinel.schemas.fields import RISK_RANK, RiskLevel
from sentinel.schemas.memory import Recalled
from sentinel.text.normalise import normalise

_REVIEWED = ("approved", "corrected")


@dataclass(frozen=True, kw_only=True)
class Grounds:
    """`ruling` is a reviewer's decision on this very question; `rated_by` gave the risk."""

    evidence: list[Recalled]
    unreviewed: list[Recalled]
    close: list[Recalled]
    ruling: Recalled | None
    rated_by: Recalled | None

    @property
    def risk_level(self) -> RiskLevel:
        return (self.rated_by and self.rated_by.risk_level) or "UNKNOWN"

    @property
    def graver(self) -> list[Recalled]:
        """HIGH and CRITICAL precedents that the rating stays below."""
        floor = max(RISK_RANK[self.risk_level], RISK_RANK["MEDIUM"])
        return [memory for memory in self.evidence if rank(memory) > floor]

    @property
    def confidence(self) -> float:
        """How directly history bears on the rating. It orders answers; it is no probability."""
        if self.rated_by is None:
            return 0.2 if self.evidence else 0.0
        if self.rated_by is self.ruling:
            return 0.6 if self.graver else 0.85
        rated = [memory for memory in self.close if rank(memory)]
        agreeing = sum(memory.risk_level == self.risk_level for memory in rated) / len(rated)
        return round(0.2 + 0.4 * self.rated_by.similarity + 0.15 * agreeing, 2)


def weigh(question: Question, history: Sequence[Recalled], same_matter: set[str]) -> Grounds:
    evidence = [memory for memory in history if memory.review_status in (None, *_REVIEWED)]
    close = _close(question, evidence)
    rulings = [memory for memory in evidence if _rules_on(question, memory, same_matter)]
    ruling = max(rulings, key=lambda memory: memory.recorded_at, default=None)
    rated = [memory for memory in close if _can_rate(memory)]
    if ruling and rank(ruling):
        # The reviewer weighed what was known then, but nothing graver that has happened since.
        since = [memory for memory in rated if _is_later(memory, ruling)]
        rated = [ruling, *(memory for memory in since if rank(memory) > rank(ruling))]
    return Grounds(
        evidence=evidence,
        unreviewed=[memory for memory in history if memory.is_unreviewed],
        close=close,
        ruling=ruling,
        rated_by=max(rated, key=rank, default=None),
    )


def rank(memory: Recalled) -> int:
    return RISK_RANK[memory.risk_level or "UNKNOWN"]


def _close(question: Question, evidence: list[Recalled]) -> list[Recalled]:
    def from_similarity(least: float) -> list[Recalled]:
        return [
            memory
            for memory in evidence
            if memory.similarity >= least
            or (question.incident_id and question.incident_id in (memory.id, memory.incident_id))
        ]

    least = CLOSE_SHARE_OF_BEST * max((memory.similarity for memory in evidence), default=0)
    close = from_similarity(least)
    if any(rank(memory) > RISK_RANK["LOW"] for memory in close):
        return close
    # Before settling for LOW or UNKNOWN, look as far as the check for overlooked precedents does.
    return from_similarity(min(least, CLOSELY_RELATED))


def _can_rate(memory: Recalled) -> bool:
    # A faint likeness to something harmless is no ground for calling a proposal harmless.
    if memory.risk_level == "LOW":
        return memory.similarity >= CLOSELY_RELATED
    return rank(memory) > 0


def _is_later(memory: Recalled, ruling: Recalled) -> bool:
    return (memory.occurred_at or memory.recorded_at) > ruling.recorded_at


def _rules_on(question: Question, memory: Recalled, same_matter: set[str]) -> bool:
    if memory.review_status not in _REVIEWED or memory.decision_id not in same_matter:
        return False
    # One incident raises many questions, and recurrence counts them all as one matter.
    return not question.incident_id or normalise(question.question) in normalise(memory.text)
