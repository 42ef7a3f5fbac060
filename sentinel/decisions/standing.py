"""The answer as it stands, and the ruling behind it. Both are computed here and nowhere else."""

from datetime import datetime

from msgspec import structs

from sentinel.decisions.life_cycle import UPHELD, Disclosure, outcome_in_doubt
from sentinel.schemas.decision import Answer, Ruling, Standing
from sentinel.schemas.review import Correction, Review

REJECTED = "A reviewer rejected this answer."
RULED = "A reviewer has ruled on this question."
ON_CONDITIONS = "The reviewer set conditions. Ask for them before you act."
REOPENED = "It needs another look."


def standing_of(
    answer: Answer, review: Review, disclosure: Disclosure = "whole", *, erased: bool = False
) -> Standing:
    """Return what stands of `answer` under `review`."""
    if review.verdict == "reject":
        return Standing(
            outcome="undetermined",
            risk_level="UNKNOWN",
            summary=REJECTED,
            recommendation="",
            conditions=[],
            by="reviewer",
        )
    standing = accepted_words(answer, review, disclosure)
    if review.status == "reopened" or (erased and review.verdict):
        standing.outcome = outcome_in_doubt(standing.outcome)
    return standing


def accepted_words(answer: Answer, review: Review, disclosure: Disclosure = "whole") -> Standing:
    """Return the answer with its correction, if any, laid over it."""
    correction, rationale = review.correction or Correction(), review.rationale or ""
    outcome = correction.outcome or answer.outcome
    # The first advice was for another outcome, and the first summary may have argued for it.
    is_changed = outcome != answer.outcome
    is_reversed = is_changed and (answer.model_outcome or answer.outcome) not in (
        outcome,
        "undetermined",
    )
    words = Standing(
        outcome=outcome,
        risk_level=correction.risk_level or answer.risk_level,
        summary=correction.summary or (rationale if is_reversed else answer.summary),
        recommendation=correction.recommendation
        or (rationale if is_changed else answer.recommendation),
        conditions=answer.conditions if correction.conditions is None else correction.conditions,
        by="reviewer" if review.verdict else answer.engine,
    )
    if disclosure == "whole":
        return words
    told = review.share or RULED
    # A go-ahead on conditions must not read as a plain one.
    conditions = [review.share or ON_CONDITIONS] if words.conditions else []
    return structs.replace(words, summary=told, recommendation=told, conditions=conditions)


def disclosed(review: Review, disclosure: Disclosure) -> Review:
    """Return a ruling's review as one of its repeats is told it."""
    if disclosure == "whole":
        return review
    given = review.correction
    kept = given and Correction(
        outcome=given.outcome,
        risk_level=given.risk_level,
        conditions=given.conditions and [review.share or ON_CONDITIONS],
    )
    return structs.replace(review, rationale=review.share or "", correction=kept)


def ruling_of(
    decision_id: str, standing: Standing, review: Review, valid_until: datetime | None
) -> Ruling | None:
    """Return the ruling that `review` makes, or None unless it is an approval in force."""
    if review.status not in UPHELD or not (review.by and review.at):
        return None
    return Ruling(
        decision_id=decision_id,
        outcome=standing.outcome,
        risk_level=standing.risk_level,
        recommendation=standing.recommendation,
        conditions=standing.conditions,
        rationale=review.rationale or "",
        by=review.by,
        at=review.at,
        valid_until=valid_until,
    )


def is_exception(standing: Standing, review: Review) -> bool:
    """Say whether a ruling is to proceed, against a clause that it cites, until an end date."""
    cites = review.correction and review.correction.citations
    return bool(standing.outcome == "proceed" and cites and review.valid_until)
