"""What is gathered for one question, the answer made from it, and whether it still holds."""

from dataclasses import dataclass, field
from datetime import datetime

from sentinel.citations.check import Checked
from sentinel.decisions.matters.joining import Matter
from sentinel.decisions.recurrence import PriorDecisions
from sentinel.ledger.journal import Change
from sentinel.recall.service import History
from sentinel.retention.rule import real_flags
from sentinel.schemas.assessment import Assessment
from sentinel.schemas.attempt import Attempt
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import (
    Answer,
    Decision,
    DecisionKind,
    DecisionWarning,
    HistoryEntry,
    Question,
)
from sentinel.schemas.memory import Recalled
from sentinel.schemas.recall import RecallOptions
from sentinel.text.excerpts import ExcerptedMemory

APPROVAL_REQUIRED = "approval_required"


@dataclass(frozen=True, kw_only=True)
class DecisionRequest:
    """One question as it was put. A `trial` is logged and nothing more."""

    id: str
    caller: Caller
    question: Question
    asked_at: datetime
    kind: DecisionKind
    trial: bool
    # The record that a plain lookup names.
    looks_up: str | None


@dataclass(kw_only=True)
class DecisionContext:
    """Everything that an answer is made from. A second prompt replaces `history` and `shown`."""

    request: DecisionRequest
    followed: Decision | None
    matter: Matter
    prior: PriorDecisions
    history: History
    shown: list[ExcerptedMemory] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    # What any of its prompts held, since the log of attempts keeps them all.
    ever_shown: list[ExcerptedMemory] = field(default_factory=list)

    @property
    def seen(self) -> list[Recalled]:
        return [*self.shown, *self.history.missed]

    def entries(self) -> list[HistoryEntry]:
        fields = HistoryEntry.__struct_fields__
        return [HistoryEntry(**{name: getattr(one, name) for name in fields}) for one in self.shown]

    def answer(self, assessment: Assessment, checked: Checked, model: str | None) -> Answer:
        """The answer as it goes out: the assessment, with what the checks made of it."""
        request, question = self.request, self.request.question
        summary, recurrence = assessment.summary, self.prior.recurrence
        # The model is asked to say this, but the asker must hear it whether or not it does.
        if recurrence.note and recurrence.unresolved > 1 and recurrence.note not in summary:
            summary = f"{summary}\n{recurrence.note}"
        own_flags = [APPROVAL_REQUIRED] if checked.outcome == "needs_approval" else []
        options = {name: getattr(question, name) for name in RecallOptions.__struct_fields__}
        return Answer(
            id=request.id,
            kind=request.kind,
            question=question.question,
            facts=question.facts,
            incident_id=question.incident_id,
            follows=question.follows,
            options=RecallOptions(**options),
            trial=request.trial,
            asked_at=request.asked_at,
            asked_by=request.caller.name,
            asked_via=request.caller.via,
            engine="model" if model else "precedent",
            model=model,
            outcome=checked.outcome,
            model_outcome=None if checked.outcome == assessment.outcome else assessment.outcome,
            conditions=[condition for condition in assessment.conditions if condition.strip()],
            summary=summary,
            risk_level=assessment.risk_level,
            confidence=checked.confidence,
            model_confidence=assessment.confidence,
            recommendation=assessment.recommendation,
            tradeoffs=assessment.tradeoffs,
            governance_flags=real_flags([*assessment.governance_flags, *own_flags]),
            citations=checked.citations,
            rejected_citations=checked.rejected_citations,
            warnings=checked.warnings + self._warnings(),
            history=self.entries(),
            recurrence=recurrence,
        )

    def _warnings(self) -> list[DecisionWarning]:
        warnings = [
            DecisionWarning(
                code="policy_expired",
                detail=f"The policy {policy.id} bears on this, but has expired with no successor, "
                "so it was left out.",
                memory_id=policy.id,
            )
            for policy in self.history.missed
        ]
        if left_out := len(self.history.memories) - len(self.shown):
            detail = f"{left_out} of the related memories didn't fit the model's budget."
            warnings.append(DecisionWarning(code="history_cut", detail=detail))
        return warnings


@dataclass(frozen=True, kw_only=True)
class Rechecked:
    """A context's memories as they stand at commit, since the model may have taken minutes."""

    still_holds: bool
    any_erased: bool
    # What a reader must hold to see the decision.
    scopes: list[str]


async def recheck(change: Change, context: DecisionContext) -> Rechecked:
    """Read again, under the namespace's lock, every memory that the context used."""
    versions = {(one.id, one.version) for one in [*context.ever_shown, *context.history.missed]}
    rows = await change.rows(
        # The subqueries hide the arrays' sizes, without which each call would be planned afresh.
        """SELECT found.*
           FROM unnest((SELECT $2::text[]), (SELECT $3::integer[])) AS seen (id, version), LATERAL (
               SELECT id, scopes, stands_until FROM memories
               WHERE namespace = $1 AND id = seen.id AND version = seen.version
                 AND erased_at IS NULL LIMIT 1
           ) AS found""",
        [memory_id for memory_id, _ in versions],
        [version for _, version in versions],
    )
    request, followed = context.request, context.followed
    any_erased = len(rows) < len(versions) or bool(followed and await _is_erased(change, followed))
    shown_ids = {memory.id for memory in context.ever_shown}
    any_lapsed = not request.question.is_about_the_past and any(
        row["id"] in shown_ids and row["stands_until"] and row["stands_until"] <= change.now
        for row in rows
    )
    if ruling := context.prior.ruling:
        any_lapsed = any_lapsed or not await ruling.still_stands(change, change.now)
    memory_scopes = {scope for row in rows for scope in row["scopes"]}
    scopes = memory_scopes | request.caller.named_scopes | context.prior.scopes
    return Rechecked(
        still_holds=not (any_erased or any_lapsed) and request.caller.holds(memory_scopes),
        any_erased=any_erased,
        scopes=sorted(scopes.union(followed.scopes if followed else ())),
    )


async def _is_erased(change: Change, decision: Decision) -> bool:
    sql = "SELECT erased_at IS NOT NULL FROM decisions WHERE namespace = $1 AND id = $2"
    return not decision.erased and bool(await change.value(sql, decision.id))
