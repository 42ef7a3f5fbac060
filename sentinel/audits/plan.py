"""What recording a run would write, given the series as it stands."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from msgspec import structs

from sentinel.audits import store
from sentinel.audits.finding_memories import Versions, memory_versions
from sentinel.audits.findings import without_words
from sentinel.audits.lineage import Coverage, compare
from sentinel.audits.series import memory_id_prefix, place_in_time, series_of
from sentinel.audits.shapes import AuditRequest, Finding, RunRecord, RunSource
from sentinel.db.database import Transaction
from sentinel.memory.store import current_versions
from sentinel.schemas.codec import plain_instant


@dataclass(frozen=True)
class RunReport:
    """What a run found, however it was sent.

    `stays_open` picks earlier findings that the run's silence says nothing about.
    """

    source: RunSource
    findings: list[Finding]
    coverage: Coverage
    model: str | None = None
    stays_open: Callable[[Finding], bool] = lambda _finding: False
    incomplete: bool = False


@dataclass(frozen=True)
class Posting:
    id: str
    by: str
    request: AuditRequest
    scopes: list[str]

    @property
    def series(self) -> str:
        return series_of(self.request.target, self.scopes)

    @property
    def occurred_at(self) -> datetime | None:
        return plain_instant(self.request.occurred_at) if self.request.occurred_at else None

    def ordered_at(self, now: datetime) -> datetime:
        return place_in_time(self.occurred_at, now)


@dataclass(frozen=True)
class RunPlan:
    record: RunRecord
    findings: list[Finding]
    versions: Versions


async def plan_run(
    transaction: Transaction, posting: Posting, report: RunReport, now: datetime
) -> RunPlan:
    ordered_at, coverage = posting.ordered_at(now), report.coverage
    previous = await store.run_before(transaction, posting.series, ordered_at)
    before = await store.open_findings(transaction, previous)
    prefix = memory_id_prefix(posting.series)
    findings = [
        structs.replace(one, memory_id=prefix + one.finding_id, supersedes=None)
        for one in [*report.findings, *_still_applying(report, before)]
    ]
    memory_ids = [one.memory_id for one in findings]
    current = await current_versions(transaction, memory_ids + [one.memory_id for one in before])
    erased = {memory_id for memory_id, row in current.items() if row["erased_at"]}
    findings = [without_words(one) if one.memory_id in erased else one for one in findings]

    first_seen = await store.first_sightings(transaction, memory_ids, ordered_at)
    for finding in findings:
        finding.first_seen_audit = first_seen.get(finding.memory_id, posting.id)
    lineages = await store.lineages_between(transaction, posting.series, before, findings)
    differences = await asyncio.to_thread(compare, before, findings, coverage, lineages)
    for pair in differences.changed:
        if pair.is_reworded:
            pair.after.supersedes = pair.before.finding_id

    record = RunRecord(
        id=posting.id,
        target=posting.request.target,
        occurred_at=posting.occurred_at,
        recorded_at=now,
        recorded_by=posting.by,
        source=report.source,
        model=report.model,
        scopes=posting.scopes,
        tags=sorted(set(posting.request.tags or ())),
        previous_audit=previous.record.id if previous else None,
        finding_count=len(findings),
        changes=differences.changes,
        incomplete=report.incomplete,
        checks_run=sorted(coverage.named | {one.check_id for one in findings}),
        checks_skipped=sorted(coverage.skipped - coverage.named),
        check_prefixes=list(coverage.prefixes),
    )
    checks = {one.check_id for one in [*findings, *differences.resolved]}
    rechecked_by = await _next_runs(transaction, posting.series, ordered_at, checks)
    versions = memory_versions(record, before, differences, rechecked_by, current)
    return RunPlan(record, findings, versions)


def _still_applying(report: RunReport, before: list[Finding]) -> list[Finding]:
    reported = {one.finding_id for one in report.findings}
    return [
        structs.replace(one, evidence=None)
        for one in before
        if one.finding_id not in reported
        and report.coverage.ran(one.check_id)
        and report.stays_open(one)
    ]


async def _next_runs(
    transaction: Transaction, series: str, ordered_at: datetime, checks: set[str]
) -> dict[str, RunRecord]:
    """Find the next run of each of these checks. Only a run that arrives late has any."""
    found: dict[str, RunRecord] = {}
    later = await store.run_after(transaction, series, ordered_at)
    while later and len(found) < len(checks):
        ran = filter(Coverage.of(later.record).ran, checks)
        found = dict.fromkeys(ran, later.record) | found
        later = await store.run_after(transaction, series, later.ordered_at, later.number)
    return found
