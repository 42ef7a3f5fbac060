"""What reviewers and askers say about a decision."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from sentinel.schemas.fields import (
    Input,
    Instant,
    Line,
    MemoryId,
    Outcome,
    Prose,
    ReviewStatus,
    RiskLevel,
)

Verdict = Literal["approve", "reject", "correct"]
ClauseText = Annotated[
    str | None, Meta(description="The whole clause that holds the quote, without markup.")
]


class CorrectionCitation(Input, kw_only=True):
    """Words of a memory in force that the ruling rests on."""

    memory_id: MemoryId
    quote: Prose


class Correction(Input, kw_only=True, omit_defaults=True):
    """Only the fields that change. `citations` take the place of the answer's own."""

    summary: Prose | None = None
    risk_level: RiskLevel | None = None
    recommendation: Prose | None = None
    outcome: Outcome | None = None
    conditions: Annotated[list[Line], Meta(max_length=50)] | None = None
    citations: Annotated[list[CorrectionCitation], Meta(max_length=20)] | None = None


class ReviewRequest(Input, kw_only=True):
    """A verdict. It takes `revision` once there is an earlier one, or a cited clause has moved."""

    verdict: Verdict
    rationale: Prose
    correction: Correction | None = None
    valid_until: Instant | None = None
    revision: Annotated[int, Meta(ge=0, le=2**31 - 1)] | None = None
    share: Annotated[
        Prose | None,
        Meta(description="An end user's matter in the reviewer's words, as precedent for others."),
    ] = None

    def __post_init__(self) -> None:
        if self.verdict == "correct" and self.correction in (None, Correction()):
            raise ValueError("correction: The verdict `correct` needs a field to change")
        if self.verdict != "correct" and self.correction is not None:
            raise ValueError("correction: Goes only with the verdict `correct`")
        if self.verdict == "reject" and self.valid_until is not None:
            raise ValueError("valid_until: A rejection has no end date")
        if self.verdict == "reject" and self.share is not None:
            raise ValueError("share: A rejection makes no precedent to share")


class RulingClause(Struct, kw_only=True):
    """Words that a ruling rests on, as its reviewer saw them. Offsets count UTF-16 code units."""

    memory_id: str
    version: int
    quote: str
    start: int
    end: int
    occurred_at: datetime | None = None
    title: str | None = None
    heading: str | None = None
    lead_in: str | None = None
    clause: ClauseText = None


class Review(Struct, kw_only=True):
    """Where a decision stands. The other fields are those of the latest verdict, if any."""

    status: ReviewStatus
    revision: Annotated[
        int, Meta(description="Moves with each verdict, and when a cited clause changes or lapses.")
    ] = 0
    verdict: Verdict | None = None
    by: str | None = None
    at: datetime | None = None
    rationale: str | None = None
    correction: Correction | None = None
    valid_until: datetime | None = None
    reopened_because: str | None = None
    share: str | None = None
    clauses: list[RulingClause] = []


class Feedback(Input, kw_only=True):
    useful: bool
    note: Line | None = None


class GivenFeedback(Struct, kw_only=True):
    by: str
    at: datetime
    useful: bool
    note: str | None
