"""The register: the rulings and exceptions that stand, with their clauses, owners and ends."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, structs

from sentinel.db.paging import Pager, Paging
from sentinel.decisions.log import PLAN_EACH_TIME, find_stored, open_log
from sentinel.decisions.rows import StoredDecision, reader
from sentinel.decisions.standing import is_exception
from sentinel.decisions.where_clause import WhereClause
from sentinel.ledger.journal import Journal
from sentinel.schemas.caller import SERVER_KEYS, Caller
from sentinel.schemas.decision import Ruling
from sentinel.schemas.fields import Instant, MemoryId, Outcome, Page
from sentinel.schemas.review import RulingClause

_STANDING = "review_status IN ('approved', 'corrected') AND ruling_id IS NULL AND NOT is_trial"
_RESTING_ON = """id = ANY(ARRAY(SELECT decision_id FROM decision_memories
                                WHERE namespace = $1 AND memory_id = {} AND is_ruling))"""


class RulingQuery(Paging, kw_only=True):
    exceptions: Annotated[bool, Meta(description="Only exceptions.")] = False
    outcome: Outcome | None = None
    memory_id: Annotated[MemoryId | None, Meta(description="TrackedGround on this memory.")] = None
    ends_before: Instant | None = None


class RegisteredRuling(Ruling, kw_only=True):
    """A ruling in force.

    `ends_at` is when it will reopen if nothing changes: its end date, or the first expiry among
    its clauses. `private` means that it is precedent for its asker alone.
    """

    question: str
    asked_by: str
    share: str | None
    clauses: list[RulingClause]
    exception: bool
    private: bool
    ends_at: datetime | None


async def rulings_page(
    journal: Journal, caller: Caller, query: RulingQuery
) -> Page[RegisteredRuling]:
    """List the rulings that stand, the latest first."""
    caller.require("reviewer", "auditor")
    pager = Pager(query, f"{caller.namespace} rulings")
    where = WhereClause(*reader(caller), pager.fetch)
    filters = where.all_of(
        {
            "is_exception": () if query.exceptions else None,
            "standing_outcome = {}": query.outcome,
            _RESTING_ON: query.memory_id,
            "grounds_end_at < {}": query.ends_before,
            "(reviewed_at, id) < ({}, {})": pager.after_as(_position),
        }
    )
    order = "ORDER BY reviewed_at DESC, id DESC LIMIT $5"
    async with open_log(journal, caller.namespace) as log:
        await log.connection.execute(PLAN_EACH_TIME)
        sql = f"{_STANDING} AND erased_at IS NULL AND {filters} {order}"
        found = await find_stored(log, caller, sql, *where.arguments[3:])
    page = pager.page(found, lambda one: f"{one.id} {one.state.reviewed_at}")
    return Page([entry for one in page.items if (entry := _entry(one, caller))], page.next_cursor)


def _entry(stored: StoredDecision, caller: Caller) -> RegisteredRuling | None:
    decision = stored.as_read_by(caller)
    review = decision.review
    if decision.ruling is None:
        return None
    return RegisteredRuling(
        **structs.asdict(decision.ruling),
        question=decision.question,
        asked_by=decision.asked_by,
        share=review.share,
        clauses=review.clauses,
        exception=is_exception(decision.standing, review),
        private=stored.audience != SERVER_KEYS and not review.share,
        ends_at=stored.grounds_end_at,
    )


def _position(written: str) -> tuple[datetime, str]:
    decision_id, _, reviewed_at = written.partition(" ")
    return Instant.parse(reviewed_at), decision_id
