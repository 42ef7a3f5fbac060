"""Naming who will review a matter. It is a signal to colleagues, and locks nobody out."""

from msgspec import Struct

from sentinel.db.scopes import in_scope
from sentinel.decisions.store import IN_SCOPE, read_decision
from sentinel.decisions.validity import reopen_due
from sentinel.errors import ConflictError, InvalidInputError
from sentinel.ledger.journal import Journal
from sentinel.reviews.reviewers import known_reviewers
from sentinel.reviews.verdicts import is_own_question
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Decision
from sentinel.schemas.fields import AWAITING_REVIEW, Input, Label

_ASSIGN = f"""
    WITH assigned AS (
        UPDATE decisions SET assignee = $4
        WHERE namespace = $1 AND {IN_SCOPE} AND awaiting_since IS NOT NULL
          AND queue_matter = (SELECT queue_matter FROM decisions WHERE namespace = $1 AND id = $3)
          AND {in_scope("$5")} AND asked_by IS DISTINCT FROM $4
        RETURNING id
    )
    SELECT count(*) FROM assigned
"""


class AssignmentRequest(Input):
    """Null takes the assignment away."""

    assignee: Label | None


class Assignment(Struct):
    """`decisions` counts this one and the open repeats that went with it."""

    assignee: str | None
    decisions: int


def may_review(decision: Decision, people: list[Caller]) -> dict[str, Caller]:
    return {
        person.name: person
        for person in people
        if person.holds(decision.scopes) and not is_own_question(decision, person)
    }


async def assign(
    journal: Journal, caller: Caller, decision_id: str, request: AssignmentRequest
) -> Assignment:
    caller.require("reviewer")
    await reopen_due(journal, caller.namespace)
    async with journal.change(caller.namespace, caller.name) as change:
        decision = await read_decision(change, caller, decision_id)
        if decision.review.status not in AWAITING_REVIEW:
            raise ConflictError("This decision doesn't await review, so it can't be assigned.")
        able = may_review(decision, [*await known_reviewers(change, change.now), caller])
        name = request.assignee
        if name is not None and name not in able:
            raise InvalidInputError(
                f"assignee: {name!r} must be a reviewer who holds this decision's scopes and "
                "didn't ask it"
            )
        their_scopes = able[name].scope_limit if name else None
        count = await change.value(_ASSIGN, caller.scope_limit, decision_id, name, their_scopes)
        change.record("decision.assigned", decision_id, assignee=name, decisions=count)
        return Assignment(name, count)
