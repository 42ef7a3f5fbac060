"""A decision as the text that is remembered. The caller's facts are left out."""

from sentinel.schemas.decision import Answer, Standing
from sentinel.schemas.fields import Outcome
from sentinel.schemas.review import Review

_OUTCOMES: dict[Outcome, str | None] = {
    "proceed": "Outcome: proceed.",
    "do_not_proceed": "Outcome: do not proceed.",
    "needs_approval": "Outcome: needs approval.",
    "undetermined": None,
}


def retained_text(answer: Answer, standing: Standing, review: Review) -> str:
    """Write a decision out. With `share`, it holds nothing that its asker or the model wrote."""
    until = review.valid_until and f"Valid until {review.valid_until.date()}."
    outcome, risk = _OUTCOMES[standing.outcome], standing.risk_level
    if review.share and review.at:
        ruled = f"Ruled by {review.by} on {review.at.date()}, at {risk} risk."
        return _lines(review.share, outcome, ruled, until)

    asked = f'On {answer.asked_at.date()}, the question "{" ".join(answer.question.split())}"'
    advice = [outcome, f"Recommendation: {standing.recommendation}"]
    advice += [f"Condition: {condition}" for condition in standing.conditions]
    verb = "Corrected" if review.correction else "Approved"
    verdict = review.at and f"{verb} by {review.by} on {review.at.date()} because: "
    verdict = verdict and f"{verdict}{review.rationale}"
    # The first summary argued for what a reviewer has since overruled.
    summary = review.correction.summary if review.correction else answer.summary
    flags = answer.governance_flags and f"Governance flags: {', '.join(answer.governance_flags)}."
    if answer.kind == "reflection":
        opening = f"{asked} was answered from the history, with the remaining risk at {risk}."
        return _lines(opening, summary and f"Answer: {summary}", verdict, until, *advice, flags)
    opening = f"{asked} was assessed as {risk} risk."
    return _lines(opening, *advice, verdict, until, summary and f"Reasoning: {summary}", flags)


def _lines(*lines: object) -> str:
    return "\n".join(str(line) for line in lines if line)
