"""Writes to decisions, their reviews and their feedback.

A decision's state changes only by an event of the life cycle, which is recorded with it.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from msgspec import structs

from sentinel.db.scopes import in_scope, with_scopes
from sentinel.decisions.clauses import Ground
from sentinel.decisions.life_cycle import (
    DecisionEvent,
    DecisionState,
    Erased,
    Flagged,
    Logged,
    Reopened,
    Reviewed,
    advance,
)
from sentinel.decisions.matters.lookup import wording_terms
from sentinel.decisions.rows import STATE_COLUMNS, StoredDecision, state_from
from sentinel.decisions.store.tallies import count_new, recounting
from sentinel.ledger.chain import seal
from sentinel.ledger.journal import Change
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Answer
from sentinel.schemas.review import GivenFeedback, Review

# The fields of an answer that have a column too, for lists to filter by.
ANSWER_COLUMNS = (
    *("id", "kind", "asked_at", "asked_by", "asked_via", "incident_id", "risk_level"),
    *("governance_flags", "follows"),
)
_STATE_TYPES = {"review_revision": "integer"} | dict.fromkeys(
    ("awaiting_since", "reviewed_at", "ruled_at", "valid_until", "erased_at"), "timestamptz"
)
_STATE_ARRAYS = ", ".join(
    f"${at}::{_STATE_TYPES.get(name, 'text')}[]"
    for at, name in enumerate(DecisionState.__struct_fields__, 3)
)
_SET_STATES = f"""
    UPDATE decisions
    SET {", ".join(f"{name} = moved.{name}" for name in DecisionState.__struct_fields__)},
        assignee = CASE WHEN moved.awaiting_since IS NOT NULL THEN assignee END
    FROM unnest($2::text[], {_STATE_ARRAYS}) AS moved (decision_id, {STATE_COLUMNS})
    WHERE namespace = $1 AND id = ANY($2) AND id = decision_id
"""
# Repeats that no event of their own will move: those that a ruling answered, and all the repeats
# of one that has lost its words.
_LEFT_BEHIND = """
    SELECT repeat.id, ruled.standing_outcome, ruled.standing_risk
    FROM decisions AS ruled JOIN decisions AS repeat
      ON repeat.namespace = $1 AND repeat.ruling_id = ruled.id
    WHERE ruled.namespace = $1 AND ruled.id = ANY($2)
      AND (repeat.last_verdict IS NULL OR ruled.erased_at IS NOT NULL)
      AND (repeat.standing_outcome, repeat.standing_risk)
          <> (ruled.standing_outcome, ruled.standing_risk)
"""
_ASSIGNABLE = f"""
    SELECT id FROM decisions
    WHERE namespace = $1 AND {in_scope("$2")} AND {in_scope("$3")} AND queue_matter = $4
      AND awaiting_since IS NOT NULL AND ($5 IN (asked_by, asked_via)) IS NOT TRUE
"""


async def insert_decision(
    change: Change,
    decision: StoredDecision,
    logged: Logged,
    matter: str | None,
    *,
    is_silent: bool,
    needs_review: bool,
) -> DecisionState:
    """Log a new decision, queue it if it needs review, and return its state."""
    answer = decision.answer
    text = codec.encode(answer).decode()
    sealed = seal(text)
    state = _record(change, answer.id, DecisionState(), logged, sealed.digest)
    if needs_review:
        state = _record(change, answer.id, state, Flagged())
    own = ("scopes", "audience", "memory_id", "question_key", "grounds_end_at")
    columns = {
        **{name: getattr(answer, name) for name in ANSWER_COLUMNS},
        **{name: getattr(decision, name) for name in own},
        **structs.asdict(state),
        "answer": text,
        "salt": sealed.salt,
        "is_trial": answer.trial,
        "is_silent": is_silent,
        "verified_citations": len(answer.citations),
        "rejected_citations": len(answer.rejected_citations),
        "asker_scopes": logged.asker_scopes,
        "copied_from": logged.ruling,
        "joined_id": logged.joined,
        "matter": matter,
    }
    places = ", ".join(f"${at}" for at, _ in enumerate(columns, 2))
    await change.run(
        f"INSERT INTO decisions (namespace, {', '.join(columns)}) VALUES ($1, {places})",
        *columns.values(),
    )
    await count_new(change, [answer.id])
    return state


async def insert_wording(change: Change, answer: Answer) -> None:
    """Index a decision's question, so that its repeats and paraphrases find its matter."""
    await change.run(
        """INSERT INTO wording_terms (namespace, term, decision_id)
           SELECT $1, wording_term($3::text::jsonb, stem), $2 FROM unnest($4::text[]) AS stem""",
        *(answer.id, *wording_terms(answer.question, answer.facts)),
    )


async def flag_for_review(change: Change, decision_id: str) -> None:
    async with recounting(change, [decision_id]):
        await _advance(change, {decision_id: Flagged()})


