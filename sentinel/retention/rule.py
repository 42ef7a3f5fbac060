"""Which decisions are remembered, and which go to review.

Few are remembered, because a store that keeps its own guesses ends up citing them as fact.
"""

import re
from collections.abc import Iterable

from msgspec import Struct

from sentinel.schemas.decision import Answer, RetentionReason
from sentinel.schemas.fields import RISK_RANK, ReviewStatus, RiskLevel
from sentinel.text.normalise import normalise

_NOT_A_FLAG = re.compile(
    r"|n a|na|nil|null|no|not applicable|none( (identified|found|noted|raised|needed|required))?"
    r"|no (governance )?(flags?|concerns?|issues?)"
)


class Disposition(Struct):
    review_status: ReviewStatus
    reason: RetentionReason

    @property
    def is_retained(self) -> bool:
        return self.reason in ("high_risk", "flagged", "reviewed")


HELD = Disposition("pending", "held_for_review")
LOW_SIGNAL = Disposition("not_required", "low_signal")


def real_flags(flags: Iterable[str]) -> list[str]:
    """Models write "none" and "n/a" where they mean an empty list."""
    return [
        flag
        for flag in dict.fromkeys(flag.strip() for flag in flags)
        if not _NOT_A_FLAG.fullmatch(" ".join(re.findall(r"[^\W_]+", normalise(flag))))
    ]


def can_be_precedent(answer: Answer) -> bool:
    return not (answer.trial or answer.options.is_about_the_past)


def disposition_of(answer: Answer, *, failed_a_check: bool, threshold: RiskLevel) -> Disposition:
    is_risky = RISK_RANK[answer.risk_level] >= RISK_RANK[threshold]
    needs_review = answer.kind == "decision" and (is_risky or bool(answer.governance_flags))
    if answer.trial or not (failed_a_check or needs_review):
        return LOW_SIGNAL
    if not can_be_precedent(answer):
        # Still reviewed, or adding `as_of` to a question would be a way round governance.
        return Disposition("pending", "low_signal")
    if failed_a_check:
        return HELD
    return Disposition("pending", "high_risk" if is_risky else "flagged")
