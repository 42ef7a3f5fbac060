"""How a run is bound to its event in the ledger.

A finding's words (claim, severity and evidence) live in `audit_findings`, once for each run that
reported it. Each row has a salted digest of its words. The event's digest covers the run and, for
each finding, its lineage and that digest. So erasure can drop words and salt and leave the event
true.
"""

from collections.abc import Sequence

import msgspec

from sentinel.audits.findings import finding_from, without_words
from sentinel.audits.lineage import CheckStandings, Coverage, advance, trend_point
from sentinel.audits.series import place_in_time, series_of
from sentinel.audits.shapes import Finding, RunRecord, TrendPoint
from sentinel.db.database import Row, Transaction
from sentinel.ledger.chain import salted_digest, seal
from sentinel.schemas import codec

ALTERED = "altered"


def seal_words(finding: Finding) -> tuple[str | None, str]:
    """Return the salt and digest of a finding's words. One that is already erased keeps no salt."""
    sealed = seal(_words(finding))
    return (None if finding.claim is None else sealed.salt), sealed.digest


def run_digest(salt: str, run: str, findings: Sequence[Finding], word_digests: list[str]) -> str:
    lineage = [without_words(finding) for finding in findings]
    return salted_digest(salt, codec.encode([run, lineage, word_digests]).decode())


async def stored_digest(transaction: Transaction, run_id: str) -> str | None:
    """Compute a run's digest from its rows as they are now, or None if there is no such run.

    It equals the digest of the run's last event unless the run was altered. Words that are gone
    though their memory was never erased count as altered.
    """
    sql = "SELECT * FROM audit_runs WHERE namespace = $1 AND id = $2"
    run = await transaction.row(sql, run_id)
    if run is None:
        return None
    rows = await transaction.rows(
        """SELECT *, salt IS NULL AND EXISTS (
               SELECT FROM memories
               WHERE namespace = $1 AND id = memory_id AND erased_at IS NOT NULL
           ) AS is_erased
           FROM audit_findings WHERE namespace = $1 AND run_id = $2 ORDER BY position""",
        run_id,
    )
    findings = [finding_from(row) for row in rows]
    try:
        record = msgspec.json.decode(run["run"], type=RunRecord)
        is_whole = (
            _is_filed_as_recorded(run, record)
            and all(map(_has_its_words, rows, findings))
            and await _stands_as_it_should(transaction, run, record, findings)
        )
    except msgspec.DecodeError:
        return ALTERED
    if not is_whole:
        return ALTERED
    return run_digest(run["salt"], run["run"], findings, [row["digest"] for row in rows])


async def _stands_as_it_should(
    transaction: Transaction, row: Row, run: RunRecord, findings: list[Finding]
) -> bool:
    """Work out the run's compliance again: it isn't sealed, since a late run moves it."""
    previous = await transaction.value(
        """SELECT standing FROM audit_runs
           WHERE namespace = $1 AND series = $2 AND (ordered_at, number) < ($3, $4)
           ORDER BY ordered_at DESC, number DESC LIMIT 1""",
        *(row["series"], row["ordered_at"], row["number"]),
    )
    before = msgspec.json.decode(previous or "{}", type=CheckStandings)
    standing = advance(before, run.id, Coverage.of(run), findings)
    point = msgspec.json.decode(row["trend_point"], type=TrendPoint)
    stored = (msgspec.json.decode(row["standing"], type=CheckStandings), point)
    return stored == (standing, trend_point(run.id, row["ordered_at"], point.changes, standing))


def _is_filed_as_recorded(row: Row, run: RunRecord) -> bool:
    place = (series_of(run.target, run.scopes), place_in_time(run.occurred_at, run.recorded_at))
    filed = (row["target"], row["scopes"], row["series"], row["ordered_at"])
    return filed == (run.target, run.scopes, *place)


def _has_its_words(row: Row, finding: Finding) -> bool:
    if row["is_erased"]:
        return finding == without_words(finding)
    return bool(salted_digest(row["salt"] or "", _words(finding)) == row["digest"])


def _words(finding: Finding) -> str:
    return codec.encode([finding.claim, finding.severity, finding.evidence]).decode()
