"""The writes that erasure needs. What is left of a record is sealed again under a new salt, so it
stays tamper-evident, while the old digest can no longer confirm a guess at the text."""

from collections.abc import Collection, Sequence
from typing import Literal

from sentinel.decisions.store.tallies import recounting
from sentinel.ledger.chain import seal
from sentinel.ledger.journal import Change
from sentinel.schemas import codec
from sentinel.schemas.decision import Answer

RecordName = Literal["answer", "review", "feedback", "attempt"]
# A decision's id, a record's number among that decision's, and the record.
Numbered = tuple[str, int | None, object]

# Each record's table, and its columns for the decision and for its number.
_PLACES: dict[RecordName, tuple[str, str, str]] = {
    "answer": ("decisions", "id", "NULL"),
    "review": ("reviews", "decision_id", "revision"),
    "feedback": ("feedback", "decision_id", "number"),
    "attempt": ("model_attempts", "decision_id", "number"),
}
# A matter is named by the key of its first question. Once no decision has that key, those that
# remain take one of their own, so that nothing confirms a guess at erased text.
_HEIRS = """
    SELECT array_agg(id), (array_agg(question_key ORDER BY id))[1] FROM decisions
    WHERE namespace = $1 AND matter = ANY(ARRAY(
        SELECT lost FROM unnest($2::text[]) AS lost WHERE NOT EXISTS (
            SELECT FROM decisions WHERE namespace = $1 AND matter = lost AND question_key = lost
            OFFSET 0)))
    GROUP BY matter
"""


async def seal_again(change: Change, record: RecordName, records: Sequence[Numbered]) -> None:
    table, id_column, number_column = _PLACES[record]
    rows = []
    for decision_id, number, value in records:
        text = codec.encode(value).decode()
        sealed = seal(text)
        rows.append((text, sealed.salt, decision_id, number))
        change.record("decision.redacted", decision_id, sealed.digest, record=record, number=number)
    if rows:
        has_text = ", has_text = false" if record == "attempt" else ""
        await change.run(
            f"""UPDATE {table} SET {record} = fresh.text, salt = fresh.salt{has_text}
                FROM unnest($2::text[], $3::text[], $4::text[], $5::integer[])
                     AS fresh (text, salt, decision, place)
                WHERE namespace = $1 AND {id_column} = ANY($4) AND {id_column} = decision
                  AND {number_column} IS NOT DISTINCT FROM place""",
            *zip(*rows, strict=True),
        )


async def replace_answers(change: Change, answers: Sequence[Answer]) -> None:
    """Store redacted answers, with the columns that repeat their text. Do it while `recounting`."""
    await seal_again(change, "answer", [(answer.id, None, answer) for answer in answers])
    await change.run_each(
        """UPDATE decisions SET incident_id = $3, governance_flags = $4
           WHERE namespace = $1 AND id = $2""",
        [(answer.id, answer.incident_id, answer.governance_flags) for answer in answers],
    )


async def forget_questions(change: Change, decision_ids: Collection[str]) -> list[str]:
    """Drop all that is derived from these questions, and return the keys that they had.

    Do it while `recounting`, and pass the keys to `rename_matters` afterwards.
    """
    if not decision_ids:
        return []
    chosen = "namespace = $1 AND id = ANY($2)"
    keys = await change.column(
        f"SELECT DISTINCT question_key FROM decisions WHERE {chosen}", decision_ids
    )
    await change.run(
        f"UPDATE decisions SET matter = NULL, question_key = NULL WHERE {chosen}", decision_ids
    )
    sql = "DELETE FROM wording_terms WHERE namespace = $1 AND decision_id = ANY($2)"
    await change.run(sql, decision_ids)
    return [key for key in keys if key]


async def rename_matters(change: Change, forgotten_keys: Collection[str]) -> None:
    for decision_ids, heir in await change.rows(_HEIRS, forgotten_keys) if forgotten_keys else ():
        async with recounting(change, decision_ids, terms=False):
            sql = "UPDATE decisions SET matter = $3 WHERE namespace = $1 AND id = ANY($2)"
            await change.run(sql, decision_ids, heir)
