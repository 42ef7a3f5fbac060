"""What erasure may do to audit runs: drop a finding's words, or mask some of them."""

import asyncio
from collections.abc import Callable, Collection
from itertools import pairwise

from sentinel.audits.digests import run_digest, seal_words
from sentinel.audits.findings import finding_from
from sentinel.audits.lineage import EVERY_CHECK, Coverage, compare, lineages_from
from sentinel.audits.shapes import Finding
from sentinel.db.database import Row, Transaction
from sentinel.ledger.journal import Change

# Each run of the finding's series that ran its check, with what that check found, if anything.
_RESULTS = """
    SELECT runs.id AS run, findings.*
    FROM audit_runs AS runs LEFT JOIN audit_findings AS findings
        ON findings.namespace = $1 AND run_id = runs.id AND check_id = $3
    WHERE runs.namespace = $1 AND standing::json -> $3 ->> 'audit_id' = runs.id
      AND series = (SELECT series FROM audit_runs WHERE namespace = $1 AND id = $2)
    ORDER BY runs.ordered_at, number, position
"""


async def lineage_of(transaction: Transaction, memory_id: str) -> list[str]:
    """List a memory and, if it is a finding's, those of its earlier and later wordings."""
    sql = """SELECT run_id, check_id, finding_id FROM audit_findings
             WHERE namespace = $1 AND memory_id = $2 LIMIT 1"""
    if not (own := await transaction.row(sql, memory_id)):
        return [memory_id]
    rows = await transaction.rows(_RESULTS, own["run_id"], own["check_id"])
    return await asyncio.to_thread(_wordings_of, own["finding_id"], rows)


def _wordings_of(finding_id: str, rows: list[Row]) -> list[str]:
    runs: dict[str, list[Finding]] = {row["run"]: [] for row in rows}
    for row in rows:
        if row["finding_id"]:
            runs[row["run"]].append(finding_from(row))
    findings = [one for run in runs.values() for one in run]
    links = {(one.finding_id, one.supersedes or one.finding_id) for one in findings}
    recorded, coverage = lineages_from(links), Coverage(frozenset(), prefixes=EVERY_CHECK)
    # A run that arrived late has a neighbour that was recorded without it.
    for before, after in pairwise(runs.values()):
        changed = compare(before, after, coverage, recorded).changed
        links.update((pair.before.finding_id, pair.after.finding_id) for pair in changed)
    names = lineages_from(links)
    return sorted({one.memory_id for one in findings if names[one.finding_id] == names[finding_id]})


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
