"""Naming who will review a matter. It is a signal to colleagues, and locks nobody out."""

from msgspec import Struct

from sentinel.decisions.log import change_log, read_stored
from sentinel.decisions.rows import StoredDecision
from sentinel.decisions.store.decisions import assign_matter
from sentinel.errors import ConflictError, InvalidInputError
from sentinel.ledger.journal import Journal
from sentinel.reviews.reviewers import known_reviewers
from sentinel.reviews.verdict_rules import is_own_question
from sentinel.schemas.caller import Caller
from sentinel.schemas.fields import AWAITING_REVIEW, Input, Label


class AssignmentRequest(Input):
    """Who should review a matter. Null takes the assignment away."""

    assignee: Label | None


class Assignment(Struct):
    """An assignment as made. `decisions` counts this one and the open repeats that went with it."""

    assignee: str | None
    decisions: int


def may_review(decision: StoredDecision, people: list[Caller]) -> dict[str, Caller]:
    return {
        person.name: person
        for person in people
        if person.holds(decision.scopes) and not is_own_question(decision.answer, person)
    }


async def assign(
    journal: Journal, caller: Caller, decision_id: str, request: AssignmentRequest
) -> Assignment:
    caller.require("reviewer")
    async with change_log(journal, caller) as (change, log):
        decision = await read_stored(log, caller, decision_id)
        if decision.state.review_status not in AWAITING_REVIEW:
            raise ConflictError("This decision doesn't await review, so it can't be assigned.")
        able = may_review(decision, [*await known_reviewers(change, change.now), caller])
        name = request.assignee
        if name is not None and name not in able:
            raise InvalidInputError(
                f"assignee: {name!r} must be a reviewer who holds this decision's scopes and "
                "didn't ask it"
            )
        assignee = None if name is None else able[name]
        return Assignment(name, await assign_matter(change, caller, decision, assignee))
