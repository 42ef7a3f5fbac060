"""The review queue: one item for each matter, the riskiest first and then the oldest."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from sentinel.db.database import Row
from sentinel.db.paging import Pager, Paging
from sentinel.decisions.rows import DECISION_COLUMNS, IN_SCOPE, stored_from
from sentinel.decisions.where_clause import WhereClause
from sentinel.ledger.journal import Journal
from sentinel.reviews.queue_search import matters_matching
from sentinel.reviews.queue_snapshot import OpenReviews, QueueSnapshot, open_queue
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import WarningCode
from sentinel.schemas.fields import Instant, Label, Outcome, Page, ReviewStatus, RiskLevel

Position = tuple[int, datetime, str]

# An item is the first entry of its matter that passes the filters.
_ENTRIES = """
    SELECT matter, urgency, since, first_id FROM queue_entries AS entry
    WHERE namespace = $1 AND {of_entries} AND {of_matter} AND NOT EXISTS (
        SELECT FROM queue_entries AS other
        WHERE namespace = $1 AND matter = entry.matter AND {of_entries}
          AND (urgency, since, first_id) < (entry.urgency, entry.since, entry.first_id) OFFSET 0)
    ORDER BY urgency {order}, since {order}, first_id {order} LIMIT {limit}
"""
_ITEMS = f"""
    SELECT {DECISION_COLUMNS}, whole.* FROM unnest($2::text[]) WITH ORDINALITY AS item (id, place)
    JOIN decisions USING (id), LATERAL (
        SELECT sum(total) AS open, min(since) AS since, array_agg(scope_key) AS scope_keys,
               array_remove(array_agg(DISTINCT assignee), NULL) AS assignees
        FROM queue_entries
        WHERE namespace = $1 AND matter = queue_matter
          AND ($3::bytea[] IS NULL OR scope_key = ANY($3))
    ) AS whole
    WHERE namespace = $1 AND decisions.id = ANY($2) ORDER BY place
"""
_POSITION = f"""
    SELECT urgency_of(standing_risk), awaiting_since, id, queue_matter
    FROM decisions WHERE namespace = $1 AND {IN_SCOPE} AND id = $3 AND awaiting_since IS NOT NULL
"""


class QueueQuery(Paging, kw_only=True):
    search: Annotated[
        Label | None,
        Meta(description="Words, or their starts, that are all in the question, asker or ids."),
    ] = None
    risk_level: RiskLevel | None = None
    review: Literal["pending", "reopened"] | None = None
    flag: Label | None = None
    assignee: Label | None = None
    unassigned: bool = False
    overdue: bool = False
    uncovered: Annotated[
        bool, Meta(description="Only what no reviewer's scopes cover. For admins.")
    ] = False


class QueueItem(Struct, kw_only=True):
    """A matter, shown by its most urgent decision. `open` counts that one and its repeats."""

    decision_id: str
    question: str
    asked_by: str
    outcome: Outcome
    risk_level: RiskLevel
    review_status: ReviewStatus
    reopened_because: str | None
    governance_flags: list[str]
    warnings: list[WarningCode]
    erased: bool
    open: int
    awaiting_since: datetime
    due_at: datetime
    overdue: bool
    assignees: list[str]
    uncovered: bool


class Queue(Struct):
    """A page of the queue. `open_reviews` counts all that the caller may see, unfiltered."""

    items: list[QueueItem]
    next_cursor: str | None
    open_reviews: OpenReviews


async def read_queue(journal: Journal, caller: Caller, query: QueueQuery) -> Queue:
    pager = Pager(query, f"{caller.namespace} queue")
    async with open_queue(journal, caller) as snapshot:
        entries = await _entries(snapshot, query, pager.after_as(_position), pager.fetch)
        page: Page[Row] = pager.page(entries, lambda row: " ".join(map(str, row[1:])))
        items = await queue_items(snapshot, [entry["first_id"] for entry in page.items])
        return Queue(items, page.next_cursor, await snapshot.open_reviews())


async def neighbours(
    journal: Journal, caller: Caller, query: QueueQuery, decision_id: str
) -> tuple[str | None, str | None]:
    """Return the decisions before and after this one in the queue, leaving out its own matter."""
    async with open_queue(journal, caller) as snapshot:
        own = await snapshot.log.row(_POSITION, caller.scope_limit, decision_id)
        if own is None:
            return None, None
        found = []
        for backwards in (True, False):
            entries = await _entries(
                snapshot, query, (own[0], own[1], own[2]), 2, backwards=backwards
            )
            others = (one["first_id"] for one in entries if one["matter"] != own["queue_matter"])
            found.append(next(others, None))
        return found[0], found[1]


async def queue_items(snapshot: QueueSnapshot, decision_ids: list[str]) -> list[QueueItem]:
    rows = await snapshot.log.rows(_ITEMS, decision_ids, snapshot.scope_keys)
    return [_item(snapshot, row) for row in rows]


def _item(snapshot: QueueSnapshot, row: Row) -> QueueItem:
    decision = stored_from(row, snapshot.log.now).as_read_by(snapshot.caller)
    due_at = row["since"] + snapshot.due_after
    return QueueItem(
        decision_id=decision.id,
        question=decision.question,
        asked_by=decision.asked_by,
        outcome=decision.standing.outcome,
        risk_level=decision.standing.risk_level,
        review_status=decision.review.status,
        reopened_because=decision.review.reopened_because,
        governance_flags=decision.governance_flags,
        warnings=list(dict.fromkeys(warning.code for warning in decision.warnings)),
        erased=decision.erased,
        open=row["open"],
        awaiting_since=row["since"],
        due_at=due_at,
        overdue=due_at < snapshot.log.now,
        assignees=row["assignees"],
        uncovered=not snapshot.uncovered_keys.isdisjoint(row["scope_keys"]),
    )


async def _entries(
    snapshot: QueueSnapshot,
    query: QueueQuery,
    beyond: Position | None,
    limit: int,
    *,
    backwards: bool = False,
) -> list[Row]:
    where = WhereClause()
    if query.uncovered:
        snapshot.caller.require("admin")
    of_entries = where.all_of(
        {
            "scope_key = ANY({})": list(snapshot.uncovered_keys)
            if query.uncovered
            else snapshot.scope_keys,
            "urgency = urgency_of({})": query.risk_level,
            "review_status = {}": query.review,
            "assignee = {}": query.assignee,
            "assignee IS NULL": () if query.unassigned else None,
            "since < {}": snapshot.log.now - snapshot.due_after if query.overdue else None,
        }
    )
    side = "<" if backwards else ">"
    of_matter = where.all_of({f"(urgency, since, first_id) {side} ({{}}, {{}}, {{}})": beyond})
    if query.flag or query.search:
        of_matter += f" AND {await matters_matching(snapshot, where, query.search, query.flag)}"
    order = "DESC" if backwards else "ASC"
    sql = _ENTRIES.format(of_entries=of_entries, of_matter=of_matter, order=order, limit=limit)
    return await snapshot.log.rows(sql, *where.arguments)


def _position(written: str) -> Position:
    urgency, day, time, decision_id = written.split()
    return int(urgency[:1]), Instant.parse(f"{day} {time}"), decision_id
