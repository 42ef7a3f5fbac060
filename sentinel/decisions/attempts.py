"""The log of model calls, so that an auditor can see what the model was shown and what it said."""

from collections.abc import Sequence

from msgspec import structs

from sentinel.db.paging import Pager, Paging
from sentinel.db.scopes import in_scope
from sentinel.ledger.chain import seal
from sentinel.ledger.journal import Change, Journal
from sentinel.schemas import codec
from sentinel.schemas.attempt import Attempt
from sentinel.schemas.caller import Caller
from sentinel.schemas.fields import Label, Page


class LoggedAttempt(Attempt, kw_only=True):
    """`decision_id` names no decision where the model never gave a valid answer."""

    decision_id: str
    number: int


class AttemptQuery(Paging, kw_only=True):
    decision_id: Label | None = None


def without_text(attempt: Attempt) -> Attempt:
    return structs.replace(attempt, messages=[], reply=None, detail=None)


async def log_attempts(
    change: Change,
    decision_id: str,
    attempts: Sequence[Attempt],
    scopes: list[str],
    memory_ids: list[str],
) -> None:
    for attempt in attempts:
        text = codec.encode(attempt).decode()
        sealed = seal(text)
        number = await change.value(
            """INSERT INTO model_attempts
                   (namespace, decision_id, number, scopes, memory_ids, attempt, salt)
               SELECT $1, $2, coalesce(max(number), 0) + 1, $3, $4, $5, $6 FROM model_attempts
               WHERE namespace = $1 AND decision_id = $2
               RETURNING number""",
            *(decision_id, scopes, memory_ids, text, sealed.salt),
        )
        change.record(
            "model.attempted",
            decision_id,
            sealed.digest,
            number=number,
            outcome=attempt.outcome,
            scopes=scopes,
            memory_ids=memory_ids,
        )


async def attempts_page(
    journal: Journal, caller: Caller, query: AttemptQuery
) -> Page[LoggedAttempt]:
    """Oldest first."""
    caller.require("reviewer", "auditor")
    pager = Pager(query, f"{caller.namespace} attempts")
    after_id, _, after_number = (pager.after or " 0").partition(" ")
    only_one = "decision_id = $6" if query.decision_id else "$6::text IS NULL"
    async with journal.database.transaction(caller.namespace) as transaction:
        rows = await transaction.rows(
            f"""SELECT decision_id, number, attempt FROM model_attempts
                WHERE namespace = $1 AND {in_scope("$2")}
                  AND (decision_id, number) > ($3, $4) AND {only_one}
                ORDER BY decision_id, number LIMIT $5""",
            *(caller.scope_limit, after_id, int(after_number), pager.fetch, query.decision_id),
        )
    items = [
        LoggedAttempt(
            **structs.asdict(codec.decode(row["attempt"], Attempt)),
            decision_id=row["decision_id"],
            number=row["number"],
        )
        for row in rows
    ]
    return pager.page(items, lambda attempt: f"{attempt.decision_id} {attempt.number}")
