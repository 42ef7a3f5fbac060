"""One decision: recall, prompt, model, schema, citations, retention rule, one transaction."""

import asyncio
from collections.abc import Callable
from datetime import datetime

from sentinel.access.limits import Limits
from sentinel.citations.check import Checked, check_assessment
from sentinel.citations.support import SupportChecker
from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.decisions.attempts import log_attempts, without_text
from sentinel.decisions.checkers import logging_to
from sentinel.decisions.commit import commit_decision
from sentinel.decisions.context import DecisionContext, DecisionRequest, Rechecked, recheck
from sentinel.decisions.lookups import assess_lookup, looked_up, narrowed_to
from sentinel.decisions.matters.joining import Matter, matter_of
from sentinel.decisions.precedent import assess_from_precedent
from sentinel.decisions.recurrence import PriorDecisions, earlier_decisions
from sentinel.errors import SentinelError, UnavailableError
from sentinel.ledger.journal import Change, Journal
from sentinel.llm.client import ModelClient
from sentinel.prompting.prompt import build_prompt
from sentinel.recall.search.encoder import Encoder
from sentinel.recall.service import Recall
from sentinel.retention.rule import disposition_of, real_flags
from sentinel.schemas import codec
from sentinel.schemas.assessment import Assessment
from sentinel.schemas.attempt import Attempt
from sentinel.schemas.caller import Caller
from sentinel.schemas.clock import timed_id
from sentinel.schemas.decision import Answer, Decision, DecisionKind, HistoryEntry, Question
from sentinel.schemas.recall import RecallOptions
from sentinel.telemetry.stages import stage

MOST_PASSES = 3

OnHistory = Callable[[list[HistoryEntry]], None]


class Decider:
    def __init__(
        self,
        journal: Journal,
        recall: Recall,
        encoder: Encoder,
        model: ModelClient | None,
        checker: SupportChecker,
        limits: Limits,
    ) -> None:
        self._journal = journal
        self._recall = recall
        self._encoder = encoder
        self._model = model
        self._checker = checker
        self._limits = limits

    def request(
        self,
        caller: Caller,
        question: Question,
        *,
        kind: DecisionKind = "decision",
        trial: bool = False,
    ) -> DecisionRequest:
        caller.require("asker", "reviewer" if trial else "asker", or_end_user=True)
        now = self._journal.clock()
        return DecisionRequest(
            id=timed_id(now),
            caller=caller.narrowed(question.scopes),
            question=question,
            asked_at=now,
            kind=kind,
            trial=trial,
            looks_up=looked_up(question.question) if kind == "reflection" else None,
        )

    async def decide(
        self,
        caller: Caller,
        question: Question,
        *,
        kind: DecisionKind = "decision",
        trial: bool = False,
        receipt: IdempotencyReceipt = UNKEYED,
        on_history: OnHistory | None = None,
    ) -> Decision:
        """If a memory lapses while the model thinks, the question is put again without it."""
        asking = self.request(caller, question, kind=kind, trial=trial)
        caller = asking.caller
        for _ in range(MOST_PASSES):
            briefing = await self.brief(asking)
            if on_history:
                on_history(briefing.entries())
            attempts: list[Attempt] = []
            try:
                answer, failed = await self.answer(briefing, attempts)
            except SentinelError:
                if attempts:
                    async with self._journal.change(caller.namespace, caller.name) as change:
                        await _recheck_and_log(change, briefing, attempts)
                raise
            with stage("commit"):
                async with self._journal.change(caller.namespace, caller.name) as change:
                    rechecked = await _recheck_and_log(change, briefing, attempts)
                    if rechecked.still_holds:
                        threshold = change.rules.retain_min_risk
                        outcome = disposition_of(answer, failed_a_check=failed, threshold=threshold)
                        await receipt.record(change, answer.id)
                        return await commit_decision(
                            change, briefing, rechecked, answer, outcome, self._encoder
                        )
        raise UnavailableError(
            "The related history kept changing while this was being answered. Ask again.",
            retry_after_seconds=1,
        )

    async def brief(self, asking: DecisionRequest) -> DecisionContext:
        caller, question, now = asking.caller, asking.question, self._journal.clock()
        # Together, so that earlier decisions are found while the question is being embedded.
        history, (matter, earlier) = await asyncio.gather(
            self._recall.history(caller, asking.looks_up or question.question, question),
            self._same_matter(caller, question, now),
        )
        if asking.looks_up:
            history = narrowed_to(asking.looks_up, history)
        shown, prompt = history.memories, None
        if self._model and not asking.looks_up:
            with stage("prompt"):
                built = build_prompt(
                    *(question, shown, earlier.recurrence),
                    now=now,
                    budget_tokens=self._model.prompt_budget_tokens,
                    kind=asking.kind,
                )
            shown, prompt = built.shown, built.prompt
        return DecisionContext(
            asking=asking,
            history=history,
            shown=shown,
            prompt=prompt,
            matter=matter,
            earlier=earlier,
        )

    async def _same_matter(
        self, caller: Caller, question: Question, now: datetime
    ) -> tuple[Matter, PriorDecisions]:
        database = self._journal.database
        matter = await matter_of(database, caller, question)
        return matter, await earlier_decisions(database, caller, question, matter.names, now)

    async def answer(
        self, briefing: DecisionContext, attempts: list[Attempt]
    ) -> tuple[Answer, bool]:
        """The checked answer, and whether it failed a check. Nothing is written."""
        asking, recurrence = briefing.asking, briefing.earlier.recurrence
        model_name = None
        with stage("model"):
            if self._model and briefing.prompt:
                await self._limits.count_model_call(asking.caller.namespace)
                assessment = await self._model.ask(briefing.prompt, Assessment, attempts)
                model_name = self._model.name
            elif asking.looks_up:
                assessment = assess_lookup(asking.looks_up, briefing.shown)
            else:
                built = assess_from_precedent(
                    asking.question,
                    briefing.shown,
                    recurrence,
                    kind=asking.kind,
                    same_matter=briefing.earlier.reviewed_ids,
                )
                assessment = codec.decode(codec.encode(built), Assessment)
        with stage("citations"):
            checked = await check_assessment(
                *(assessment, briefing.shown, asking.question),
                today=asking.asked_at,
                checker=logging_to(self._checker, attempts),
                known=[recurrence.note or ""],
            )
        return _answer(briefing, assessment, checked, model_name), checked.failed