async def record_reopenings(change: Change, events: Mapping[str, Reopened]) -> None:
    async with recounting(change, list(events)):
        await change.run(
            """UPDATE decisions SET grounds_end_at = least(grounds_end_at, $3)
               WHERE namespace = $1 AND id = ANY($2) AND ruling_id IS NULL""",
            *(list(events), change.now),
        )
        await _advance(change, events)
    await bring_repeats_along(change, list(events))


async def record_verdict(
    change: Change,
    decision_id: str,
    review: Review,
    events: Mapping[str, Reviewed],
    *,
    grounds_end_at: datetime | None,
    memory_id: str | None,
    overruled: Collection[Ground],
    is_exception: bool,
) -> None:
    """Store a verdict on a decision. `events` are its own, and those of the repeats it closes."""
    text = codec.encode(review).decode()
    sealed = seal(text)
    sql = "INSERT INTO reviews VALUES ($1, $2, $3, $4, $5)"
    await change.run(sql, decision_id, review.revision, text, sealed.salt)
    async with recounting(change, list(events)):
        await change.run(
            """UPDATE decisions
               SET grounds_end_at = CASE WHEN id = $3 THEN $4::timestamptz END,
                   memory_id = CASE WHEN id = $3 THEN $5 ELSE memory_id END,
                   overruled = CASE WHEN id = $3 THEN $6::text[] ELSE '{}' END,
                   is_exception = id = $3 AND $7
               WHERE namespace = $1 AND id = ANY($2)""",
            *(list(events), decision_id, grounds_end_at, memory_id),
            [" ".join(map(str, ground)) for ground in overruled],
            is_exception,
        )
        await _advance(change, events, {decision_id: sealed.digest})
    await bring_repeats_along(change, [decision_id])


async def record_erasures(change: Change, events: Mapping[str, Erased]) -> None:
    """Mark decisions as erased. Call it while `recounting` them."""
    await _advance(change, events)


async def record_feedback(
    change: Change, decision_id: str, number: int, feedback: GivenFeedback
) -> None:
    text = codec.encode(feedback).decode()
    sealed = seal(text)
    sql = "INSERT INTO feedback VALUES ($1, $2, $3, $4, $5)"
    await change.run(sql, decision_id, number, text, sealed.salt)
    change.record(
        "decision.feedback", decision_id, sealed.digest, number=number, useful=feedback.useful
    )


async def assign_matter(
    change: Change, caller: Caller, decision: StoredDecision, assignee: Caller | None
) -> int:
    """Assign the open decisions of a matter that both people may review, and return how many."""
    name, their_scopes = (assignee.name, assignee.scope_limit) if assignee else (None, None)
    ids = await change.column(
        _ASSIGNABLE, caller.scope_limit, their_scopes, decision.queue_matter, name
    )
    async with recounting(change, ids, terms=False):
        sql = "UPDATE decisions SET assignee = $3 WHERE namespace = $1 AND id = ANY($2)"
        await change.run(sql, ids, name)
    change.record("decision.assigned", decision.id, assignee=name, decisions=len(ids))
    return len(ids)


async def add_scopes(change: Change, decision_ids: Sequence[str], scopes: list[str]) -> None:
    async with recounting(change, decision_ids, terms=False):
        await change.run(
            f"""UPDATE decisions SET scopes = {with_scopes("$3")}
                WHERE namespace = $1 AND id = ANY($2)""",
            *(decision_ids, scopes),
        )


async def _advance(
    change: Change, events: Mapping[str, DecisionEvent], digests: Mapping[str, str] | None = None
) -> None:
    rows = await change.rows(
        f"SELECT id, {STATE_COLUMNS} FROM decisions WHERE namespace = $1 AND id = ANY($2)",
        list(events),
    )
    before = {row["id"]: state_from(row) for row in rows}
    after = [
        structs.astuple(_record(change, one, before[one], event, (digests or {}).get(one)))
        for one, event in events.items()
    ]
    if after:
        await change.run(_SET_STATES, list(events), *zip(*after, strict=True))


def _record(
    change: Change,
    decision_id: str,
    state: DecisionState,
    event: DecisionEvent,
    digest: str | None = None,
) -> DecisionState:
    """Write an event to the ledger, with what stands after it, and return the new state."""
    state = advance(state, event, change.now)
    standing = {"outcome": state.standing_outcome, "risk_level": state.standing_risk}
    change.record(event.kind, decision_id, digest, **structs.asdict(event) | standing)
    return state


async def bring_repeats_along(change: Change, ruled_ids: list[str]) -> None:
    """Make repeats stand as these decisions now do. Call it after `recounting` them."""
    if rows := await change.rows(_LEFT_BEHIND, ruled_ids):
        ids, outcomes, risks = zip(*rows, strict=True)
        async with recounting(change, ids, terms=False):
            await change.run(
                """UPDATE decisions SET standing_outcome = outcome, standing_risk = risk
                   FROM unnest($2::text[], $3::text[], $4::text[]) AS ruled (repeat, outcome, risk)
                   WHERE namespace = $1 AND id = ANY($2) AND id = repeat""",
                *(ids, outcomes, risks),
            )
