"""The overview's numbers. They come from tallies, so they cost the same however long the log."""

from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from typing import Annotated, get_args

from msgspec import Meta, Struct

from sentinel.decisions.rows import IN_SCOPE
from sentinel.ledger.journal import Journal
from sentinel.memory.rows import status_sql
from sentinel.reviews.queue import QueueItem, queue_items
from sentinel.reviews.queue_snapshot import OpenReviews, QueueSnapshot, open_queue
from sentinel.reviews.rankings import top_labels
from sentinel.schemas.caller import Caller
from sentinel.schemas.fields import Input, Outcome, Page, RiskLevel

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
# A period is its first month's remaining days, and then whole months.
_IN_PERIOD = f"""
    SELECT label, sum(total)::bigint AS total FROM (
        SELECT label, total {_TALLIES} AND measure = $4 AND day >= $3
          AND day < (date_trunc('month', $3::date::timestamp) + interval '1 month')::date
        UNION ALL
        SELECT label, total {_TALLIES} AND measure = $4 || ' by month' AND day > $3
    ) AS counted GROUP BY label
"""
_BY_LABEL = f"{_IN_PERIOD} ORDER BY 2 DESC, 1 LIMIT {MOST_RANKED}"
_FIRST_OF_MATTERS = """
    SELECT first_id FROM unnest($3::text[]) WITH ORDINALITY AS ranked (name, place), LATERAL (
        SELECT first_id FROM queue_entries
        WHERE namespace = $1 AND matter = name AND ($2::bytea[] IS NULL OR scope_key = ANY($2))
        ORDER BY urgency, since, first_id LIMIT 1
    ) AS first ORDER BY place
"""
_MISSED = f"""
    SELECT id AS memory_id, left(text, 300) AS excerpt, expires_at AS expired_at,
           total AS times_missed
    FROM ({_IN_PERIOD}) AS missed JOIN memories ON id = label
    WHERE namespace = $1 AND {IN_SCOPE} AND replaced_at IS NULL AND {status_sql("$5")} = 'expired'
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
    """A share: `rate` is `count` over `of`, and null where there is no data."""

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
    """The numbers of a period, without trials and reflections.

    Open reviews are as they stand now, and `overruled` counts the verdicts given in the period.
    The rest counts the decisions asked in it, with risk and outcome by `standing`.
    """

    open_reviews: OpenReviews
    open_by_age: list[Count]
    recurring: list[QueueItem]
    decisions: int
    risk_by_day: list[RiskOnDay]
    outcomes: list[Count]
    top_flags: list[Count]
    citation_failures: Rate
    overruled: Rate
    missed_policies: list[MissedPolicy]


async def read_overview(journal: Journal, caller: Caller, period: Period) -> Overview:
    async with open_queue(journal, caller) as snapshot:
        risk_by_day = await _risk_by_day(snapshot, period)
        citations = await _by_label(snapshot, period, "citations")
        verdicts = await _by_label(snapshot, period, "verdict")
        flags = await _by_label(snapshot, period, "flag")
        outcomes = await _by_label(snapshot, period, "outcome")
        matters = await top_labels(snapshot.log, caller, "open", MOST_RANKED, at_least=2)
        recurring = await snapshot.log.column(_FIRST_OF_MATTERS, snapshot.scope_keys, list(matters))
        return Overview(
            open_reviews=await snapshot.open_reviews(),
            open_by_age=await _open_by_age(snapshot),
            recurring=await queue_items(snapshot, recurring),
            decisions=sum(sum(day.counts.values()) for day in risk_by_day),
            risk_by_day=risk_by_day,
            outcomes=[Count(outcome, outcomes[outcome]) for outcome in get_args(Outcome)],
            top_flags=[Count(*flag) for flag in flags.items()],
            citation_failures=_rate(citations["rejected"], citations.total()),
            overruled=_rate(verdicts["rejected"] + verdicts["corrected"], verdicts.total()),
            missed_policies=(await _missed(snapshot, period))[:MOST_RANKED],
        )


async def missed_policies(journal: Journal, caller: Caller, period: Period) -> Page[MissedPolicy]:
    """List the policies that are still expired, by how many questions went without them."""
    async with open_queue(journal, caller) as snapshot:
        return Page(await _missed(snapshot, period))


async def _missed(snapshot: QueueSnapshot, period: Period) -> list[MissedPolicy]:
    rows = await snapshot.log.rows(
        _MISSED,
        snapshot.caller.scope_limit,
        period.first_day(snapshot.log.now),
        "missed",
        snapshot.log.now,
    )
    return [MissedPolicy(**row) for row in rows]


async def _open_by_age(snapshot: QueueSnapshot) -> list[Count]:
    from_days = list(AGES.values())[1:]
    rows = await snapshot.log.rows(
        _BY_AGE, snapshot.caller.scope_limit, snapshot.log.now.date(), from_days
    )
    totals = {row[0]: row[1] for row in rows}
    return [Count(label, totals.get(place, 0)) for place, label in enumerate(AGES)]


async def _risk_by_day(snapshot: QueueSnapshot, period: Period) -> list[RiskOnDay]:
    first_day = period.first_day(snapshot.log.now)
    counts: dict[date, dict[RiskLevel, int]] = defaultdict(
        lambda: dict.fromkeys(get_args(RiskLevel), 0)
    )
    for day, risk, total in await snapshot.log.rows(
        _BY_DAY, snapshot.caller.scope_limit, first_day
    ):
        counts[day][risk] = total
    days = (first_day + timedelta(days=offset) for offset in range(period.days))
    return [RiskOnDay(day, counts[day]) for day in days]


async def _by_label(snapshot: QueueSnapshot, period: Period, measure: str) -> Counter[str]:
    rows = await snapshot.log.rows(
        _BY_LABEL, snapshot.caller.scope_limit, period.first_day(snapshot.log.now), measure
    )
    return Counter({row[0]: row[1] for row in rows})


def _rate(count: int, of: int) -> Rate:
    return Rate(count, of, count / of if of else None)
