"""Check the review queue against the decisions, since one could be hidden from reviewers there."""

from collections.abc import Iterator

from sentinel.decisions.store.tallies import QUEUE_ENTRIES
from sentinel.evidence.findings import Problem
from sentinel.evidence.subjects import RecordKind, Subject, altered

_DISAGREEMENTS = f"""
    WITH awaiting AS ({QUEUE_ENTRIES.format("SELECT * FROM decisions WHERE namespace = $1")}),
         queued AS (SELECT * FROM queue_entries WHERE namespace = $1)
    SELECT first_id AS subject
    FROM ((TABLE awaiting EXCEPT TABLE queued) UNION (TABLE queued EXCEPT TABLE awaiting)) AS odd
"""


def _check(decision: Subject) -> Iterator[Problem]:
    record = f"the queue's entry for decision {decision.id}"
    yield altered(record, None, "It doesn't match the decisions that await review.")


QUEUE = RecordKind(name="queue entry", event_kinds=(), rows=_DISAGREEMENTS, check=_check)
