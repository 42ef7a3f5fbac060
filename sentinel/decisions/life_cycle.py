"""The life cycle of a decision: every transition, as a pure function of its state and an event.

The events are those of the ledger. The store moves a decision only through `advance`, and the
verifier replays the ledger through it. docs/reviews.md draws the states.
"""

from datetime import datetime
from typing import ClassVar, Literal

from msgspec import Struct
from msgspec.structs import replace

from sentinel.ledger.chain import EventKind
from sentinel.schemas.decision import RetentionReason
from sentinel.schemas.fields import Outcome, ReviewStatus, RiskLevel

VerdictStatus = Literal["approved", "corrected", "rejected"]
UPHELD: tuple[ReviewStatus, ...] = ("approved", "corrected")
# How much of a ruling a repeat is told. Of another person's it gets the outcome, the risk and any
# shared wording: "verdict" is the same question, which can be closed without such a wording.
Disclosure = Literal["whole", "verdict", "shared"]
FEEDBACK_DISAGREES = "Feedback disagrees with its verdict."
RULING_ERASED = "Its ruling was erased. Approving it now accepts its own first answer."

# A memory's id and version, and a span of its text in UTF-16 code units.
GroundKey = tuple[str, int, int, int]


class DecisionState(Struct, frozen=True, kw_only=True):
    """Where a decision stands. Each field is the column of that name."""

    review_status: ReviewStatus = "not_required"
    review_revision: int = 0
    standing_outcome: Outcome = "undetermined"
    standing_risk: RiskLevel = "UNKNOWN"
    retention_reason: RetentionReason = "low_signal"
    awaiting_since: datetime | None = None
    reopened_because: str | None = None
    last_verdict: VerdictStatus | None = None
    reviewed_at: datetime | None = None
    # When it was last approved or corrected, whatever has happened since.
    ruled_at: datetime | None = None
    valid_until: datetime | None = None
    # For a repeat, the decision whose ruling it points at.
    ruling_id: str | None = None
    disclosure: Disclosure = "whole"
    erased_at: datetime | None = None


class Logged(Struct, kw_only=True):
    """It was answered: by the ruling on `ruling`, if there is one."""

    kind: ClassVar[EventKind] = "decision.logged"
    risk_level: RiskLevel
    scopes: list[str]
    retention: RetentionReason
    outcome: Outcome = "undetermined"
    ruling: str | None = None
    disclosure: Disclosure = "whole"
    joined: str | None = None
    # These are None in an event from before they were recorded.
    personal: bool | None = None
    asker_scopes: list[str] | None = None
    grounds: list[GroundKey] | None = None


class Flagged(Struct, kw_only=True):
    """It was sent to review."""

    kind: ClassVar[EventKind] = "decision.flagged"


class Reviewed(Struct, kw_only=True):
    """It got a verdict: its own, or the one given on `ruling`.

    `valid_until` is the reviewer's end date, and `ends_at` the one that applies.
    """

    kind: ClassVar[EventKind] = "decision.reviewed"
    revision: int
    status: VerdictStatus
    retention: RetentionReason
    outcome: Outcome = "undetermined"
    risk_level: RiskLevel = "UNKNOWN"
    valid_until: datetime | None = None
    ends_at: datetime | None = None
    ruling: str | None = None
    disclosure: Disclosure = "whole"
    shared: bool = False
    grounds: list[GroundKey] | None = None


class Reopened(Struct, kw_only=True):
    """Its ruling stopped standing, at `since`."""

    kind: ClassVar[EventKind] = "decision.reopened"
    because: str
    since: datetime | None = None
    memory_ids: list[str] = []


class Erased(Struct, kw_only=True):
    """It lost its words."""

    kind: ClassVar[EventKind] = "decision.erased"
    because: str


DecisionEvent = Logged | Flagged | Reviewed | Reopened | Erased


def advance(state: DecisionState, event: DecisionEvent, at: datetime) -> DecisionState:
    """Return the state that `event` leaves."""
    match event:
        case Logged():
            return DecisionState(
                standing_outcome=event.outcome,
                standing_risk=event.risk_level,
                retention_reason=event.retention,
                ruling_id=event.ruling,
                disclosure=event.disclosure,
            )
        case Flagged():
            return replace(state, review_status="pending", awaiting_since=at)
        case Reviewed():
            return DecisionState(
                review_status=event.status,
                review_revision=event.revision,
                standing_outcome=event.outcome,
                standing_risk=event.risk_level,
                retention_reason=event.retention,
                last_verdict=event.status,
                reviewed_at=at,
                ruled_at=at if event.status in UPHELD else state.ruled_at,
                valid_until=event.ends_at or event.valid_until,
                ruling_id=event.ruling,
                disclosure=event.disclosure,
                erased_at=state.erased_at,
            )
        case Reopened():
            return replace(
                state,
                review_status="reopened",
                standing_outcome=outcome_in_doubt(state.standing_outcome),
                awaiting_since=event.since or at,
                reopened_because=event.because,
            )
        case Erased():
            is_a_ruling = state.last_verdict is not None and state.ruling_id is None
            outcome = state.standing_outcome
            return replace(
                state,
                standing_outcome=outcome_in_doubt(outcome) if is_a_ruling else outcome,
                erased_at=state.erased_at or at,
            )


def outcome_in_doubt(outcome: Outcome) -> Outcome:
    """Return what stands of a ruling that is reopened or has lost its words: never a go-ahead."""
    return "undetermined" if outcome == "proceed" else outcome


def after_feedback(state: DecisionState, *, useful: bool, trial: bool) -> Flagged | Reopened | None:
    """Return the event that an asker's feedback causes. Only a complaint calls a reviewer."""
    if useful or trial:
        return None
    if state.review_status == "not_required":
        return Flagged()
    return Reopened(because=FEEDBACK_DISAGREES) if state.review_status in UPHELD else None
