"""Which records are close to a question, and the risk that they give it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sentinel.citations.check import CLOSELY_RELATED
from sentinel.schemas.decision import Question
from sentinel.schemas.fields import RISK_RANK, RiskLevel
from sentinel.schemas.memory import Recalled
from sentinel.text.excerpts import ExcerptedMemory

_SHARE_OF_BEST = 0.75


@dataclass(frozen=True, kw_only=True)
class Rating:
    """A risk level carried forward from the gravest close record, `rated_by`."""

    close: list[ExcerptedMemory]
    rated_by: ExcerptedMemory | None
    # HIGH and CRITICAL records that were too distant to count.
    graver: list[ExcerptedMemory]

    @property
    def risk_level(self) -> RiskLevel:
        return (self.rated_by and self.rated_by.risk_level) or "UNKNOWN"

    @property
    def confidence(self) -> float:
        """How directly history bears on the rating. It orders answers; it is no probability."""
        if self.rated_by is None:
            return 0.2 if self.close else 0.0
        rated = [memory for memory in self.close if risk_rank(memory)]
        agreeing = sum(memory.risk_level == self.risk_level for memory in rated) / len(rated)
        return round(0.2 + 0.4 * self.rated_by.similarity + 0.15 * agreeing, 2)


def rate(question: Question, history: Sequence[ExcerptedMemory]) -> Rating:
    """Rate a question from source records alone: no earlier decision passes its risk on."""
    sources = [memory for memory in history if not memory.decision_id]
    close = _close(question, sources)
    rated_by = max(filter(_can_rate, close), key=risk_rank, default=None)
    floor = max(risk_rank(rated_by) if rated_by else 0, RISK_RANK["MEDIUM"])
    graver = [memory for memory in sources if risk_rank(memory) > floor]
    return Rating(close=close, rated_by=rated_by, graver=graver)


def risk_rank(memory: Recalled) -> int:
    return RISK_RANK[memory.risk_level or "UNKNOWN"]


def _close(question: Question, sources: list[ExcerptedMemory]) -> list[ExcerptedMemory]:
    def from_similarity(least: float) -> list[ExcerptedMemory]:
        return [
            memory
            for memory in sources
            if (memory.similarity >= least and memory.margin >= 0)
            or (question.incident_id and question.incident_id in (memory.id, memory.incident_id))
        ]

    least = _SHARE_OF_BEST * max((memory.similarity for memory in sources), default=0)
    close = from_similarity(least)
    if any(risk_rank(memory) > RISK_RANK["LOW"] for memory in close):
        return close
    # Before settling for LOW or UNKNOWN, look as far as the check for overlooked precedents does.
    return from_similarity(min(least, CLOSELY_RELATED))


def _can_rate(memory: Recalled) -> bool:
    # A faint likeness to something harmless is no ground for calling a proposal harmless.
    if memory.risk_level == "LOW":
        return memory.similarity >= CLOSELY_RELATED
    return risk_rank(memory) > 0