async def _recheck_and_log(
    change: Change, briefing: DecisionContext, attempts: list[Attempt]
) -> Rechecked:
    rechecked = await recheck(change, briefing)
    if rechecked.any_erased:
        attempts = [without_text(attempt) for attempt in attempts]
    memory_ids = [memory.id for memory in briefing.shown]
    await log_attempts(change, briefing.asking.id, attempts, rechecked.scopes, memory_ids)
    return rechecked


def _answer(
    briefing: DecisionContext, assessment: Assessment, checked: Checked, model_name: str | None
) -> Answer:
    asking, recurrence = briefing.asking, briefing.earlier.recurrence
    question, summary = asking.question, assessment.summary
    # The model is asked to say this, but the asker must hear it whether or not it does.
    if recurrence.note and recurrence.unresolved > 1 and recurrence.note not in summary:
        summary = f"{summary} {recurrence.note}"
    options = {name: getattr(question, name) for name in RecallOptions.__struct_fields__}
    return Answer(
        id=asking.id,
        kind=asking.kind,
        question=question.question,
        facts=question.facts,
        incident_id=question.incident_id,
        options=RecallOptions(**options),
        trial=asking.trial,
        asked_at=asking.asked_at,
        asked_by=asking.caller.name,
        asked_via=asking.caller.via,
        engine="model" if model_name else "precedent",
        model=model_name,
        summary=summary,
        risk_level=assessment.risk_level,
        confidence=checked.confidence,
        model_confidence=assessment.confidence,
        recommendation=assessment.recommendation,
        tradeoffs=assessment.tradeoffs,
        governance_flags=real_flags(assessment.governance_flags),
        citations=checked.citations,
        rejected_citations=checked.rejected_citations,
        warnings=checked.warnings + briefing.warnings(),
        history=briefing.entries(),
        recurrence=recurrence,
    )
