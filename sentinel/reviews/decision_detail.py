"""What a reviewer reads beside a decision, or beside a memory."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from sentinel.db.paging import Pager, Paging
from sentinel.decisions.grounds import GROUND_ENDS_AT
from sentinel.decisions.log import (
    Log,
    feedback_on,
    find_decisions,
    find_stored,
    open_log,
    read_stored,
    reviews_of,
)
from sentinel.decisions.rows import DECISION_COLUMNS, READABLE, StoredDecision, reader, stored_from
from sentinel.errors import NotFoundError
from sentinel.ledger.journal import Journal
from sentinel.memory.reader import read_memory
from sentinel.memory.rows import memory_columns, memory_from, read_limits, readable_sql
from sentinel.reviews.assignment import may_review
from sentinel.reviews.repeats import disclosure_to, is_same_question
from sentinel.reviews.reviewers import known_reviewers
from sentinel.reviews.ruling_clauses import ChangedClause
from sentinel.reviews.verdict_rules import decision_to_rule_on
from sentinel.reviews.verdicts import MOST_AT_ONCE, current_basis
from sentinel.schemas.caller import ANY_ROLE, SERVER_KEYS, Caller
from sentinel.schemas.decision import Decision
from sentinel.schemas.fields import AWAITING_REVIEW, Page
from sentinel.schemas.memory import Memory
from sentinel.schemas.review import GivenFeedback, Review

MOST_EARLIER = 20
MOST_VERSIONS = 20

# The versions that a decision saw, those that its ruling rests on, and the current ones.
_SEEN = f"""
    WITH seen AS (
        SELECT memory_id, version AS seen_version, ground_version, is_historic
        FROM decision_memories WHERE namespace = $1
          AND decision_id IN ($4, $5) AND decision_id = CASE part WHEN 'ground' THEN $5 ELSE $4 END
    )
    SELECT {memory_columns("$6")}, replaced_at IS NULL AS is_current, EXISTS (
        SELECT FROM seen WHERE memory_id = id AND ground_version = version
          AND {GROUND_ENDS_AT} <= $6
    ) AS gave_way
    FROM memories
    WHERE namespace = $1 AND id = ANY(ARRAY(SELECT memory_id FROM seen))
      AND {readable_sql("$2", "$3")} AND (replaced_at IS NULL OR EXISTS (
        SELECT FROM seen WHERE memory_id = id AND version IN (seen_version, ground_version)))
"""
_VERSIONS = f"""
    SELECT {memory_columns("$5")} FROM memories
    WHERE namespace = $1 AND {readable_sql("$2", "$3")} AND id = $4
    ORDER BY version DESC LIMIT {MOST_VERSIONS}
"""
_OPEN_REPEATS = f"""
    queue_matter = $5 AND awaiting_since IS NOT NULL AND id <> $6 AND scopes @> $7
    ORDER BY awaiting_since, id LIMIT {MOST_AT_ONCE - 1}
"""
_CITING = f"""
    SELECT found.* FROM (
        SELECT DISTINCT decision_id FROM decision_memories
        WHERE namespace = $1 AND memory_id = $5 AND part = 'cited' AND decision_id < $6
        ORDER BY decision_id DESC
    ) AS citing, LATERAL (
        SELECT {DECISION_COLUMNS} FROM decisions WHERE {READABLE} AND id = decision_id OFFSET 0
    ) AS found
    ORDER BY decision_id DESC LIMIT $7
