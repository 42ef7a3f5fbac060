"""The review queue is a table of its own, so a decision could be hidden from reviewers there."""

from collections.abc import Iterator

from sentinel.evidence.findings import Problem
from sentinel.evidence.subjects import RecordKind, Subject, altered

_DISAGREEMENTS = """
    WITH awaiting AS (
        SELECT queue_matter AS matter, variant_of(decisions) AS variant,
               key_of(scopes) AS scope_key,
               urgency_of(coalesce(corrected_risk, risk_level)) AS urgency, review_status, assignee,
               min(awaiting_since) AS since,
               (array_agg(id ORDER BY awaiting_since, id))[1] AS first_id, count(*) AS total
        FROM decisions WHERE namespace = $1 AND awaiting_since IS NOT NULL
        GROUP BY 1, 2, 3, 4, 5, 6
    ), queued AS (
        SELECT matter, variant, scope_key, urgency, review_status, assignee, since, first_id, total
        FROM queue_entries WHERE namespace = $1
    )
    SELECT first_id AS subject
    FROM ((TABLE awaiting EXCEPT TABLE queued) UNION (TABLE queued EXCEPT TABLE awaiting)) AS odd
"""


def _check(decision: Subject) -> Iterator[Problem]:
    record = f"the queue's entry for decision {decision.id}"
    yield altered(record, None, "It doesn't match the decisions that await review.")


QUEUE = RecordKind(name="queue entry", event_kinds=(), rows=_DISAGREEMENTS, check=_check)
