from typing import Annotated

from msgspec import Meta, structs

from sentinel.api.call import Call
from sentinel.api.endpoints import endpoint
from sentinel.db.paging import Paging
from sentinel.reviews import assignment, decision_detail, gaps, overview, queue, register
from sentinel.reviews.assignment import Assignment, AssignmentRequest
from sentinel.reviews.gaps import Gaps
from sentinel.reviews.overview import MissedPolicy, Overview, Period
from sentinel.reviews.queue import Queue, QueueQuery
from sentinel.reviews.register import RegisteredRuling, RulingQuery
from sentinel.reviews.verdicts import MOST_AT_ONCE
from sentinel.schemas.decision import Decision
from sentinel.schemas.fields import Label, Page
from sentinel.schemas.review import ReviewRequest


class GroupReviewRequest(ReviewRequest, kw_only=True):
    """A verdict that also closes `repeats`, the ids of other open decisions on the matter."""

    repeats: Annotated[list[Label], Meta(max_length=MOST_AT_ONCE - 1)]


class OpenRepeat(Decision, kw_only=True):
    """Another open decision on a matter. `exact` is the same question, facts and scopes.

    One that `needs_share` is another person's, and can be closed only by a verdict with `share`.
    """

    exact: bool
    needs_share: bool


@endpoint("GET", "/queue")
async def list_queue(call: Call, query: QueueQuery) -> Queue:
    """List what awaits review, one item for each matter, the riskiest and then the oldest first.

    Takes the role `reviewer` or `auditor`.
    """
    return await queue.read_queue(call.services.journal, call.caller, query)


@endpoint(
    "POST",
    "/decisions/{decision_id}/assignment",
    errors={409: "The decision doesn't await review."},
    example={"assignee": "risk-lead"},
)
async def assign_decision(call: Call, decision_id: str, body: AssignmentRequest) -> Assignment:
    """Assign a decision and its open repeats to a reviewer, or to nobody.

    Takes the role `reviewer`.
    """
    return await assignment.assign(call.services.journal, call.caller, decision_id, body)


@endpoint("GET", "/decisions/{decision_id}/repeats")
async def list_open_repeats(call: Call, decision_id: str) -> Page[OpenRepeat]:
    """List the other decisions on this matter that await review, oldest first.

    It gives as many as one verdict can close. Takes the role `reviewer`.
    """
    found = await decision_detail.open_repeats(call.services.journal, call.caller, decision_id)
    return Page(
        [
            OpenRepeat(
                **structs.asdict(one),
                exact=one.id in found.exact,
                needs_share=one.id in found.need_share,
            )
            for one in found.decisions
        ]
    )


@endpoint(
    "POST",
    "/decisions/{decision_id}/group-review",
    idempotent=True,
    errors={409: "A repeat no longer awaits review, or `revision` is missing or stale."},
    example={"verdict": "reject", "rationale": "The release freeze still applies.", "repeats": []},
)
async def review_group(call: Call, decision_id: str, body: GroupReviewRequest) -> Page[Decision]:
    """Give one verdict to a decision and the repeats named, all or nothing.

    The repeats then point at its ruling, and change when it does.
    Takes the role `reviewer`. None of them may be the reviewer's own question.
    """
    services = call.services

    async def replay(result: str) -> list[Decision]:
        return [await services.decisions.get(call.caller, one) for one in result.split()]

    ids = [decision_id, *body.repeats]
    return Page(
        await call.once(
            lambda receipt: services.verdicts.review_together(call.caller, ids, body, receipt),
            replay,
        )
    )


@endpoint("GET", "/overview")
async def get_overview(call: Call, query: Period) -> Overview:
    """Count open reviews, risk by day, flags, citation failures and overruled decisions.

    Every number covers the caller's scopes only. Takes the role `reviewer` or `auditor`.
    """
    return await overview.read_overview(call.services.journal, call.caller, query)


@endpoint("GET", "/rulings")
async def list_rulings(call: Call, query: RulingQuery) -> Page[RegisteredRuling]:
    """List the rulings and exceptions that stand, with their clauses, owners and end dates.

    Takes the role `reviewer` or `auditor`.
    """
    return await register.rulings_page(call.services.journal, call.caller, query)


@endpoint("GET", "/gaps")
async def get_gaps(call: Call) -> Gaps:
    """List what people keep asking where policy is silent, and the clauses most often overruled.

    Takes the role `reviewer` or `auditor`.
    """
    return await gaps.read_gaps(call.services.journal, call.caller)


@endpoint("GET", "/missed-policies")
async def list_missed_policies(call: Call, query: Period) -> Page[MissedPolicy]:
    """List the 50 expired policies that the most questions went without.

    Takes the role `reviewer` or `auditor`.
    """
    return await overview.missed_policies(call.services.journal, call.caller, query)


@endpoint("GET", "/memories/{memory_id}/citations")
async def list_citing_decisions(call: Call, memory_id: str, query: Paging) -> Page[Decision]:
    """List the decisions that cite a memory, newest first."""
    return await decision_detail.decisions_citing(
        call.services.journal, call.caller, memory_id, query
    )


ENDPOINTS = [
    list_queue,
    assign_decision,
    list_open_repeats,
    review_group,
    get_overview,
    list_rulings,
    get_gaps,
    list_missed_policies,
    list_citing_decisions,
]
