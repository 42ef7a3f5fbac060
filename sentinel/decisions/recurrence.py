"""What was decided before a question: the same matter's decisions, and its own ruling."""

from dataclasses import dataclass
from datetime import datetime

from sentinel.db.database import Database
from sentinel.decisions.rows import COUNTABLE, counter
from sentinel.decisions.same_question import StandingRuling, find_ruling
from sentinel.prompting.recurrence import recurrence_note
from sentinel.retention.identity import question_key
from sentinel.schemas.caller import SERVER_KEYS, Caller
from sentinel.schemas.decision import MOST_IDS_LISTED, DecisionKind, Question, Recurrence

_EARLIER = f"""
    SELECT scopes, count(*) AS assessed, min(asked_at) AS first_asked_at,
           count(*) FILTER (
               WHERE review_status IN ('pending', 'reopened')
                  OR (review_status IN ('approved', 'corrected') AND grounds_end_at <= $7)
           ) AS unresolved,
           (array_agg(id ORDER BY id DESC) FILTER (WHERE $4::text IS NULL OR asked_by = $4)
           )[:{MOST_IDS_LISTED}] AS ids
    FROM (
        SELECT * FROM decisions WHERE namespace = $1 AND {{named}} = ANY($5) AND {{whose}}
        UNION ALL
        SELECT * FROM decisions WHERE namespace = $1 AND incident_id = $6 AND {{named}} <> ALL($5)
    ) AS same_matter
    WHERE {COUNTABLE} AND asked_at <= $7
    GROUP BY scopes
"""
_OF_KEYS = _EARLIER.format(named="matter", whose="true")
_OF_A_PERSON = _EARLIER.format(named="question_key", whose="asked_by = $8")


@dataclass(frozen=True)
class PriorDecisions:
    """`scopes` are those of the decisions counted, since a count is as private as they are."""

    recurrence: Recurrence
    scopes: frozenset[str]
    ruling: StandingRuling | None


async def prior_decisions(
    database: Database,
    caller: Caller,
    question: Question,
    matters: list[str],
    now: datetime,
    kind: DecisionKind = "decision",
) -> PriorDecisions:
    """Count the earlier decisions that this caller may know of, and find the question's ruling."""
    until = min(moment for moment in (now, question.as_of, question.known_at) if moment)
    only_own = None if caller.reads_every_decision else caller.name
    if question.follows:
        matters = [question_key(question)]
    arguments = (*counter(caller), only_own, matters, question.incident_id, until)
    if caller.audience == SERVER_KEYS:
        rows = await database.read(caller.namespace, _OF_KEYS, *arguments)
    else:
        rows = await database.read(caller.namespace, _OF_A_PERSON, *arguments, caller.name)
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
    scopes = frozenset(scope for row in rows for scope in row["scopes"])
    if kind != "decision" or question.is_about_the_past:
        return PriorDecisions(recurrence, scopes, None)
    ruling = await find_ruling(database, caller, question, now)
    return PriorDecisions(
        recurrence, scopes.union(ruling.decision.scopes if ruling else ()), ruling
    )
