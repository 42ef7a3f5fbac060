"""What a reviewer reads beside a decision, or beside a memory."""

from contextlib import suppress
from dataclasses import dataclass

from sentinel.db.database import Transaction
from sentinel.db.paging import Pager, Paging
from sentinel.db.scopes import in_scope
from sentinel.decisions.store import (
    DECISION_COLUMNS,
    READABLE,
    decision_from,
    read_decision,
    reader,
)
from sentinel.decisions.validity import reopen_due
from sentinel.errors import NotFoundError
from sentinel.ledger.journal import Journal
from sentinel.memory.reader import read_memory
from sentinel.memory.rows import memory_columns, memory_from
from sentinel.reviews.assignment import may_review
from sentinel.reviews.feedback import GivenFeedback, feedback_on
from sentinel.reviews.reviewers import known_reviewers
from sentinel.reviews.verdicts import MOST_AT_ONCE
from sentinel.schemas import codec
from sentinel.schemas.caller import ANY_ROLE, Caller
from sentinel.schemas.decision import Decision
from sentinel.schemas.fields import AWAITING_REVIEW, Page
from sentinel.schemas.memory import Memory
from sentinel.schemas.review import Review

MOST_EARLIER = 20
MOST_VERSIONS = 20

_SEEN = f"""
    SELECT {memory_columns("$4")}, replaced_at IS NULL AS is_current,
           version = ground_version AND stands_until <= $4 AS gave_way
    FROM (
        SELECT memory_id, version AS seen_version, ground_version FROM decision_memories
        WHERE namespace = $1 AND decision_id = $3
    ) AS seen JOIN memories ON id = memory_id
    WHERE namespace = $1 AND {in_scope("$2")}
      AND (version IN (seen_version, ground_version) OR replaced_at IS NULL)
"""
_VERSIONS = f"""
    SELECT {memory_columns("$4")} FROM memories
    WHERE namespace = $1 AND {in_scope("$2")} AND id = $3
    ORDER BY version DESC LIMIT {MOST_VERSIONS}
"""
_READ = f"SELECT {DECISION_COLUMNS} FROM decisions WHERE {READABLE}"
_OPEN_REPEATS = f"""
    {_READ} AND queue_matter = $5 AND awaiting_since IS NOT NULL AND id <> $6 AND scopes @> $7
    ORDER BY awaiting_since, id LIMIT {MOST_AT_ONCE - 1}
"""
_CITING = f"""
    {_READ} AND id = ANY(ARRAY(
        SELECT decision_id FROM decision_memories
        WHERE namespace = $1 AND memory_id = $5 AND part = 'cited'))
      AND ($6::text IS NULL OR id < $6)
    ORDER BY id DESC LIMIT $7
"""


@dataclass(frozen=True)
class Dossier:
    """`versions` holds the memories as the decision saw them, and `current` as they are now, with
    their successors. `gave_way` are the versions that it rested on and that no longer stand.
    """

    decision: Decision
    versions: dict[tuple[str, int], Memory]
    current: dict[str, Memory]
    gave_way: list[Memory]
    open_repeats: list[Decision]
    earlier: list[Decision]
    reviews: list[Review]
    feedback: list[GivenFeedback]
    assignee: str | None
    assignable: list[str]


async def read_dossier(journal: Journal, caller: Caller, decision_id: str) -> Dossier:
    caller.require("asker", "reviewer", "auditor")
    await reopen_due(journal, caller.namespace)
    now = journal.clock()
    async with journal.database.transaction(caller.namespace, snapshot=True) as transaction:
        decision = await read_decision(transaction, caller, decision_id)
        sql = "SELECT queue_matter, assignee FROM decisions WHERE namespace = $1 AND id = $2"
        ((matter, assignee),) = await transaction.rows(sql, decision_id)
        rows = await transaction.rows(_SEEN, caller.scope_limit, decision_id, now)
        seen = [(memory_from(row, Memory), row) for row in rows]
        current = {memory.id: memory for memory, row in seen if row["is_current"]}
        for successor in {memory.superseded_by for memory in current.values()}:
            if successor:
                with suppress(NotFoundError):
                    current[successor] = await read_memory(transaction, caller, successor, now)
        repeats, people = [], []
        if decision.review.status in AWAITING_REVIEW and caller.has_role("reviewer"):
            repeats = await _decisions(
                transaction, caller, _OPEN_REPEATS, matter, decision_id, decision.scopes
            )
            people = [*await known_reviewers(transaction, now), caller]
        earlier_ids = decision.recurrence.decision_ids[-MOST_EARLIER:]
        sql = "SELECT review FROM reviews WHERE namespace = $1 AND decision_id = $2"
        reviews = await transaction.column(f"{sql} ORDER BY revision DESC", decision_id)
        return Dossier(
            decision=decision,
            versions={(memory.id, memory.version): memory for memory, _ in seen},
            current=current,
            gave_way=[memory for memory, row in seen if row["gave_way"]],
            open_repeats=repeats,
            earlier=await _decisions(
                transaction, caller, f"{_READ} AND id = ANY($5) ORDER BY id DESC", earlier_ids
            ),
            reviews=[codec.decode(review, Review) for review in reviews],
            feedback=await feedback_on(transaction, decision_id),
            assignee=assignee,
            assignable=sorted(may_review(decision, people)),
        )


async def decisions_citing(
    journal: Journal, caller: Caller, memory_id: str, paging: Paging
) -> Page[Decision]:
    """Newest first, and only those that the caller may read."""
    caller.require(*ANY_ROLE)
    await reopen_due(journal, caller.namespace)
    pager = Pager(paging, f"{caller.namespace} citing {memory_id}")
    async with journal.database.transaction(caller.namespace) as transaction:
        await read_memory(transaction, caller, memory_id, journal.clock())
        found = await _decisions(transaction, caller, _CITING, memory_id, pager.after, pager.fetch)
    return pager.page(found, lambda decision: decision.id)


async def recent_versions(journal: Journal, caller: Caller, memory_id: str) -> list[Memory]:
    """Newest first."""
    caller.require(*ANY_ROLE)
    async with journal.database.transaction(caller.namespace) as transaction:
        rows = await transaction.rows(_VERSIONS, caller.scope_limit, memory_id, journal.clock())
    return [memory_from(row, Memory) for row in rows]


async def _decisions(
    transaction: Transaction, caller: Caller, sql: str, *arguments: object
) -> list[Decision]:
    return [decision_from(row) for row in await transaction.rows(sql, *reader(caller), *arguments)]
