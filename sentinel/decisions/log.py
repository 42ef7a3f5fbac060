"""Reading the log of decisions as it stands now.

Time alone ends a ruling, so every read goes through a `Log`, and opening one first reopens the
rulings that have lapsed.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from typing import Annotated

from msgspec import Meta

from sentinel.db.database import Transaction
from sentinel.db.paging import Pager, Paging
from sentinel.decisions.reopening import any_due, reopen_lapsed
from sentinel.decisions.rows import DECISION_COLUMNS, READABLE, StoredDecision, reader, stored_from
from sentinel.decisions.where_clause import WhereClause
from sentinel.errors import InvalidInputError, NotFoundError
from sentinel.ledger.journal import SERVICE_ACTOR, Change, Journal
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.schemas.clock import timed_id
from sentinel.schemas.decision import Decision, DecisionKind
from sentinel.schemas.fields import Instant, Label, Outcome, Page, ReviewStatus, RiskLevel
from sentinel.schemas.review import GivenFeedback, Review
from sentinel.shares import giving_way

# Which index suits a list depends on how much of it the reader's scopes and filters leave.
PLAN_EACH_TIME = "SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off"

_SELECT = f"SELECT {DECISION_COLUMNS} FROM decisions WHERE {READABLE}"
_BY_IDS = f"""
    SELECT found.* FROM unnest((SELECT $5::text[])) AS wanted (decision),
    LATERAL ({_SELECT} AND id = decision OFFSET 0) AS found
"""
_WITH_FLAG = f"""
    SELECT found.* FROM decision_terms, LATERAL ({_SELECT} AND id = decision_id AND {{}} OFFSET 0)
        AS found
    WHERE namespace = $1 AND field = 'flag' AND {{}} ORDER BY decision_id DESC LIMIT $5
"""


class DecisionQuery(Paging, kw_only=True):
    review: Annotated[
        ReviewStatus | None, Meta(description="`pending` leaves out `reopened`; ask for each.")
    ] = None
    risk_level: Annotated[RiskLevel | None, Meta(description="By `standing`.")] = None
    outcome: Annotated[Outcome | None, Meta(description="By `standing`.")] = None
    flag: Label | None = None
    kind: DecisionKind | None = None
    trial: bool | None = None
    incident_id: Label | None = None
    asked_by: Label | None = None
    asked_after: Instant | None = None
    asked_before: Instant | None = None


class Log(Transaction):
    """A transaction in which no ruling stands that had lapsed by `now`."""

    def __init__(self, transaction: Transaction, now: datetime) -> None:
        super().__init__(transaction.connection, transaction.namespace)
        self.now = now


async def reopen_due(journal: Journal, namespace: str) -> int:
    """Reopen the rulings that time has ended, and return how many decisions that reopened."""
    reopened = 0
    while await any_due(journal.database, namespace, journal.clock()):
        async with journal.change(namespace, SERVICE_ACTOR) as change:
            reopened += await reopen_lapsed(change)
    return reopened


@asynccontextmanager
async def open_log(journal: Journal, namespace: str) -> AsyncIterator[Log]:
    """Open a read-only snapshot of the log."""
    now = journal.clock()
    await reopen_due(journal, namespace)
    async with journal.database.transaction(namespace, snapshot=True) as snapshot:
        yield Log(snapshot, now)


@asynccontextmanager
async def change_log(journal: Journal, caller: Caller) -> AsyncIterator[tuple[Change, Log]]:
    """Open a change, with the log to read within it."""
    await reopen_due(journal, caller.namespace)
    async with journal.change(caller.namespace, caller.name) as change:
        yield change, Log(change, change.now)


async def find_stored(
    log: Log, caller: Caller, condition: str, *arguments: object
) -> list[StoredDecision]:
    """Return the readable decisions that meet a condition, whose arguments start at `$5`."""
    rows = await log.rows(f"{_SELECT} AND {condition}", *reader(caller), *arguments)
    return [stored_from(row, log.now) for row in rows]


async def find_decisions(
    log: Log, caller: Caller, condition: str, *arguments: object
) -> list[Decision]:
    """As `find_stored`, and as the caller reads them."""
    return [one.as_read_by(caller) for one in await find_stored(log, caller, condition, *arguments)]


async def read_all_stored(log: Log, caller: Caller, ids: Sequence[str]) -> list[StoredDecision]:
    """Return these decisions in the order given. One that isn't readable is not found."""
    rows = await log.rows(_BY_IDS, *reader(caller), ids)
    found = {one.id: one for one in (stored_from(row, log.now) for row in rows)}
    if missing := [one for one in ids if one not in found]:
        raise NotFoundError(f"There is no decision with the id {missing[0]!r}.")
    return [found[one] for one in ids]


async def read_stored(log: Log, caller: Caller, decision_id: str) -> StoredDecision:
    return (await read_all_stored(log, caller, [decision_id]))[0]


