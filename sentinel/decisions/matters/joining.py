"""Finding the earlier matter that a question belongs to, among those that its asker may see."""

from dataclasses import dataclass

from sentinel.db.database import Database, Row
from sentinel.decisions.matters.likeness import Wording, are_alike, wording_of
from sentinel.decisions.matters.reading import Term
from sentinel.decisions.rows import IN_SCOPE
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Question

MOST_WORDINGS = 32

# Steps from one distinct wording to the next, so that repeats cost nothing. The range and the
# orders leave the planner only the one index, however stale its statistics are.
_CANDIDATES = f"""
    WITH RECURSIVE walked (wording) AS (
        SELECT '' COLLATE "C"
        UNION ALL
        SELECT next.wording FROM walked, LATERAL (
            SELECT wording FROM decision_wordings
            WHERE namespace = $1 AND gist = $3 AND wording > walked.wording
            ORDER BY wording LIMIT 1
        ) AS next
    )
    SELECT wanted.wording, latest.*
    FROM ((SELECT wording FROM walked OFFSET 1 LIMIT {MOST_WORDINGS}) UNION SELECT $4) AS wanted,
    LATERAL (
        SELECT id, matter, incident_id, terms FROM decision_wordings AS worded, LATERAL (
            SELECT id, matter, incident_id FROM decisions
            WHERE namespace = $1 AND id = worded.decision_id AND {IN_SCOPE} LIMIT 1
        ) AS readable
        WHERE namespace = $1 AND gist = $3
          AND worded.wording BETWEEN wanted.wording AND wanted.wording
        ORDER BY worded.wording DESC, decision_id DESC LIMIT 1
    ) AS latest
    ORDER BY id
"""


@dataclass(frozen=True)
class Matter:
    """`joined` is the decision whose matter this takes, where that isn't its own wording's.

    `names` are all that count as this matter: askers who can't see each other each start one.
    """

    name: str
    names: list[str]
    wording: Wording
    joined: str | None


async def matter_of(database: Database, caller: Caller, question: Question) -> Matter:
    wording = wording_of(question.question, question.facts)
    rows = await database.read(
        caller.namespace, _CANDIDATES, caller.scope_limit, wording.gist, wording.exact
    )
    fitting = [row for row in rows if row["wording"] == wording.exact] or _paraphrases(
        rows, wording, question.incident_id
    )
    name = fitting[0]["matter"] if fitting else wording.exact
    return Matter(
        name=name,
        names=sorted({wording.exact, *(row["matter"] for row in fitting)}),
        wording=wording,
        joined=None if name == wording.exact else fitting[0]["id"],
    )


def _paraphrases(rows: list[Row], wording: Wording, incident_id: str | None) -> list[Row]:
    """It must fit every wording of a matter, or a vague one would link two that differ."""

    def fits(row: Row) -> bool:
        if incident_id and row["incident_id"] not in (None, incident_id):
            return False
        return are_alike(wording.terms, codec.decode(row["terms"], list[Term]))

    unfit = {row["matter"] for row in rows if not fits(row)}
    return [row for row in rows if row["matter"] not in unfit]
