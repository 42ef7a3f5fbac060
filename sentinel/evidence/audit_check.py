"""Audit runs against the events that recorded them."""

from collections.abc import Iterator

from sentinel.audits.digests import stored_digest
from sentinel.evidence.findings import Problem
from sentinel.evidence.subjects import RecordKind, Subject, check_seal


def _check(run: Subject) -> Iterator[Problem]:
    event, row = run.events[-1] if run.events else None, run.rows[0] if run.rows else None
    return check_seal(f"audit run {run.id}", event, row)


AUDIT_RUNS = RecordKind(
    name="audit run",
    event_kinds=("audit.recorded", "audit.redacted"),
    rows="SELECT id AS subject FROM audit_runs WHERE namespace = $1",
    check=_check,
    read_digest=stored_digest,
)
