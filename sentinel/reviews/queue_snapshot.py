"""One reader's view of the open reviews at one moment, which the queue and the overview share."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from msgspec import Struct

from sentinel.db.database import Row
from sentinel.decisions.log import PLAN_EACH_TIME, Log, open_log
from sentinel.decisions.rows import IN_SCOPE
from sentinel.ledger.journal import Journal
from sentinel.reviews.reviewers import is_covered, known_reviewers
from sentinel.schemas.caller import Caller

_SCOPE_SETS = f"""
    SELECT scope_key, scopes, sum(total)::bigint AS total, min(day) AS first_day,
           coalesce(sum(total) FILTER (WHERE day < $3), 0)::bigint AS overdue
    FROM tallies WHERE namespace = $1 AND measure = 'open' AND {IN_SCOPE}
    GROUP BY scope_key, scopes
"""
_OVERDUE_WITHIN_THE_DAY = f"""
    SELECT count(*) FROM decisions
    WHERE namespace = $1 AND {IN_SCOPE} AND awaiting_since >= $3 AND awaiting_since < $4
"""


class OpenReviews(Struct, kw_only=True):
    """Counts of what awaits review. `uncovered`, for admins, is outside every reviewer's scopes."""

    total: int
    overdue: int
    uncovered: int | None
    oldest_from: date | None


@dataclass(frozen=True)
class QueueSnapshot:
    """The queue as one caller sees it. `scope_sets` are those of the open reviews in its scopes."""

    log: Log
    caller: Caller
    due_after: timedelta
    scope_sets: list[Row]
    uncovered_keys: set[bytes]

    @property
    def scope_keys(self) -> list[bytes] | None:
        """The argument of `($n::bytea[] IS NULL OR scope_key = ANY($n))`."""
        if self.caller.scope_limit is None:
            return None
        return [row["scope_key"] for row in self.scope_sets]

    async def open_reviews(self) -> OpenReviews:
        limit = self.log.now - self.due_after
        midnight = datetime.combine(limit.date(), time(), UTC)
        within_the_day = await self.log.value(
            _OVERDUE_WITHIN_THE_DAY, self.caller.scope_limit, midnight, limit
        )
        sets = self.scope_sets
        uncovered = sum(row["total"] for row in sets if row["scope_key"] in self.uncovered_keys)
        return OpenReviews(
            total=sum(row["total"] for row in sets),
            overdue=sum(row["overdue"] for row in sets) + within_the_day,
            uncovered=uncovered if self.caller.has_role("admin") else None,
            oldest_from=min((row["first_day"] for row in sets), default=None),
        )


@asynccontextmanager
async def open_queue(journal: Journal, caller: Caller) -> AsyncIterator[QueueSnapshot]:
    caller.require("reviewer", "auditor")
    async with open_log(journal, caller.namespace) as log:
        await log.connection.execute(PLAN_EACH_TIME)
        due_after = timedelta(days=(await journal.rules(log)).review_due_days)
        sets = await log.rows(_SCOPE_SETS, caller.scope_limit, (log.now - due_after).date())
        uncovered = set()
        if caller.has_role("admin"):
            reviewers = await known_reviewers(log, log.now)
            uncovered = {
                one["scope_key"] for one in sets if not is_covered(one["scopes"], reviewers)
            }
        yield QueueSnapshot(log, caller, due_after, sets, uncovered)
