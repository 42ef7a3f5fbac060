"""Which decisions are remembered, and which go to review.

Few are remembered, because a store that keeps its own guesses ends up citing them as fact.
"""

import re
from collections.abc import Iterable

from msgspec import Struct

from sentinel.schemas.decision import Answer, RetentionReason
from sentinel.schemas.fields import RISK_RANK, ReviewStatus, RiskLevel
from sentinel.text.words import split_words

_NOT_A_FLAG = re.compile(
    r"|n a|na|nil|null|no|not applicable|none( (identified|found|noted|raised|needed|required))?"
    r"|no (governance )?(flags?|concerns?|issues?)"
)

RETAINED: tuple[RetentionReason, ...] = ("high_risk", "flagged", "reviewed")


class Disposition(Struct):
    """Whether a new decision goes to review, and why it is or isn't remembered."""

    review_status: ReviewStatus
    reason: RetentionReason

    @property
    def is_retained(self) -> bool:
        return self.reason in RETAINED


HELD = Disposition("pending", "held_for_review")
LOW_SIGNAL = Disposition("not_required", "low_signal")


def real_flags(flags: Iterable[str]) -> list[str]:
    """Drop repeats, and the "none" or "n/a" that models write for an empty list."""
    return [
        flag
        for flag in dict.fromkeys(flag.strip() for flag in flags)
        if not _NOT_A_FLAG.fullmatch(" ".join(split_words(flag)))
    ]


def can_be_precedent(answer: Answer) -> bool:
    return not (answer.trial or answer.options.is_about_the_past)


def disposition_of(
    answer: Answer, *, failed_a_check: bool, threshold: RiskLevel, outweighs_a_ruling: bool = False
) -> Disposition:
    """Apply the rule to a new answer. One that a ruling gave has had its review."""
    is_risky = RISK_RANK[answer.risk_level] >= RISK_RANK[threshold]
    is_flagged = bool(answer.governance_flags) or answer.outcome == "needs_approval"
    needs_review = answer.kind == "decision" and (is_risky or is_flagged or outweighs_a_ruling)
    if answer.trial or answer.answered_by or not (failed_a_check or needs_review):
        return LOW_SIGNAL
    if not can_be_precedent(answer):
        # Still reviewed, or adding `as_of` to a question would be a way round governance.
        return Disposition("pending", "low_signal")
    if failed_a_check:
        return HELD
    return Disposition("pending", "high_risk" if is_risky else "flagged")


def finds_policy_silent(answer: Answer) -> bool:
    """Say whether an answer cites no policy, or a model found that those shown don't settle it."""
    if answer.engine == "model" and (answer.model_outcome or answer.outcome) == "undetermined":
        return True
    categories = {entry.id: entry.category for entry in answer.history}
    # What a ruling rests on need not be in the history of a repeat.
    cited = {categories.get(one.memory_id, "policy") for one in answer.citations}
    return "policy" not in cited
