"""A decision as the text that is remembered. The caller's facts are left out."""

from sentinel.models.decision import Answer
from sentinel.models.fields import RiskLevel
from sentinel.models.review import Correction, Review


def standing_risk(answer: Answer, review: Review) -> RiskLevel:
    return (review.correction and review.correction.risk_level) or answer.risk_level


def retained_text(answer: Answer, review: Review) -> str:
    correction = review.correction or Correction()
    question, risk = " ".join(answer.question.split()), standing_risk(answer, review)
    lines = [
        f'On {answer.asked_at.date()}, the question "{question}" was assessed as {risk} risk.',
        f"Recommendation: {correction.recommendation or answer.recommendation}",
    ]
    if review.at:
        verb = "Corrected" if review.correction else "Approved"
        lines.append(f"{verb} by {review.by} on {review.at.date()} because: {review.rationale}")
    if review.valid_until:
        lines.append(f"Valid until {review.valid_until.date()}.")
    # The first summary argued for what a reviewer has since overruled.
    if summary := correction.summary or (None if review.correction else answer.summary):
        lines.append(f"Reasoning: {summary}")
    if answer.governance_flags:
        lines.append(f"Governance flags: {', '.join(answer.governance_flags)}.")
    return "\n".join(lines)
