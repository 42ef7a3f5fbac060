"""Reading the log of decisions."""

from typing import Annotated

from msgspec import Meta, structs

from sentinel.db.database import Row, Transaction
from sentinel.db.paging import Pager, Paging
from sentinel.db.scopes import in_scope
from sentinel.decisions.standing import ruling_of, standing_of
from sentinel.decisions.validity import reopen_due
from sentinel.errors import NotFoundError
from sentinel.ledger.journal import Journal
from sentinel.retention.rule import Disposition
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Answer, Decision, Retention
from sentinel.schemas.fields import Instant, Label, Page, ReviewStatus, RiskLevel
from sentinel.schemas.review import Review

DECISION_COLUMNS = """
    answer, scopes, review_status, reopened_because, retention_reason, memory_id, erased_at,
    (SELECT review FROM reviews
     WHERE namespace = $1 AND decision_id = decisions.id AND revision = review_revision) AS review
"""
# These take `reader(caller)` as $2, $3 and $4.
IN_SCOPE = in_scope("$2")
MAY_OPEN = """(
    $3::text IS NULL OR (asked_by = $3 AND asked_via IS NOT DISTINCT FROM $4)
    OR ($4::text IS NULL AND asked_via = $3))"""
READABLE = f"namespace = $1 AND {IN_SCOPE} AND {MAY_OPEN}"


class DecisionQuery(Paging, kw_only=True):
    review: Annotated[
        ReviewStatus | None, Meta(description="`pending` leaves out `reopened`; ask for each.")
    ] = None
    risk_level: RiskLevel | None = None
    flag: Label | None = None
    incident_id: Label | None = None
    asked_by: Label | None = None
    asked_after: Instant | None = None
    asked_before: Instant | None = None


def reader(caller: Caller) -> tuple[list[str] | None, str | None, str | None]:
    """An asker reads its own decisions, and a key those of the end users it gave tokens to."""
    reads_all = caller.has_role("reviewer", "auditor")
    return caller.scope_limit, None if reads_all else caller.name, caller.via


def decision_of(
    answer: Answer,
    scopes: list[str],
    outcome: Disposition,
    memory_id: str | None,
    review: Review,
    *,
    erased: bool = False,
) -> Decision:
    retained = outcome.is_retained and memory_id is not None and not erased
    standing = standing_of(answer, review)
    return Decision(
        **structs.asdict(answer),
        standing=standing,
        ruling=ruling_of(answer.id, standing, review, review.valid_until),
        scopes=scopes,
        retention=Retention(
            retained=retained, reason=outcome.reason, memory_id=memory_id if retained else None
        ),
        review=review,
        erased=erased,
    )


def decision_from(row: Row) -> Decision:
    status = row["review_status"]
    review = codec.decode(row["review"], Review) if row["review"] else Review(status=status)
    review.status, review.reopened_because = status, row["reopened_because"]
    return decision_of(
        codec.decode(row["answer"], Answer),
        row["scopes"],
        Disposition(status, row["retention_reason"]),
        row["memory_id"],
        review,
        erased=row["erased_at"] is not None,
    )


async def read_decision(transaction: Transaction, caller: Caller, decision_id: str) -> Decision:
    row = await transaction.row(
        f"SELECT {DECISION_COLUMNS} FROM decisions WHERE {READABLE} AND id = $5",
        *(*reader(caller), decision_id),
    )
    if row is None:
        raise NotFoundError(f"There is no decision with the id {decision_id!r}.")
    return decision_from(row)


class DecisionLog:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    async def get(self, caller: Caller, decision_id: str) -> Decision:
        await self._prepare(caller)
        async with self._journal.database.transaction(caller.namespace) as transaction:
            return await read_decision(transaction, caller, decision_id)

    async def page(self, caller: Caller, query: DecisionQuery) -> Page[Decision]:
        """Newest first."""
        await self._prepare(caller)
        pager = Pager(query, f"{caller.namespace} decisions")
        conditions = {
            "id < {}": pager.after,
            "review_status = {}": query.review,
            "risk_level = {}": query.risk_level,
            "{} = ANY(governance_flags)": query.flag,
            "incident_id = {}": query.incident_id,
            "asked_by = {}": query.asked_by,
            "asked_at >= {}": query.asked_after,
            "asked_at < {}": query.asked_before,
        }
        given = {sql: value for sql, value in conditions.items() if value is not None}
        filters = "".join(f" AND {sql.format(f'${at}')}" for at, sql in enumerate(given, 6))
        async with self._journal.database.transaction(caller.namespace) as transaction:
            rows = await transaction.rows(
                f"""SELECT {DECISION_COLUMNS} FROM decisions WHERE {READABLE}{filters}
                    ORDER BY id DESC LIMIT $5""",
                *(*reader(caller), pager.fetch, *given.values()),
            )
        return pager.page([decision_from(row) for row in rows], lambda decision: decision.id)

    async def _prepare(self, caller: Caller) -> None:
        caller.require("asker", "reviewer", "auditor", or_end_user=True)
        await reopen_due(self._journal, caller.namespace)
