"""The log of model calls, so that an auditor can see what the model was shown and what it said."""

from collections.abc import Collection, Sequence

from msgspec import structs

from sentinel.db.paging import Pager, Paging, row_number
from sentinel.db.scopes import in_scope, with_scopes
from sentinel.ledger.chain import seal
from sentinel.ledger.journal import Change, Journal
from sentinel.schemas import codec
from sentinel.schemas.attempt import Attempt
from sentinel.schemas.caller import Caller
from sentinel.schemas.fields import Label, Page


class LoggedAttempt(Attempt, kw_only=True):
    """A call to the model. `decision_id` names no decision where it never gave a valid answer."""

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
                   (namespace, decision_id, number, scopes, memory_ids, attempt, salt, has_text)
               SELECT $1, $2, coalesce(max(number), 0) + 1, $3, $4, $5, $6, $7
               FROM model_attempts
               WHERE namespace = $1 AND decision_id = $2
               RETURNING number""",
            *(decision_id, scopes, memory_ids, text, sealed.salt, bool(attempt.messages)),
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


async def add_attempt_scopes(
    change: Change, decision_ids: Collection[str], memory_ids: Collection[str], scopes: list[str]
) -> None:
    """Add scopes to these decisions' attempts, and to any that was shown one of these memories."""
    await change.run(
        f"""UPDATE model_attempts SET scopes = {with_scopes("$4")}
            WHERE namespace = $1 AND NOT scopes @> $4 AND (decision_id = ANY($2)
                OR EXISTS (SELECT FROM unnest(memory_ids) AS shown WHERE shown = ANY($3)))""",
        *(decision_ids, memory_ids, scopes),
    )


async def attempts_page(
    journal: Journal, caller: Caller, query: AttemptQuery
) -> Page[LoggedAttempt]:
    """List calls to the model, oldest first."""
    caller.require("reviewer", "auditor")
    pager = Pager(query, f"{caller.namespace} attempts")
    after_id, after_number = pager.after_as(_position) or ("", 0)
    only_one = "decision_id = $6" if query.decision_id else "$6::text IS NULL"
    async with journal.database.transaction(caller.namespace) as transaction:
        rows = await transaction.rows(
            f"""SELECT decision_id, number, attempt FROM model_attempts
                WHERE namespace = $1 AND {in_scope("$2")}
                  AND (decision_id, number) > ($3, $4) AND {only_one}
                ORDER BY decision_id, number LIMIT $5""",
            *(caller.scope_limit, after_id, after_number, pager.fetch, query.decision_id),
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


def _position(written: str) -> tuple[str, int]:
    decision_id, _, number = written.partition(" ")
    return decision_id, row_number(number)