async def read_decision(log: Log, caller: Caller, decision_id: str) -> Decision:
    return (await read_stored(log, caller, decision_id)).as_read_by(caller)


async def reviews_of(log: Log, decision_id: str) -> list[Review]:
    """Return the verdicts on a decision and, for a repeat, on its ruling, oldest first."""
    rows = await log.column(
        """WITH own AS (SELECT * FROM reviews WHERE namespace = $1 AND decision_id = $2)
           SELECT review, revision FROM own
           UNION ALL
           SELECT review, revision FROM reviews
           WHERE namespace = $1 AND revision > ALL(SELECT revision FROM own)
             AND decision_id = (SELECT ruling_id FROM decisions WHERE namespace = $1 AND id = $2)
           ORDER BY revision""",
        decision_id,
    )
    return [codec.decode(review, Review) for review in rows]


async def feedback_on(transaction: Transaction, decision_id: str) -> list[GivenFeedback]:
    sql = "SELECT feedback FROM feedback WHERE namespace = $1 AND decision_id = $2 ORDER BY number"
    return [
        codec.decode(text, GivenFeedback) for text in await transaction.column(sql, decision_id)
    ]


async def followed_decision(journal: Journal, caller: Caller, decision_id: str) -> Decision:
    """Return the earlier decision that a question continues, which must be the caller's own."""
    own = "id = $5 AND asked_by = $6 AND asked_via IS NOT DISTINCT FROM $7 AND audience = ANY($8)"
    async with open_log(journal, caller.namespace) as log:
        found = await find_decisions(
            *(log, caller, own),
            *(decision_id, caller.name, caller.via, caller.history_audiences),
        )
    if not found:
        raise InvalidInputError("follows: Must be the id of a decision that this caller asked")
    if found[0].erased:
        raise InvalidInputError("follows: That decision was erased. Ask a whole question instead.")
    return found[0]


async def latest_reviewed(journal: Journal, namespace: str, most: int) -> list[Decision]:
    """Return the newest decisions that have a verdict of their own, and still have their words."""
    own = "last_verdict IS NOT NULL AND ruling_id IS NULL AND erased_at IS NULL"
    async with open_log(journal, namespace) as log:
        return await find_decisions(
            log, Caller.operator(namespace), f"{own} ORDER BY id DESC LIMIT $5", most
        )


class DecisionLog:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    async def get(self, caller: Caller, decision_id: str) -> Decision:
        caller.require("asker", "reviewer", "auditor", or_end_user=True)
        async with open_log(self._journal, caller.namespace) as log:
            return await read_decision(log, caller, decision_id)

    async def page(self, caller: Caller, query: DecisionQuery) -> Page[Decision]:
        """List decisions, newest first."""
        caller.require("asker", "reviewer", "auditor", or_end_user=True)
        pager = Pager(query, f"{caller.namespace} decisions")
        where = WhereClause(*reader(caller), pager.fetch)
        filters = where.all_of(
            {
                "review_status = {}": query.review,
                "standing_risk = {}": query.risk_level,
                "standing_outcome = {}": query.outcome,
                "kind = {}": query.kind,
                "is_trial = {}": query.trial,
                "incident_id = {}": query.incident_id,
                "asked_by = {}": query.asked_by,
                "asked_at >= {}": query.asked_after,
                "asked_at < {}": query.asked_before,
            }
        )
        key = "decision_id" if query.flag else "id"
        place = where.all_of(
            {
                "term = {}": query.flag,
                f"{key} < {{}}": min(filter(None, _ends(pager.after, query)), default=None),
                f"{key} >= {{}}": _first_id_at(query.asked_after, margin_seconds=-1),
            }
        )
        sql = f"{_SELECT} AND {filters} AND {place} ORDER BY id DESC LIMIT $5"
        async with open_log(self._journal, caller.namespace) as log:
            await log.connection.execute(PLAN_EACH_TIME)
            rows = await log.rows(
                _WITH_FLAG.format(filters, place) if query.flag else sql, *where.arguments
            )
        found = [stored_from(row, log.now).as_read_by(caller) async for row in giving_way(rows)]
        return pager.page(found, lambda decision: decision.id)

    async def export_page(self, caller: Caller, query: DecisionQuery) -> Page[Decision]:
        """List one page of an export, which takes turns with other heavy work."""
        caller.require("reviewer", "auditor")
        async with self._journal.database.heavy_work(caller.namespace):
            return await self.page(caller, query)


def _ends(after: str | None, query: DecisionQuery) -> tuple[str | None, str | None]:
    return after, _first_id_at(query.asked_before, margin_seconds=1)


def _first_id_at(moment: datetime | None, margin_seconds: int) -> str | None:
    """Ids sort by time, so a period is also a range of the primary key."""
    if moment is None or not 1971 < moment.year < 2100:
        return None
    return timed_id(moment + timedelta(seconds=margin_seconds))
