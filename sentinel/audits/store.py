"""The SQL for runs and their findings."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
from msgspec import Struct, structs

from sentinel.audits.digests import run_digest, seal_words
from sentinel.audits.findings import finding_from, without_words
from sentinel.audits.lineage import (
    CheckStandings,
    Coverage,
    Lineages,
    advance,
    compare,
    lineages_from,
    trend_point,
)
from sentinel.audits.series import place_in_time, series_of
from sentinel.audits.shapes import Finding, RunRecord
from sentinel.db.database import Row, Transaction
from sentinel.db.scopes import in_scope
from sentinel.errors import NotFoundError
from sentinel.ledger.chain import seal
from sentinel.ledger.journal import Change
from sentinel.memory.store import current_versions
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller

LATEST_FIRST = "ORDER BY ordered_at DESC, number DESC"
_RUN = "SELECT series, number, ordered_at, run, standing FROM audit_runs WHERE namespace = $1"
_FINDING_COLUMNS = ", ".join(Finding.__struct_fields__)
_ADD_FINDING = f"""
    INSERT INTO audit_findings
        (namespace, run_id, position, ordered_at, salt, digest, {_FINDING_COLUMNS})
    VALUES ({", ".join(f"${at + 1}" for at in range(6 + len(Finding.__struct_fields__)))})
