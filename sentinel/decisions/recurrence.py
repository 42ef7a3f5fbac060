"""Earlier decisions on the same matter."""

from dataclasses import dataclass
from datetime import datetime

from sentinel.db.database import Database
from sentinel.decisions.store import IN_SCOPE, MAY_OPEN, reader
from sentinel.prompting.recurrence import recurrence_note
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Question, Recurrence

MOST_IDS_LISTED = 100

_EARLIER = f"""
    SELECT scopes, count(*) AS assessed, min(asked_at) AS first_asked_at,
           count(*) FILTER (
               WHERE review_status IN ('pending', 'reopened')
                  OR (review_status IN ('approved', 'corrected') AND grounds_end_at <= $7)
           ) AS unresolved,
           (array_agg(id ORDER BY id DESC) FILTER (WHERE {MAY_OPEN}))[:{MOST_IDS_LISTED}] AS ids,
           array_agg(id) FILTER (WHERE retention_reason = 'reviewed') AS reviewed_ids
    FROM (
        SELECT * FROM decisions WHERE namespace = $1 AND matter = ANY($5)
        UNION ALL
        SELECT * FROM decisions WHERE namespace = $1 AND incident_id = $6 AND matter <> ALL($5)
    ) AS same_matter
    WHERE {IN_SCOPE} AND asked_at <= $7
    GROUP BY scopes
"""


@dataclass(frozen=True)
class PriorDecisions:
    """`scopes` are those of the decisions counted: the count is as private as they are.

    `reviewed_ids` are all of them that a reviewer made precedent, whoever asked.
    """

    recurrence: Recurrence
    scopes: frozenset[str]
    reviewed_ids: frozenset[str]


async def earlier_decisions(
    database: Database,
    caller: Caller,
    question: Question,
    matters: list[str],
    now: datetime,
) -> PriorDecisions:
    until = min(moment for moment in (now, question.as_of, question.known_at) if moment)
    rows = await database.read(
        caller.namespace, _EARLIER, *reader(caller), matters, question.incident_id, until
    )
    assessed = sum(row["assessed"] for row in rows)
    unresolved = sum(row["unresolved"] for row in rows)
    first_asked_at = min((row["first_asked_at"] for row in rows), default=None)
    recurrence = Recurrence(
        times_assessed=assessed,
        unresolved=unresolved,
        first_asked_at=first_asked_at,
        decision_ids=sorted(one for row in rows for one in row["ids"] or ())[-MOST_IDS_LISTED:],
        note=recurrence_note(assessed, unresolved, first_asked_at),
    )
    return PriorDecisions(
        recurrence,
        frozenset(scope for row in rows for scope in row["scopes"]),
        frozenset(one for row in rows for one in row["reviewed_ids"] or ()),
    )
