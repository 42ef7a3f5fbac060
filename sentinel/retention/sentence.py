"""A decision as the text that is remembered. The caller's facts are left out."""

from sentinel.schemas.decision import Answer
from sentinel.schemas.fields import RiskLevel
from sentinel.schemas.review import Correction, Review


def standing_risk(answer: Answer, review: Review) -> RiskLevel:
    return (review.correction and review.correction.risk_level) or answer.risk_level


def retained_text(answer: Answer, review: Review) -> str:
    correction = review.correction or Correction()
    question, risk = " ".join(answer.question.split()), standing_risk(answer, review)
    asked = f'On {answer.asked_at.date()}, the question "{question}"'
    recommendation = f"Recommendation: {correction.recommendation or answer.recommendation}"
    # The first summary argued for what a reviewer has since overruled.
    summary = correction.summary or (None if review.correction else answer.summary)
    if answer.kind == "reflection":
        lines = [
            f"{asked} was answered from the history, with the remaining risk at {risk}.",
            summary and f"Answer: {summary}",
            *_verdict(review),
            recommendation,
        ]
    else:
        lines = [
            f"{asked} was assessed as {risk} risk.",
            recommendation,
            *_verdict(review),
            summary and f"Reasoning: {summary}",
        ]
    if answer.governance_flags:
        lines.append(f"Governance flags: {', '.join(answer.governance_flags)}.")
    return "\n".join(filter(None, lines))


def _verdict(review: Review) -> list[str]:
    lines = []
    if review.at:
        verb = "Corrected" if review.correction else "Approved"
        lines.append(f"{verb} by {review.by} on {review.at.date()} because: {review.rationale}")
    if review.valid_until:
        lines.append(f"Valid until {review.valid_until.date()}.")
    return lines
