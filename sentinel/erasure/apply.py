"""Carry out a plan. What is left of each record is sealed again under a new salt, so it stays
tamper-evident, while the old digest can no longer confirm a guess at the text."""

from sentinel.audits.erasing import erase_finding_words
from sentinel.decisions.attempts import without_text
from sentinel.erasure.plan import Plan, as_columns, batches
from sentinel.erasure.records import asked_texts
from sentinel.erasure.redaction import Redaction
from sentinel.ledger.chain import seal
from sentinel.ledger.journal import Change
from sentinel.memory.store import erase_versions
from sentinel.schemas import codec
from sentinel.schemas.attempt import Attempt

# Each record's table, and its columns for the decision and for its number among the decision's.
_PLACES = {
    "answer": ("decisions", "id", "NULL"),
    "review": ("reviews", "decision_id", "revision"),
    "feedback": ("feedback", "decision_id", "number"),
    "attempt": ("model_attempts", "decision_id", "number"),
}
# One statement for each batch, since triggers recount the queue after each.
_MARK_ERASED = """
    UPDATE decisions
    SET erased_at = coalesce(erased_at, $2), incident_id = incident,
        governance_flags = CASE WHEN keeps_flags THEN governance_flags ELSE '{}' END,
        matter = CASE WHEN keeps_matter THEN matter END
    FROM unnest($3::text[], $4::text[], $5::boolean[], $6::boolean[])
         AS fresh (decision, incident, keeps_flags, keeps_matter)
    WHERE namespace = $1 AND id = ANY($3) AND id = decision
"""

Rewritten = tuple[str, int | None, object]


async def carry_out(change: Change, plan: Plan) -> None:
    for versions in batches(sorted(plan.versions)):
        await erase_versions(change, versions)
    await erase_finding_words(change, plan.memory_ids)
    for redactions in batches(plan.redactions.values()):
        await _redact_decisions(change, redactions)
    for attempts in batches(plan.attempts):
        await _blank_attempts(change, attempts)
    await _forget_request_hashes(change, plan)


async def _redact_decisions(change: Change, redactions: list[Redaction]) -> None:
    rewritten: dict[str, list[Rewritten]] = {"answer": [], "review": [], "feedback": []}
    erased = []
    for redaction in redactions:
        before, after = redaction.before, redaction.after
        answer = after.answer
        if answer != before.answer:
            rewritten["answer"].append((answer.id, None, answer))
        rewritten["review"] += [
            (answer.id, at, one) for at, one in after.reviews.items() if one != before.reviews[at]
        ]
        rewritten["feedback"] += [
            (answer.id, at, one) for at, one in after.feedback.items() if one != before.feedback[at]
        ]
        if redaction.erases:
            change.record("decision.erased", answer.id, because=redaction.cause)
            keeps_matter = asked_texts(answer) == asked_texts(before.answer)
            erased.append(
                (answer.id, answer.incident_id, bool(answer.governance_flags), keeps_matter)
            )
    if erased:
        await change.run(_MARK_ERASED, change.now, *zip(*erased, strict=True))
    for record, records in rewritten.items():
        await _seal_again(change, record, records)


async def _blank_attempts(change: Change, attempts: list[tuple[str, int]]) -> None:
    rows = await change.rows(
        """SELECT decision_id, number, attempt
           FROM unnest($2::text[], $3::integer[]) AS chosen (decision_id, number)
           JOIN model_attempts USING (decision_id, number) WHERE namespace = $1""",
        *as_columns(attempts),
    )
    blank: list[Rewritten] = [
        (decision_id, number, without_text(codec.decode(attempt, Attempt)))
        for decision_id, number, attempt in rows
    ]
    await _seal_again(change, "attempt", blank)


async def _seal_again(change: Change, record: str, records: list[Rewritten]) -> None:
    table, id_column, number_column = _PLACES[record]
    rows = []
    for decision_id, number, value in records:
        text = codec.encode(value).decode()
        sealed = seal(text)
        rows.append((text, sealed.salt, decision_id, number))
        change.record("decision.redacted", decision_id, sealed.digest, record=record, number=number)
    if rows:
        await change.run(
            f"""UPDATE {table} SET {record} = fresh.text, salt = fresh.salt
                FROM unnest($2::text[], $3::text[], $4::text[], $5::integer[])
                     AS fresh (text, salt, decision, place)
                WHERE namespace = $1 AND {id_column} = ANY($4) AND {id_column} = decision
                  AND {number_column} IS NOT DISTINCT FROM place""",
            *zip(*rows, strict=True),
        )


async def _forget_request_hashes(change: Change, plan: Plan) -> None:
    """A receipt is a list of ids, plain or in JSON."""
    await change.run(
        """UPDATE idempotency_keys SET request_hash = ''
           WHERE namespace = $1 AND regexp_split_to_array(receipt, '[" ]') && $2""",
        [*plan.memory_ids, *(one for one, it in plan.redactions.items() if it.after != it.before)],
    )
