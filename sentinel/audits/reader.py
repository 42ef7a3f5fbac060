"""Read runs, comparisons and targets, for the API, the command and the console."""

import asyncio
from typing import Annotated

import msgspec
from msgspec import Meta, structs

from sentinel.audits import store
from sentinel.audits.lineage import Coverage, compare, compliance
from sentinel.audits.series import series_of
from sentinel.audits.shapes import (
    AuditRun,
    CheckStatus,
    Comparison,
    RunChecks,
    RunSummary,
    Target,
    TrendPoint,
)
from sentinel.db.database import Row
from sentinel.db.paging import Pager, Paging
from sentinel.db.scopes import in_scope
from sentinel.ledger.journal import Journal
from sentinel.schemas.caller import Caller, Role
from sentinel.schemas.fields import Line, Page

READERS: tuple[Role, ...] = ("writer", "reviewer", "auditor")
TREND_RUNS = 12
_WORST_FIRST: list[CheckStatus] = ["non_adhering", "partial", "no_data", "in_policy"]
_OF_SERIES = "FROM audit_runs WHERE namespace = $1 AND series = first.series"
_TARGET = f"""
    SELECT target, scopes, series, (SELECT max(number) {_OF_SERIES}) AS run_count,
           ARRAY(SELECT trend_point {_OF_SERIES} {store.LATEST_FIRST} LIMIT $3) AS points
    FROM audit_runs AS first
    WHERE namespace = $1 AND number = 1 AND {in_scope("$2")}
"""
_TARGETS = f"""{_TARGET}
    AND ($4::text IS NULL OR target = $4)
    AND ($5::text IS NULL OR (target, series) > (
        SELECT target, series FROM audit_runs WHERE namespace = $1 AND series = $5 AND number = 1
          AND {in_scope("$2")}))
    ORDER BY target, series LIMIT $6
"""


class RunQuery(Paging, kw_only=True):
    target: Line | None = None


class TargetQuery(RunQuery, kw_only=True):
    trend: Annotated[int, Meta(ge=1, le=200, description="How many runs of trend.")] = TREND_RUNS


async def get_run(journal: Journal, caller: Caller, run_id: str) -> AuditRun:
    caller.require(*READERS)
    async with journal.database.transaction(caller.namespace) as transaction:
        run = await store.read_run(transaction, caller, run_id)
        findings = await store.findings_of(transaction, run_id)
        findings = await store.readable(transaction, caller, findings)
    return AuditRun(**structs.asdict(run.record), findings=findings)


async def compare_runs(
    journal: Journal, caller: Caller, run_id: str, since: str | None = None
) -> Comparison:
    """Compare two runs, or with no `since` a run and the one before it.

    Of two runs of one target, the earlier is the base, whichever is named first.
    """
    caller.require(*READERS)
    async with journal.database.transaction(caller.namespace, snapshot=True) as transaction:
        run = await store.read_run(transaction, caller, run_id)
        if since is None:
            base = await store.run_before(transaction, run.series, run.ordered_at, run.number)
        else:
            base = await store.read_run(transaction, caller, since)
            if base.record.target == run.record.target:
                base, run = sorted([base, run], key=lambda one: (one.ordered_at, one.number))
        coverage = Coverage.of(run.record)
        if base and base.series == run.series:
            coverage = coverage.and_since(base.standing, run.standing)
        before = await store.open_findings(transaction, base)
        after = await store.open_findings(transaction, run)
        after = [one for one in after if coverage.ran(one.check_id)]
        shown = await store.readable(transaction, caller, before + after)
        lineages = await store.lineages_between(transaction, run.series, before, after)
    differences = await asyncio.to_thread(compare, before, after, coverage, lineages)
    # The words are withheld only now, so that every reader gets the same counts.
    for finding, seen in zip(before + after, shown, strict=True):
        finding.claim, finding.severity, finding.evidence = seen.claim, seen.severity, seen.evidence
    return Comparison(
        **structs.asdict(differences),
        id=run.record.id,
        since=base.record.id if base else None,
        target=run.record.target,
        incomplete=run.record.incomplete,
    )


async def run_checks(journal: Journal, caller: Caller, run_id: str) -> RunChecks:
    caller.require(*READERS)
    async with journal.database.transaction(caller.namespace) as transaction:
        run = await store.read_run(transaction, caller, run_id)
    return RunChecks(
        id=run_id,
        target=run.record.target,
        compliance=compliance(run.standing),
        checks=sorted(run.standing.values(), key=lambda check: _WORST_FIRST.index(check.status)),
    )


async def runs_page(journal: Journal, caller: Caller, query: RunQuery) -> Page[RunSummary]:
    """List runs, the last recorded first."""
    caller.require(*READERS)
    pager = Pager(query, f"{caller.namespace} audits")
    only_one = "target = $3" if query.target else "$3::text IS NULL"
    async with journal.database.transaction(caller.namespace) as transaction:
        runs = await transaction.column(
            f"""SELECT run FROM audit_runs
                WHERE namespace = $1 AND {in_scope("$2")} AND {only_one}
                  AND id < $4 ORDER BY id DESC LIMIT $5""",
            *(caller.scope_limit, query.target, pager.after or "~", pager.fetch),
        )
    summaries = [msgspec.json.decode(run, type=RunSummary) for run in runs]
    return pager.page(summaries, lambda run: run.id)


async def targets_page(journal: Journal, caller: Caller, query: TargetQuery) -> Page[Target]:
    """List targets by name. One that is audited under two sets of scopes comes once for each."""
    caller.require(*READERS)
    pager = Pager(query, f"{caller.namespace} audit targets")
    async with journal.database.transaction(caller.namespace) as transaction:
        rows = await transaction.rows(
            _TARGETS, caller.scope_limit, query.trend, query.target, pager.after, pager.fetch
        )
    targets = [_target(row) for row in rows]
    return pager.page(targets, lambda one: series_of(one.target, one.scopes))


async def target_of_run(journal: Journal, caller: Caller, run_id: str) -> Target:
    caller.require(*READERS)
    async with journal.database.transaction(caller.namespace) as transaction:
        run = await store.read_run(transaction, caller, run_id)
        sql = f"{_TARGET} AND series = $4"
        [row] = await transaction.rows(sql, caller.scope_limit, TREND_RUNS, run.series)
    return _target(row)


def _target(row: Row) -> Target:
    trend = [msgspec.json.decode(point, type=TrendPoint) for point in reversed(row["points"])]
    return Target(
        target=row["target"],
        scopes=row["scopes"],
        run_count=row["run_count"],
        latest=trend[-1],
        trend=trend,
    )
