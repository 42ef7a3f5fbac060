from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from sentinel.schemas.fields import Input, Instant, Line, Prose, ReviewStatus, RiskLevel

Verdict = Literal["approve", "reject", "correct"]


class Correction(Input, kw_only=True, omit_defaults=True):
    """Only the fields that change."""

    summary: Prose | None = None
    risk_level: RiskLevel | None = None
    recommendation: Prose | None = None


class ReviewRequest(Input, kw_only=True):
    """Changing an earlier verdict takes its `revision`."""

    verdict: Verdict
    rationale: Prose
    correction: Correction | None = None
    valid_until: Instant | None = None
    revision: Annotated[int, Meta(ge=0, le=2**31 - 1)] | None = None

    def __post_init__(self) -> None:
        if self.verdict == "correct" and self.correction in (None, Correction()):
            raise ValueError("correction: The verdict `correct` needs a field to change")
        if self.verdict != "correct" and self.correction is not None:
            raise ValueError("correction: Goes only with the verdict `correct`")
        if self.verdict == "reject" and self.valid_until is not None:
            raise ValueError("valid_until: A rejection has no end date")


class Review(Struct, kw_only=True):
    """Where a decision stands. The other fields are those of the latest verdict, if any."""

    status: ReviewStatus
    revision: int = 0
    verdict: Verdict | None = None
    by: str | None = None
    at: datetime | None = None
    rationale: str | None = None
    correction: Correction | None = None
    valid_until: datetime | None = None
    reopened_because: str | None = None


class Feedback(Input, kw_only=True):
    useful: bool
    note: Line | None = None
