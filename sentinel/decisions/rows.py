"""A `decisions` row as callers see it, and the conditions for who may see it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from msgspec import structs

from sentinel.db.database import Row
from sentinel.db.scopes import in_scope
from sentinel.decisions.life_cycle import DecisionState
from sentinel.decisions.standing import REOPENED, disclosed, ruling_of, standing_of
from sentinel.decisions.withholding import without_copied_ruling, without_others
from sentinel.retention.rule import RETAINED
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Answer, Decision, Retention, Standing
from sentinel.schemas.review import Review, RulingClause

STATE_COLUMNS = ", ".join(DecisionState.__struct_fields__)
_OWN_COLUMNS = f"""
    {STATE_COLUMNS}, answer, scopes, audience, memory_id, question_key, queue_matter,
    grounds_end_at, withheld,
    (SELECT review FROM reviews
     WHERE namespace = $1 AND decision_id = {{0}}.id AND revision = {{0}}.review_revision),
    (SELECT json_agg(json_build_array(memory_id, version, moves, extract(epoch FROM watched_until)))
     FROM decision_memories WHERE namespace = $1 AND decision_id = {{0}}.id AND part = 'ground')
"""
# Two records: the decision's own columns, and for a repeat those of the decision ruled on.
DECISION_COLUMNS = f"""
    ROW({_OWN_COLUMNS.format("decisions")}) AS own,
    (SELECT ROW({_OWN_COLUMNS.format("ruled")}) FROM decisions AS ruled
     WHERE namespace = $1 AND id = decisions.ruling_id) AS ruled
"""

IN_SCOPE = in_scope("$2")
# These take `reader(caller)` as $2, $3 and $4.
MAY_OPEN = """(
    $3::text IS NULL OR (asked_by = $3 AND asked_via IS NOT DISTINCT FROM $4)
    OR ($4::text IS NULL AND asked_via = $3))"""
READABLE = f"namespace = $1 AND {IN_SCOPE} AND {MAY_OPEN}"
# This takes `counter(caller)` as $2 and $3.
COUNTABLE = f"{IN_SCOPE} AND audience = ANY($3)"

# A memory's id and version, its `moves`, and its `watched_until` in POSIX seconds.
_WatchedGround = tuple[str, int, int, float | None]


def reader(caller: Caller) -> tuple[list[str] | None, str | None, str | None]:
    """Return the arguments of `READABLE`.

    An asker reads its own decisions, and a key those of the end users that it gave tokens to.
    """
    return caller.scope_limit, None if caller.reads_every_decision else caller.name, caller.via


def counter(caller: Caller) -> tuple[list[str] | None, list[str]]:
    """Return the arguments of `COUNTABLE`: the decisions that a caller's question may count."""
    return caller.scope_limit, caller.history_audiences


