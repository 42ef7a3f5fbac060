"""The queue, a decision's page, and the forms on it."""

from sentinel.console import verdict_form
from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit, told_of_a_colleague
from sentinel.decisions.attempts import AttemptQuery, attempts_page
from sentinel.errors import InvalidInputError
from sentinel.reviews.assignment import AssignmentRequest, assign
from sentinel.reviews.decision_detail import read_decision_detail
from sentinel.reviews.feedback import give_feedback
from sentinel.reviews.queue import QueueQuery, neighbours, read_queue
from sentinel.reviews.verdict_rules import is_own_question
from sentinel.reviews.verdicts import MOST_AT_ONCE
from sentinel.schemas import codec
from sentinel.schemas.memory import Recalled
from sentinel.schemas.recall import RecallRequest
from sentinel.schemas.review import Feedback

QUEUE = "/console/queue"


@page("GET", "/queue")
async def queue(visit: Visit) -> Html:
    found = await read_queue(visit.journal, visit.caller, visit.query.read(QueueQuery))
    causes = (item.reopened_because for item in found.items)
    titles = await visit.services.memories.titles(visit.caller, causes)
    return visit.page("queue.html", queue=found, titles=titles, filters=_filters(visit))


@page("GET", "/decisions/{decision_id}")
async def decision(visit: Visit, decision_id: str, found: list[Recalled] | None = None) -> Html:
    """Show a decision. `found` is what a reviewer's search for a clause to cite turned up."""
    journal, caller = visit.journal, visit.caller
    detail = await read_decision_detail(journal, caller, decision_id)
    attempts, previous, following = [], None, None
    if caller.has_role("reviewer", "auditor"):
        query = AttemptQuery(decision_id=decision_id)
        attempts = (await attempts_page(journal, caller, query)).items
        previous, following = await neighbours(
            journal, caller, visit.query.read(QueueQuery), decision_id
        )
    repeats = [one for one in detail.open_repeats if not is_own_question(one, caller)]
    asker = (detail.decision.asked_by, detail.decision.asked_via)
    # Closing another person's repeat tells them the ruling, so that is never done by default.
    others = [one for one in repeats if (one.asked_by, one.asked_via) != asker]
    named = [detail.decision.review.reopened_because, *detail.current]
    return visit.page(
        "decision.html",
        titles=await visit.services.memories.titles(caller, named),
        others=others if detail.readers == "asker" else [],
        detail=detail,
        decision=detail.decision,
        standing=detail.decision.standing,
        current=verdict_form.correctable(detail.decision),
        seen_citations=verdict_form.citations_fingerprint(detail.decision),
        choices=verdict_form.clause_choices(detail, found or [], visit.form),
        found=found,
        is_own=is_own_question(detail.decision, caller),
        repeats=repeats,
        attempts=attempts,
        previous=previous,
        following=following,
        filters=_filters(visit),
    )


@page("POST", "/decisions/{decision_id}/review", form_page=decision)
async def review(visit: Visit, decision_id: str) -> Html:
    journal, caller, form = visit.journal, visit.caller, visit.form
    caller.require("reviewer")
    repeats = list(form.starting("repeat-"))
    if len(repeats) >= MOST_AT_ONCE:
        raise InvalidInputError(f"One verdict closes at most {MOST_AT_ONCE} decisions.")
    read = await visit.services.decisions.get(caller, decision_id)
    request = verdict_form.review_request(form, read)
    _, following = await neighbours(journal, caller, visit.query.read(QueueQuery), decision_id)
    with told_of_a_colleague(form.get("revision"), read.review.revision):
        await visit.services.verdicts.review_together(caller, [decision_id, *repeats], request)
    if "and_next" not in form:
        return _back_to(visit, decision_id, "reviewed")
    if following:
        return _back_to(visit, following, "reviewed-next")
    return visit.redirect(QUEUE, _filters(visit), done="reviewed")


@page("POST", "/decisions/{decision_id}/clauses", form_page=decision)
async def find_clauses(visit: Visit, decision_id: str) -> Html:
    """Show the verdict form again as it was typed, with more clauses to pick from."""
    visit.caller.require("reviewer")
    request = visit.form.read(RecallRequest, query=visit.form.get("find", ""))
    found = await visit.services.recall.search(
        visit.caller, request.query, request, related_only=True
    )
    return await decision.view(visit, decision_id, found)


@page("POST", "/decisions/{decision_id}/assignment", form_page=decision)
async def assignment(visit: Visit, decision_id: str) -> Html:
    request = codec.convert({"assignee": visit.form.get("assignee")}, AssignmentRequest)
    await assign(visit.journal, visit.caller, decision_id, request)
    return _back_to(visit, decision_id, "assigned")


@page("POST", "/decisions/{decision_id}/feedback", form_page=decision)
async def feedback(visit: Visit, decision_id: str) -> Html:
    await give_feedback(visit.journal, visit.caller, decision_id, visit.form.read(Feedback))
    return _back_to(visit, decision_id, "feedback")


def _filters(visit: Visit) -> dict[str, str]:
    """The queue's filters, which follow a reviewer from one item to the next."""
    names = set(QueueQuery.__struct_fields__) - {"cursor", "limit"}
    return {name: text for name, text in visit.query.items() if name in names}


def _back_to(visit: Visit, decision_id: str, done: str) -> Html:
    return visit.redirect(f"/console/decisions/{decision_id}", _filters(visit), done=done)


PAGES = [queue, decision, review, find_clauses, assignment, feedback]
