"""Who may give a verdict, which decision it lands on, and the review that it makes. All pure."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import structs

from sentinel.decisions.clauses import Ground
from sentinel.decisions.life_cycle import VerdictStatus
from sentinel.decisions.rows import StoredDecision
from sentinel.decisions.standing import accepted_words, is_exception
from sentinel.errors import ConflictError, ForbiddenError, InvalidInputError
from sentinel.reviews.repeats import Repeat, has_a_ruling_to_change, ruling_to_change
from sentinel.reviews.ruling_clauses import ChangedClause
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Answer
from sentinel.schemas.fields import AWAITING_REVIEW
from sentinel.schemas.review import Correction, Review, ReviewRequest
from sentinel.text.normalise import normalise

_MOST_CHANGES_TOLD = 3
_LONGEST_QUOTE = 300


def is_own_question(answer: Answer, person: Caller) -> bool:
    """Say whether this person asked it: with a key, a token of that key's, or a sign-in."""
    askers = {normalise(name) for name in (answer.asked_by, answer.asked_via) if name}
    return normalise(person.name) in askers


def decision_to_rule_on(decision: StoredDecision) -> StoredDecision:
    """Return the decision that takes a verdict given on this one.

    For a repeat that is the one with its ruling, unless the verdict would then reach people who
    may not know of the repeat. In that case the repeat gets a ruling of its own.
    """
    lead = ruling_to_change(decision) or decision
    has_same_readers = (decision.scopes, decision.audience) == (lead.scopes, lead.audience)
    return lead if has_same_readers else decision


def check_reviewer(reviewer: Caller, *decisions: StoredDecision) -> None:
    if any(is_own_question(one.answer, reviewer) for one in decisions):
        raise ForbiddenError("Nobody may review their own question.")


def check_repeats(read: StoredDecision, repeats: Sequence[StoredDecision]) -> None:
    for repeat in repeats:
        if repeat.queue_matter != read.queue_matter:
            raise InvalidInputError("repeats: Must all be on the same matter as this decision")
        if not set(read.scopes) <= set(repeat.scopes):
            raise InvalidInputError(
                f"repeats: {repeat.id} lacks a scope that this decision has, so more people would "
                "read the rationale. Review it by itself."
            )
        if repeat.state.review_status not in AWAITING_REVIEW:
            raise ConflictError(f"repeats: {repeat.id} no longer awaits review. Leave it out.")


def check_share(review: Review, repeats: Sequence[Repeat]) -> None:
    """Refuse a ruling that would leave another person's paraphrase with no words to read."""
    for repeat in repeats:
        if repeat.disclosure == "shared" and review.verdict != "reject" and not review.share:
            raise InvalidInputError(
                f"share: {repeat.id} is another person's question, and this verdict closes it too. "
                "Put the ruling in words that they may read."
            )


def check_revision(
    decision: StoredDecision, given: int | None, changes: Sequence[ChangedClause]
) -> None:
    """Refuse a verdict from someone who may not have seen the decision as it now is."""
    lead, verdict = decision.lead, decision.verdict
    is_as_answered = verdict.at is None or (
        decision.is_answered_by_a_ruling and verdict.at <= decision.answer.asked_at
    )
    needs_none = (is_as_answered or verdict.status == "reopened") and not (changes or lead.drift)
    if given == decision.revision or (given is None and needs_none):
        return
    told = list(dict.fromkeys(map(_in_words, changes)))[:_MOST_CHANGES_TOLD]
    if verdict.at and verdict.status != "reopened":
        told.insert(0, f"{verdict.by} has {verdict.status} this decision.")
    raise ConflictError(
        f"revision: {' '.join(told) or 'This decision has changed.'} Nothing was recorded. "
        f"Read it again, and give the verdict with revision {decision.revision}."
    )


def _in_words(change: ChangedClause) -> str:
    said = change.because
    if change.was:
        said += f" It read “{change.was[:_LONGEST_QUOTE]}”"
        said += f", and now reads “{change.now[:_LONGEST_QUOTE]}”." if change.now else "."
    return said


def review_on_screen(decision: StoredDecision, ruled_on: StoredDecision) -> Review:
    """Return the verdict that a reviewer of `decision` sees, as a review of `ruled_on`'s answer."""
    source = decision if ruled_on is decision else ruled_on
    review = source.verdict
    if review.verdict in (None, "reject") or (source.ruled and not has_a_ruling_to_change(source)):
        return Review(status=review.status)
    words = accepted_words(source.lead.answer, review, source.state.disclosure)
    words.conditions = [condition for condition in words.conditions if condition.strip()]
    correction = review.correction or Correction()
    # Whatever came from its rationale, or from another decision's answer, is written into it.
    for name in ("outcome", "risk_level", "conditions", "summary", "recommendation"):
        so_far = accepted_words(ruled_on.answer, Review(status="corrected", correction=correction))
        if getattr(words, name) not in (getattr(so_far, name), ""):
            correction = structs.replace(correction, **{name: getattr(words, name)})
    return structs.replace(
        review,
        correction=None if correction == Correction() else correction,
        share=None if source.ruled else review.share,
    )


def review_of(
    answer: Answer, before: Review, request: ReviewRequest, reviewer: Caller, now: datetime
) -> Review:
    """Return the review that a request makes. What it doesn't change of `before` stands."""
    if request.valid_until and request.valid_until <= now:
        raise InvalidInputError("valid_until: Must be in the future")
    review = Review(
        status="rejected",
        verdict=request.verdict,
        by=reviewer.name,
        at=now,
        rationale=request.rationale,
    )
    if request.verdict == "reject":
        return review
    review.correction = _corrected(answer, before, request.correction)
    review.status = "corrected" if review.correction else "approved"
    # A shared wording tells of the ruling as it was, so a correction needs a new one.
    review.share = request.share or (None if request.correction else before.share)
    is_ahead = before.valid_until and before.valid_until > now
    review.valid_until = request.valid_until or (before.valid_until if is_ahead else None)
    ended = structs.replace(review, valid_until=before.valid_until)
    if not review.valid_until and is_exception(accepted_words(answer, review), ended):
        raise InvalidInputError("valid_until: This exception has ended. Give it a new end date.")
    return review


def _corrected(answer: Answer, before: Review, given: Correction | None) -> Correction | None:
    if given is None:
        return before.correction
    kept = before.correction or Correction()
    if given.outcome and accepted_words(answer, before).outcome not in (
        given.outcome,
        "undetermined",
    ):
        kept = structs.replace(kept, summary=None, recommendation=None)
    changes = {name: value for name, value in structs.asdict(given).items() if value is not None}
    return structs.replace(kept, **changes)


def status_of(review: Review) -> VerdictStatus:
    return (
        "rejected"
        if review.verdict == "reject"
        else "corrected"
        if review.correction
        else "approved"
    )


def overruled_by(answer: Answer, review: Review) -> set[Ground]:
    """Return the source clauses that a verdict sets aside.

    Giving an outcome where the answer had none overrules nothing, unless it is a go-ahead that
    cites no clause of its own: that sets aside the rule that the answer led with.
    """
    words = accepted_words(answer, review)
    if is_exception(words, review):
        return {Ground(one.memory_id, one.version, one.start, one.end) for one in review.clauses}
    cited = [one for one in answer.citations if not one.review_status]
    if answer.outcome == "undetermined" and words.outcome != "undetermined" and review.correction:
        is_unexplained = words.outcome == "proceed" and not review.correction.citations
        cited = cited[:1] if is_unexplained else []
    if review.status == "approved":
        return set()
    return {Ground(one.memory_id, one.version, one.start, one.end) for one in cited}