@dataclass(frozen=True, kw_only=True)
class StoredDecision:
    """A decision as stored. For a repeat, `ruled` is the decision whose ruling it points at.

    `drift` counts the times that its clauses have changed or lapsed since its last verdict.
    `withheld` are other people's decisions that it was shown before people were kept apart.
    """

    answer: Answer
    state: DecisionState
    scopes: list[str]
    audience: str
    memory_id: str | None
    question_key: str | None
    queue_matter: str
    grounds_end_at: datetime | None = None
    withheld: tuple[str, ...] = ()
    sealed_review: Review | None = None
    drift: int = 0
    ruled: "StoredDecision | None" = None

    @property
    def id(self) -> str:
        return self.answer.id

    @property
    def lead(self) -> "StoredDecision":
        """The decision whose answer and verdict speak for this one."""
        return self.ruled or self

    @property
    def revision(self) -> int:
        return self.drift + (self.ruled.revision if self.ruled else self.state.review_revision)

    @property
    def is_answered_by_a_ruling(self) -> bool:
        """Whether it took a ruling as its answer, and no reviewer has closed it since."""
        return self.ruled is not None and self.state.last_verdict is None

    @property
    def verdict(self) -> Review:
        """The review that decides what stands of it, as far as its asker is told."""
        state = self.lead.state if self.is_answered_by_a_ruling else self.state
        review = self.lead.sealed_review or Review(status=state.review_status)
        return structs.replace(
            disclosed(review, self.state.disclosure),
            status=state.review_status,
            revision=self.revision,
            reopened_because=state.reopened_because,
        )

    @property
    def standing(self) -> Standing:
        lead, told = self.lead, self.state.disclosure
        return standing_of(lead.answer, self.verdict, told, erased=bool(lead.state.erased_at))

    def as_read_by(self, caller: Caller) -> Decision:
        """Return the decision as the API gives it to this caller."""
        seen = self if caller.reads_every_decision else _without_others_words(self)
        lead, state, verdict, standing = self.lead, self.state, self.verdict, seen.standing
        may_name_it = caller.reads_every_decision or state.disclosure == "whole"
        ruling = ruling_of(
            lead.id if may_name_it else self.id, standing, verdict, lead.state.valid_until
        )
        erased = state.erased_at is not None
        if verdict.reopened_because and not may_name_it:
            # The cause may be another person's complaint, or their erasure.
            verdict = structs.replace(verdict, reopened_because=REOPENED)
        if self.is_answered_by_a_ruling:
            verdict = Review(status=state.review_status, revision=self.revision)
        if erased and self.ruled:
            # The words of its ruling would tell what it had asked.
            standing = structs.replace(standing, summary="", recommendation="", conditions=[])
            verdict = structs.replace(
                verdict, rationale="", correction=None, share=None, clauses=[]
            )
        retained = state.retention_reason in RETAINED and bool(self.memory_id) and not erased
        return Decision(
            **structs.asdict(seen.answer),
            standing=standing,
            ruling=None if erased or lead.state.erased_at else ruling,
            scopes=self.scopes,
            retention=Retention(
                retained=retained,
                reason=state.retention_reason,
                memory_id=self.memory_id if retained else None,
            ),
            review=verdict,
            erased=erased,
        )


def state_from(row: Row) -> DecisionState:
    return DecisionState(**{name: row[name] for name in DecisionState.__struct_fields__})


def stored_from(row: Row | Mapping[str, Any], now: datetime) -> StoredDecision:
    """Read `DECISION_COLUMNS`."""
    return _stored(row["own"], now, row["ruled"] and _stored(row["ruled"], now, None))


def _stored(values: tuple[Any, ...], now: datetime, ruled: StoredDecision | None) -> StoredDecision:
    names = DecisionState.__struct_fields__
    answer, scopes, audience, memory_id, question_key, queue_matter, *rest = values[len(names) :]
    grounds_end_at, withheld, review, watched = rest
    grounds = codec.decode(watched or "[]", list[_WatchedGround])
    first = codec.decode(answer, Answer)
    return StoredDecision(
        answer=first,
        state=DecisionState(**dict(zip(names, values, strict=False))),
        scopes=scopes,
        audience=audience,
        memory_id=memory_id,
        question_key=question_key,
        queue_matter=queue_matter,
        grounds_end_at=grounds_end_at,
        withheld=tuple(withheld),
        sealed_review=review and _review(review, first, grounds),
        drift=sum(moves + bool(until and until <= now.timestamp()) for *_, moves, until in grounds),
        ruled=ruled,
    )


def _review(stored: str, answer: Answer, grounds: list[_WatchedGround]) -> Review:
    """Read a review. One from before they listed clauses rests on what the answer cited."""
    review = codec.decode(stored, Review)
    if not review.clauses and review.verdict != "reject":
        rested_on = {(memory_id, version) for memory_id, version, *_ in grounds}
        review.clauses = [
            RulingClause(**{name: getattr(one, name) for name in RulingClause.__struct_fields__})
            for one in answer.citations
            if (one.memory_id, one.version) in rested_on
        ]
    return review


def _without_others_words(decision: StoredDecision) -> StoredDecision:
    if decision.answer.answered_by and decision.state.disclosure == "verdict":
        decision = replace(decision, answer=without_copied_ruling(decision.answer))
    if not (decision.answer.asked_via or decision.withheld or decision.lead.withheld):
        return decision
    ruled = decision.ruled and _without_others_words(decision.ruled)
    return replace(decision, answer=without_others(decision.answer, decision.withheld), ruled=ruled)