"""


class StoredRun(Struct):
    series: str
    number: int
    ordered_at: datetime
    record: RunRecord
    standing: CheckStandings


async def read_run(transaction: Transaction, caller: Caller, run_id: str) -> StoredRun:
    sql = f"{_RUN} AND id = $2 AND {in_scope('$3')}"
    if row := await transaction.row(sql, run_id, caller.scope_limit):
        return _stored(row)
    raise NotFoundError(f"There is no audit run with the id {run_id!r}.")


async def run_before(
    transaction: Transaction, series: str, ordered_at: datetime, number: int = 2**31 - 1
) -> StoredRun | None:
    sql = f"{_RUN} AND series = $2 AND (ordered_at, number) < ($3, $4) {LATEST_FIRST} LIMIT 1"
    row = await transaction.row(sql, series, ordered_at, number)
    return _stored(row) if row else None


async def run_after(
    transaction: Transaction, series: str, ordered_at: datetime, number: int = 2**31 - 1
) -> StoredRun | None:
    row = await transaction.row(
        f"""{_RUN} AND series = $2 AND (ordered_at, number) > ($3, $4)
            ORDER BY ordered_at, number LIMIT 1""",
        *(series, ordered_at, number),
    )
    return _stored(row) if row else None


async def scopes_used(transaction: Transaction, target: str) -> list[list[str]]:
    sql = "SELECT scopes FROM audit_runs WHERE namespace = $1 AND target = $2 AND number = 1"
    return await transaction.column(sql, target)


async def findings_of(transaction: Transaction, run_id: str) -> list[Finding]:
    rows = await transaction.rows(
        f"""SELECT {_FINDING_COLUMNS} FROM audit_findings
            WHERE namespace = $1 AND run_id = $2 ORDER BY position""",
        run_id,
    )
    return [finding_from(row) for row in rows]


async def readable(
    transaction: Transaction, caller: Caller, findings: Sequence[Finding]
) -> list[Finding]:
    """Leave out the words of each finding whose memory has a scope that the caller lacks."""
    if caller.scope_limit is None:
        return list(findings)
    memories = await current_versions(transaction, {one.memory_id for one in findings})
    hidden = {memory_id for memory_id, row in memories.items() if not caller.holds(row["scopes"])}
    return [without_words(one) if one.memory_id in hidden else one for one in findings]


async def open_findings(transaction: Transaction, run: StoredRun | None) -> list[Finding]:
    """List a run's own findings, and earlier ones on checks that hadn't run since."""
    failing = [check for check in run.standing.values() if check.open_findings] if run else []
    # OFFSET 0 keeps this a look-up for each check, whatever the planner guesses of a new table.
    rows = await transaction.rows(
        f"""SELECT {_FINDING_COLUMNS}
            FROM unnest($2::text[], $3::text[]) AS failing (last_run, failed_check), LATERAL (
                SELECT * FROM audit_findings
                WHERE namespace = $1 AND run_id = last_run AND check_id = failed_check OFFSET 0
            ) AS found ORDER BY run_id, position""",
        [check.audit_id for check in failing],
        [check.check_id for check in failing],
    )
    return [finding_from(row) for row in rows]


async def lineages_between(
    transaction: Transaction, series: str, before: Sequence[Finding], after: Sequence[Finding]
) -> Lineages:
    """Read the lineages on each check where one finding has gone and another has appeared."""
    old, new = ({(one.check_id, one.finding_id) for one in side} for side in (before, after))
    checks = {check for check, _ in old - new} & {check for check, _ in new - old}
    if not checks:
        return {}
    rows = await transaction.rows(
        """SELECT DISTINCT finding_id, supersedes FROM audit_findings
           WHERE namespace = $1 AND check_id = ANY($3) AND supersedes IS NOT NULL
             AND run_id IN (SELECT id FROM audit_runs WHERE namespace = $1 AND series = $2)""",
        *(series, list(checks)),
    )
    # No run records a rewording that only a late run shows, but a lineage is erased at one time.
    erased = {one.memory_id: one.finding_id for one in (*before, *after) if one.claim is None}
    memories = await current_versions(transaction, erased)
    together = [(erased[id_], str(row["erased_at"])) for id_, row in memories.items()]
    return lineages_from([*((row[0], row[1]) for row in rows), *together])


async def first_sightings(
    transaction: Transaction, memory_ids: list[str], until: datetime
) -> dict[str, str]:
    rows = await transaction.rows(
        """SELECT wanted, first_seen_audit FROM unnest($2::text[]) AS wanted, LATERAL (
               SELECT first_seen_audit FROM audit_findings
               WHERE namespace = $1 AND memory_id = wanted AND ordered_at <= $3
               ORDER BY ordered_at LIMIT 1
           ) AS earliest""",
        *(memory_ids, until),
    )
    return {row[0]: row[1] for row in rows}


async def add_run(change: Change, record: RunRecord, findings: Sequence[Finding]) -> None:
    ordered_at = place_in_time(record.occurred_at, record.recorded_at)
    series = series_of(record.target, record.scopes)
    previous = await run_before(change, series, ordered_at)
    before = previous.standing if previous else {}
    standing = advance(before, record.id, Coverage.of(record), findings)
    point = trend_point(record.id, ordered_at, record.changes, standing)
    text = _json(record)
    salt = seal(text).salt
    number = await change.value(
        """INSERT INTO audit_runs (namespace, series, id, ordered_at, target, scopes, run, salt,
                                   standing, trend_point, number)
           SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, coalesce(max(number), 0) + 1
           FROM audit_runs WHERE namespace = $1 AND series = $2
           RETURNING number""",
        *(series, record.id, ordered_at, record.target, record.scopes, text, salt),
        *(_json(standing), _json(point)),
    )
    seals = [seal_words(finding) for finding in findings]
    await change.run_each(
        _ADD_FINDING,
        [
            (record.id, at, ordered_at, *seals[at], *structs.astuple(finding))
            for at, finding in enumerate(findings)
        ],
    )
    digest = run_digest(salt, text, findings, [words for _salt, words in seals])
    change.record("audit.recorded", record.id, digest, **structs.asdict(record.changes))
    await _restate_later_runs(change, StoredRun(series, number, ordered_at, record, standing))


async def _restate_later_runs(change: Change, run: StoredRun) -> None:
    """Work out the trend after a run that arrived late, until later results replace its own."""
    while later := await run_after(change, run.series, run.ordered_at, run.number):
        run_id, coverage = later.record.id, Coverage.of(later.record)
        findings = await findings_of(change, run_id)
        before = await open_findings(change, run)
        lineages = await lineages_between(change, run.series, before, findings)
        changes = compare(before, findings, coverage, lineages).changes
        standing = advance(run.standing, run_id, coverage, findings)
        point = trend_point(run_id, later.ordered_at, changes, standing)
        await change.run(
            """UPDATE audit_runs SET standing = $3, trend_point = $4
               WHERE namespace = $1 AND id = $2""",
            *(run_id, _json(standing), _json(point)),
        )
        if standing == later.standing:
            return
        run = structs.replace(later, standing=standing)


def _json(value: object) -> str:
    return codec.encode(value).decode()


def _stored(row: Row) -> StoredRun:
    record = msgspec.json.decode(row["run"], type=RunRecord)
    standing = msgspec.json.decode(row["standing"], type=CheckStandings)
    return StoredRun(row["series"], row["number"], row["ordered_at"], record, standing)