"""


@dataclass(frozen=True)
class OpenRepeats:
    """The other open decisions of a matter.

    Only the `exact` ones are the same question. Those in `need_share` are other people's
    paraphrases, which only a verdict with a shared wording can close.
    """

    decisions: list[Decision] = field(default_factory=list)
    exact: frozenset[str] = frozenset()
    need_share: frozenset[str] = frozenset()


@dataclass(frozen=True)
class DecisionDetail:
    """A decision with all that bears on its review.

    `versions` holds the memories as the decision saw them, and `current` as they are now, with
    their successors. `gave_way` are the versions that it rested on and that no longer stand, and
    `changed` their clauses. `readers` says who will read its ruling, unless that is shared.
    `ruled_on` is the decision that a verdict here lands on.
    """

    decision: Decision
    versions: dict[tuple[str, int], Memory]
    current: dict[str, Memory]
    gave_way: list[Memory]
    changed: list[ChangedClause]
    open_repeats: list[Decision]
    exact_repeats: frozenset[str]
    needs_share: frozenset[str]
    readers: Literal["everyone", "asker"]
    ruled_on: str
    earlier: list[Decision]
    reviews: list[Review]
    feedback: list[GivenFeedback]
    assignee: str | None
    assignable: list[str]


async def read_decision_detail(
    journal: Journal, caller: Caller, decision_id: str
) -> DecisionDetail:
    caller.require("asker", "reviewer", "auditor")
    async with open_log(journal, caller.namespace) as log:
        stored = await read_stored(log, caller, decision_id)
        decision = stored.as_read_by(caller)
        rows = await log.rows(_SEEN, *read_limits(caller), decision_id, stored.lead.id, log.now)
        seen = [(memory_from(row, Memory), row) for row in rows]
        current = {memory.id: memory for memory, row in seen if row["is_current"]}
        for successor in {memory.superseded_by for memory in current.values()}:
            if successor:
                with suppress(NotFoundError):
                    current[successor] = await read_memory(log, caller, successor, log.now)
        gave_way = [memory for memory, row in seen if row["gave_way"]]
        repeats, people = OpenRepeats(), []
        if decision.review.status in AWAITING_REVIEW and caller.has_role("reviewer"):
            repeats = await _open_repeats(log, caller, stored)
            people = [*await known_reviewers(log, log.now), caller]
        earlier_ids = decision.recurrence.decision_ids[-MOST_EARLIER:]
        reviews = [decision.review] if decision.review.verdict else []
        if caller.reads_every_decision or not stored.ruled:
            reviews = await reviews_of(log, decision_id)
        sql = "SELECT assignee FROM decisions WHERE namespace = $1 AND id = $2"
        return DecisionDetail(
            decision=decision,
            versions={(memory.id, memory.version): memory for memory, _ in seen},
            current=current,
            gave_way=gave_way,
            changed=(await current_basis(log, stored)).changes if gave_way or stored.ruled else [],
            open_repeats=repeats.decisions,
            exact_repeats=repeats.exact,
            needs_share=repeats.need_share,
            readers="everyone" if stored.audience == SERVER_KEYS else "asker",
            ruled_on=decision_to_rule_on(stored).id if caller.reads_every_decision else stored.id,
            earlier=await find_decisions(log, caller, "id = ANY($5) ORDER BY id DESC", earlier_ids),
            reviews=reviews[::-1],
            feedback=await feedback_on(log, decision_id),
            assignee=await log.value(sql, decision_id),
            assignable=sorted(may_review(stored, people)),
        )


async def open_repeats(journal: Journal, caller: Caller, decision_id: str) -> OpenRepeats:
    """Return as many of a matter's other open decisions as one verdict can close, oldest first."""
    caller.require("reviewer")
    async with open_log(journal, caller.namespace) as log:
        stored = await read_stored(log, caller, decision_id)
        is_open = stored.state.review_status in AWAITING_REVIEW
        return await _open_repeats(log, caller, stored) if is_open else OpenRepeats()


async def _open_repeats(log: Log, caller: Caller, decision: StoredDecision) -> OpenRepeats:
    found = await find_stored(
        log, caller, _OPEN_REPEATS, decision.queue_matter, decision.id, decision.scopes
    )
    ruled = decision_to_rule_on(decision)
    asked = {one.id: (one.question_key, one.answer.incident_id) for one in found}
    return OpenRepeats(
        [one.as_read_by(caller) for one in found],
        frozenset(
            one.id
            for one in found
            if is_same_question(ruled, *asked[one.id]) and one.scopes == decision.scopes
        ),
        frozenset(
            one.id
            for one in found
            if disclosure_to(ruled, one.audience, *asked[one.id]) == "shared"
        ),
    )


async def decisions_citing(
    journal: Journal, caller: Caller, memory_id: str, paging: Paging
) -> Page[Decision]:
    """List the readable decisions that cite a memory, newest first."""
    caller.require(*ANY_ROLE)
    pager = Pager(paging, f"{caller.namespace} citing {memory_id}")
    async with open_log(journal, caller.namespace) as log:
        await read_memory(log, caller, memory_id, log.now)
        rows = await log.rows(_CITING, *reader(caller), memory_id, pager.after or "~", pager.fetch)
    found = [stored_from(row, log.now).as_read_by(caller) for row in rows]
    return pager.page(found, lambda decision: decision.id)


async def recent_versions(journal: Journal, caller: Caller, memory_id: str) -> list[Memory]:
    """Return a memory's latest versions, newest first."""
    caller.require(*ANY_ROLE)
    async with journal.database.transaction(caller.namespace) as transaction:
        rows = await transaction.rows(_VERSIONS, *read_limits(caller), memory_id, journal.clock())
    return [memory_from(row, Memory) for row in rows]
