"""What erasure may do to audit runs: drop a finding's words, or mask some of them."""

from collections.abc import Callable, Collection

from sentinel.audits.digests import run_digest, seal_words
from sentinel.audits.findings import finding_from
from sentinel.audits.shapes import Finding
from sentinel.db.database import Transaction
from sentinel.ledger.journal import Change


async def runs_reporting(transaction: Transaction, memory_ids: Collection[str]) -> list[str]:
    """List the runs that hold words of these findings. Ids of other memories are ignored."""
    return await transaction.column(
        """SELECT DISTINCT run_id FROM audit_findings
           WHERE namespace = $1 AND memory_id = ANY($2) AND salt IS NOT NULL ORDER BY 1""",
        list(memory_ids),
    )


async def erase_finding_words(change: Change, memory_ids: Collection[str]) -> None:
    """Drop these findings' words from every run. Their digests stay, so each run's event holds."""
    await change.run(
        """UPDATE audit_findings SET claim = NULL, severity = NULL, evidence = NULL, salt = NULL
           WHERE namespace = $1 AND memory_id = ANY($2) AND salt IS NOT NULL""",
        list(memory_ids),
    )


async def rewrite_findings(change: Change, run_id: str, edit: Callable[[Finding], Finding]) -> None:
    """Replace each finding's claim and evidence with those of `edit`, and seal the run again."""
    rows = await change.rows(
        "SELECT * FROM audit_findings WHERE namespace = $1 AND run_id = $2 ORDER BY position",
        run_id,
    )
    findings = [finding_from(row) for row in rows]
    digests = [row["digest"] for row in rows]
    rewritten = []
    for position, finding in enumerate(findings):
        if finding.claim is not None and (edited := edit(finding)) != finding:
            salt, digests[position] = seal_words(edited)
            words = (edited.claim, edited.evidence, salt, digests[position])
            rewritten.append((run_id, position, *words))
    if not rewritten:
        return
    await change.run_each(
        """UPDATE audit_findings SET claim = $4, evidence = $5, salt = $6, digest = $7
           WHERE namespace = $1 AND run_id = $2 AND position = $3""",
        rewritten,
    )
    sql = "SELECT salt, run FROM audit_runs WHERE namespace = $1 AND id = $2"
    ((run_salt, run),) = await change.rows(sql, run_id)
    change.record("audit.redacted", run_id, run_digest(run_salt, run, findings, digests))
