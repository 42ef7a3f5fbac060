"""What is gathered for one question, and the answer that is made from it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from sentinel.citations.check import Checked
from sentinel.decisions.matters.lookup import Matter
from sentinel.decisions.recurrence import PriorDecisions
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
from sentinel.schemas.recall import RecallOptions
from sentinel.text.excerpts import ExcerptedMemory

APPROVAL_REQUIRED = "approval_required"

OnHistory = Callable[[list[HistoryEntry]], None]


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
    on_history: OnHistory | None
    # Leaves retained decisions out of the history.
    sources_only: bool = False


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

    def show(self, memories: list[ExcerptedMemory]) -> None:
        """Make these the memories that the answer is made from, and tell whoever is listening."""
        self.shown = memories
        self.ever_shown += memories
        if self.request.on_history:
            self.request.on_history(self.entries())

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
        if waiting := self.history.not_yet_indexed:
            detail = (
                f"The search index is being rebuilt, so {waiting} memories were searched by their "
                "words alone. A rule may have been missed."
            )
            warnings.append(DecisionWarning(code="history_cut", detail=detail))
        return warnings
