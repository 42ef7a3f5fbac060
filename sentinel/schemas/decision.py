from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from sentinel.schemas import codec
from sentinel.schemas.fields import (
    MAX_FACTS_BYTES,
    MAX_FACTS_DEPTH,
    MAX_SAFE_INTEGER,
    Category,
    Label,
    Outcome,
    Prose,
    ReviewStatus,
    RiskLevel,
)
from sentinel.schemas.memory import Passage
from sentinel.schemas.recall import RecallOptions
from sentinel.schemas.review import ClauseText, Review

MOST_IDS_LISTED = 100

Facts = dict[str, Any]
RejectionReason = Literal["unknown_id", "quote_not_found", "unsupported"]
WarningCode = Literal[
    "no_history",
    "citation_rejected",
    "invented_reference",
    "uncited",
    "overlooked_precedent",
    "contradicts_history",
    "policy_expired",
    "history_cut",
    "unsupported_conclusion",
]
RetentionReason = Literal[
    "high_risk", "flagged", "reviewed", "low_signal", "held_for_review", "rejected"
]
DecisionKind = Literal["decision", "reflection"]


class Question(RecallOptions, kw_only=True):
    """A question, with recall's options. `facts` is what is true now, by the caller's system."""

    question: Prose
    facts: Facts | None = None
    incident_id: Label | None = None
    follows: Annotated[
        Label | None, Meta(description="The caller's earlier decision that this continues.")
    ] = None

    def __post_init__(self) -> None:
        if self.facts:
            _check_facts(self.facts)


def _check_facts(facts: Facts) -> None:
    if len(codec.encode(facts)) > MAX_FACTS_BYTES:
        raise ValueError(f"facts: Larger than {MAX_FACTS_BYTES // 1024} KiB")
    level: list[Any] = [facts]
    for _ in range(MAX_FACTS_DEPTH):
        inner = (item for one in level for item in (one.values() if isinstance(one, dict) else one))
        level = [item for item in inner if isinstance(item, dict | list)]
    if level:
        raise ValueError(f"facts: Nested more than {MAX_FACTS_DEPTH} levels deep")
    for path, leaf in codec.leaves(facts, "facts"):
        if isinstance(leaf, int) and abs(leaf) > MAX_SAFE_INTEGER:
            raise ValueError(f"{path}: An integer above 2^53 must be sent as a string")


class Citation(Struct, kw_only=True):
    """A citation that passed every check. `start` and `end` count UTF-16 code units."""

    memory_id: str
    version: int
    quote: str
    claim: str
    start: int
    end: int
    occurred_at: datetime | None
    support: float
    review_status: ReviewStatus | None = None
    title: str | None = None
    heading: str | None = None
    lead_in: str | None = None
    clause: ClauseText = None


class RejectedCitation(Struct, kw_only=True):
    memory_id: str
    quote: str
    claim: str
    reason: RejectionReason
    detail: str
    support: float | None = None


class DecisionWarning(Struct, kw_only=True):
    """A doubt about an answer. `sentence` is the answer's, and `clause` what it fails against."""

    code: WarningCode
    detail: str
    memory_id: str | None = None
    sentence: str | None = None
    clause: str | None = None


class HistoryEntry(Struct, kw_only=True):
    """A memory that the decision was shown, as it stood then."""

    id: str
    version: int
    excerpt: str
    occurred_at: datetime | None
    similarity: float
    category: Category
    risk_level: RiskLevel | None = None
    review_status: ReviewStatus | None = None
    source: str | None = None
    title: str | None = None
    passages: list[Passage] = []


class Recurrence(Struct, kw_only=True):
    """Earlier decisions on the same matter. `note` says it in words."""

    times_assessed: int = 0
    unresolved: int = 0
    first_asked_at: datetime | None = None
    decision_ids: list[str] = []
    note: str | None = None


class Retention(Struct, kw_only=True):
    retained: bool
    reason: RetentionReason
    memory_id: str | None = None


class Answer(Struct, kw_only=True):
    """What was asked and answered. It never changes once logged, except by erasure."""

    id: str
    kind: DecisionKind
    question: str
    facts: Facts | None
    incident_id: str | None
    options: RecallOptions
    trial: bool
    asked_at: datetime
    asked_by: str
    asked_via: str | None
    engine: Literal["model", "precedent"]
    model: str | None
    summary: str
    risk_level: RiskLevel
    confidence: float
    model_confidence: float
    recommendation: str
    tradeoffs: list[str]
    governance_flags: list[str]
    citations: list[Citation]
    rejected_citations: list[RejectedCitation]
    warnings: list[DecisionWarning]
    history: list[HistoryEntry]
    recurrence: Recurrence
    outcome: Outcome = "undetermined"
    model_outcome: Outcome | None = None
    conditions: list[str] = []
    follows: str | None = None
    answered_by: Annotated[
        str | None, Meta(description="The decision whose ruling gave this answer its words.")
    ] = None


class Standing(Struct, kw_only=True):
    """The answer as it stands now: the reviewer's if there is one, else the first."""

    outcome: Outcome
    risk_level: RiskLevel
    summary: str
    recommendation: str
    conditions: list[str]
    by: Literal["model", "precedent", "reviewer"]


class Ruling(Struct, kw_only=True):
    """A reviewer's approval or correction that is in force. `decision_id` is the one reviewed."""

    decision_id: str
    outcome: Outcome
    risk_level: RiskLevel
    recommendation: str
    conditions: list[str]
    rationale: str
    by: str
    at: datetime
    valid_until: datetime | None


class Decision(Answer, kw_only=True):
    """A checked answer, with where it now stands in retention and review."""

    standing: Standing
    ruling: Ruling | None
    scopes: list[str]
    retention: Retention
    review: Review
    erased: bool = False
