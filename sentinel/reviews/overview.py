"""The overview's numbers. They come from tallies, so they cost the same however long the log."""

from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from typing import Annotated, get_args

from msgspec import Meta, Struct

from sentinel.decisions.store import IN_SCOPE
from sentinel.ledger.journal import Journal
from sentinel.memory.rows import status_sql
from sentinel.reviews.queue import QueueItem, queue_items
from sentinel.reviews.queue_snapshot import Desk, OpenReviews, open_desk
from sentinel.schemas.caller import Caller
from sentinel.schemas.fields import Input, Page, RiskLevel

MOST_RANKED = 8
MOST_MISSED = 50
AGES = {"Today": 0, "1 to 6 days": 1, "7 to 29 days": 7, "30 days or more": 30}

_TALLIES = f"FROM tallies WHERE namespace = $1 AND {IN_SCOPE}"
_BY_AGE = f"""
    SELECT width_bucket($3 - day, $4::integer[]), sum(total)::bigint {_TALLIES} AND measure = 'open'
    GROUP BY 1
"""
_BY_DAY = f"""
    SELECT day, label, sum(total)::bigint {_TALLIES} AND measure = 'risk' AND day >= $3
    GROUP BY day, label
"""
_BY_LABEL = f"""
    SELECT label, sum(total)::bigint {_TALLIES} AND measure = $4 AND day >= $3
    GROUP BY label ORDER BY 2 DESC, 1 LIMIT {MOST_RANKED}
"""
# `repeats` counts every scope, so it only picks candidates; what the reader may see ranks them.
_RECURRING = f"""
    SELECT first_id FROM (
        SELECT DISTINCT seen.* FROM (
            SELECT matter FROM queue_entries
            WHERE namespace = $1 AND repeats > 1 AND ($2::bytea[] IS NULL OR scope_key = ANY($2))
            ORDER BY repeats DESC LIMIT 100
        ) AS candidate, LATERAL (
            SELECT sum(total) AS open, min(since) AS since,
                   (array_agg(first_id ORDER BY urgency, since, first_id))[1] AS first_id
            FROM queue_entries WHERE namespace = $1 AND matter = candidate.matter
              AND ($2::bytea[] IS NULL OR scope_key = ANY($2))
        ) AS seen
    ) AS matters WHERE open > 1 ORDER BY open DESC, since LIMIT {MOST_RANKED}
"""
_MISSED = f"""
    SELECT id AS memory_id, left(text, 300) AS excerpt, expires_at AS expired_at, times_missed
    FROM (
        SELECT label, sum(total)::bigint AS times_missed {_TALLIES} AND measure = 'missed'
          AND day >= $3 GROUP BY label
    ) AS missed JOIN memories ON id = label
    WHERE namespace = $1 AND {IN_SCOPE} AND replaced_at IS NULL AND {status_sql("$4")} = 'expired'
    ORDER BY times_missed DESC, id LIMIT {MOST_MISSED}
"""


class Period(Input, kw_only=True):
    days: Annotated[int, Meta(ge=1, le=366, description="Days in UTC, ending with today.")] = 30

    def first_day(self, now: datetime) -> date:
        return now.date() - timedelta(days=self.days - 1)


class Count(Struct):
    label: str
    count: int


class Rate(Struct):
    """`rate` is `count` over `of`, and null where there is no data."""

    count: int
    of: int
    rate: float | None


class RiskOnDay(Struct):
    day: date
    counts: dict[RiskLevel, int]


class MissedPolicy(Struct, kw_only=True):
    memory_id: str
    excerpt: str
    expired_at: datetime
    times_missed: int


class Overview(Struct, kw_only=True):
    """Open reviews are as they stand now. The rest counts the decisions asked in the period,
    without trials and reflections."""

    open_reviews: OpenReviews
    open_by_age: list[Count]
    recurring: list[QueueItem]
    decisions: int
    risk_by_day: list[RiskOnDay]
    top_flags: list[Count]
    citation_failures: Rate
    overruled: Rate
    missed_policies: list[MissedPolicy]


async def read_overview(journal: Journal, caller: Caller, period: Period) -> Overview:
    async with open_desk(journal, caller) as desk:
        risk_by_day = await _risk_by_day(desk, period)
        citations = await _by_label(desk, period, "citations")
        verdicts = await _by_label(desk, period, "verdict")
        flags = await _by_label(desk, period, "flag")
        recurring = await desk.transaction.column(_RECURRING, desk.scope_keys)
        return Overview(
            open_reviews=await desk.open_reviews(),
            open_by_age=await _open_by_age(desk),
            recurring=await queue_items(desk, recurring),
            decisions=sum(sum(day.counts.values()) for day in risk_by_day),
            risk_by_day=risk_by_day,
            top_flags=[Count(*flag) for flag in flags.items()],
            citation_failures=_rate(citations["rejected"], citations.total()),
            overruled=_rate(verdicts["rejected"] + verdicts["corrected"], verdicts.total()),
            missed_policies=(await _missed(desk, period))[:MOST_RANKED],
        )


async def missed_policies(journal: Journal, caller: Caller, period: Period) -> Page[MissedPolicy]:
    """Policies that are still expired, by how many questions went without them."""
    async with open_desk(journal, caller) as desk:
        return Page(await _missed(desk, period))


async def _missed(desk: Desk, period: Period) -> list[MissedPolicy]:
    rows = await desk.transaction.rows(
        _MISSED, desk.caller.scope_limit, period.first_day(desk.now), desk.now
    )
    return [MissedPolicy(**row) for row in rows]


async def _open_by_age(desk: Desk) -> list[Count]:
    from_days = list(AGES.values())[1:]
    rows = await desk.transaction.rows(_BY_AGE, desk.caller.scope_limit, desk.now.date(), from_days)
    totals = {row[0]: row[1] for row in rows}
    return [Count(label, totals.get(place, 0)) for place, label in enumerate(AGES)]


async def _risk_by_day(desk: Desk, period: Period) -> list[RiskOnDay]:
    first_day = period.first_day(desk.now)
    counts: dict[date, dict[RiskLevel, int]] = defaultdict(
        lambda: dict.fromkeys(get_args(RiskLevel), 0)
    )
    for day, risk, total in await desk.transaction.rows(
        _BY_DAY, desk.caller.scope_limit, first_day
    ):
        counts[day][risk] = total
    days = (first_day + timedelta(days=offset) for offset in range(period.days))
    return [RiskOnDay(day, counts[day]) for day in days]


async def _by_label(desk: Desk, period: Period, measure: str) -> Counter[str]:
    rows = await desk.transaction.rows(
        _BY_LABEL, desk.caller.scope_limit, period.first_day(desk.now), measure
    )
    return Counter({row[0]: row[1] for row in rows})


def _rate(count: int, of: int) -> Rate:
    return Rate(count, of, count / of if of else None)
