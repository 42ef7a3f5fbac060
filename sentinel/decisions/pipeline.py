"""One decision, from top to bottom:

    question, recall clauses, prompt, model, schema, checks, retention rule, one transaction, answer

The middle runs once more if the model's searches find a rule that it wasn't shown. A ruling on
the same question, or the precedent engine where there is no model, takes the middle's place.
"""

import asyncio
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Protocol

from msgspec import structs

from sentinel.access.limits import Limits
from sentinel.citations.check import Checked, check_assessment
from sentinel.citations.support import SupportChecker
from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.decisions.checkers import logging_to
from sentinel.decisions.commit import NewDecision, commit_decision
from sentinel.decisions.context import DecisionContext, DecisionRequest, OnHistory
from sentinel.decisions.log import followed_decision
from sentinel.decisions.lookups import assess_lookup, looked_up, narrowed_to
from sentinel.decisions.matters.lookup import Matter, matter_of
from sentinel.decisions.precedent.engine import (
    POLICY_APPLIES,
    assess_decision,
    assess_reflection,
)
from sentinel.decisions.precedent.rating import rate
from sentinel.decisions.recheck import recheck_and_log_attempts
from sentinel.decisions.recurrence import PriorDecisions, prior_decisions
from sentinel.errors import SentinelError, UnavailableError
from sentinel.ledger.journal import Journal
from sentinel.prompting.prompt import build_prompt, earlier_exchange
from sentinel.recall.embedding_pool import EmbeddingPool
from sentinel.recall.service import History, Recall
from sentinel.schemas.assessment import Assessment
from sentinel.schemas.attempt import Attempt
from sentinel.schemas.caller import Caller
from sentinel.schemas.clock import timed_id
from sentinel.schemas.decision import (
    Answer,
    Decision,
    DecisionKind,
    DecisionWarning,
    Question,
)
from sentinel.schemas.namespace import Rules
from sentinel.schemas.prompt import Prompt
from sentinel.telemetry.stages import stage

MOST_TRIES = 3
MOST_SEARCHES = 3


class Model(Protocol):
    """What a decision needs of a chat model."""

    @property
    def name(self) -> str: ...

    @property
    def prompt_budget_tokens(self) -> int: ...

    async def ask(
        self, prompt: Prompt, kind: type[Assessment], attempts: list[Attempt], /
    ) -> Assessment: ...


class Draft(NamedTuple):
    """A checked answer that has not been logged."""

    answer: Answer
    failed_a_check: bool


@dataclass(frozen=True)
class Decider:
    """Answers questions. With no `model`, the precedent engine does."""

    journal: Journal
    recall: Recall
    embeddings: EmbeddingPool
    model: Model | None
    checker: SupportChecker
    limits: Limits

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
        """Answer and log a question. If a memory lapses meanwhile, it is put again without it."""
        request = self._request(caller, question, kind, trial, on_history)
        for _ in range(MOST_TRIES):
            context = await self._gather(request)
            try:
                draft = await self._draft(context)
            except SentinelError:
                await self._log_failure(context)
                raise
            if decision := await self._commit(context, draft, receipt):
                return decision
            # One erasure can take retained decisions away for many seconds on end.
            request = replace(request, sources_only=True)
        raise UnavailableError(
            "The related history kept changing while this was being answered. Ask again.",
            retry_after_seconds=1,
        )

    async def rehearse(
        self, caller: Caller, question: Question, kind: DecisionKind = "decision"
    ) -> Draft:
        """Answer a question afresh, whatever has been ruled on it, and write nothing."""
        context = await self._gather(self._request(caller, question, kind, False, None))
        context.prior = replace(context.prior, ruling=None)
        draft = await self._draft(context)
        async with self.journal.database.transaction(caller.namespace) as transaction:
            return _under(await self.journal.rules(transaction), draft)

    def _request(
        self,
        caller: Caller,
        question: Question,
        kind: DecisionKind,
        trial: bool,
        on_history: OnHistory | None,
    ) -> DecisionRequest:
        caller.require("asker", "reviewer" if trial else "asker", or_end_user=True)
        now = self.journal.clock()
        return DecisionRequest(
            id=timed_id(now),
            caller=caller.narrowed(question.scopes),
            question=question,
            asked_at=now,
            kind=kind,
            trial=trial,
            looks_up=looked_up(question.question) if kind == "reflection" else None,
            on_history=on_history,
        )

    async def _gather(self, request: DecisionRequest) -> DecisionContext:
        """Recall the clauses, and find earlier decisions while the question is being embedded."""
        follows, followed = request.question.follows, None
        if follows:
            followed = await followed_decision(self.journal, request.caller, follows)
        history, (matter, prior) = await asyncio.gather(
            self._history(request, followed), self._prior_decisions(request)
        )
        return DecisionContext(
            request=request, followed=followed, matter=matter, prior=prior, history=history
        )

    async def _history(
        self, request: DecisionRequest, followed: Decision | None, searches: tuple[str, ...] = ()
    ) -> History:
        caller, question = request.caller, request.question
        if request.looks_up:
            found = await self.recall.history(caller, request.looks_up, question, opening=True)
            return narrowed_to(request.looks_up, found)
        # "And for contractors?" finds nothing without the question before it.
        text = f"{followed.question}\n{question.question}" if followed else question.question
        found = await self.recall.history(caller, text, question, searches, opening=True)
        if request.sources_only:
            return replace(found, memories=[one for one in found.memories if not one.decision_id])
        return found

    async def _prior_decisions(self, request: DecisionRequest) -> tuple[Matter, PriorDecisions]:
        database, caller, question = self.journal.database, request.caller, request.question
        matter = await matter_of(database, self.embeddings, caller, question)
        now = self.journal.clock()
        prior = await prior_decisions(database, caller, question, matter.names, now, request.kind)
        return matter, prior

    async def _draft(self, context: DecisionContext) -> Draft:
        """Answer with the question's own ruling, else with the model, else from precedent."""
        request, memories, ruling = context.request, context.history.memories, context.prior.ruling
        if ruling and ruling.outweighed_by(rate(request.question, memories).close):
            ruling = None
        if ruling or request.looks_up or not self.model:
            context.show(memories)
            answer = _from_precedent(context)
            return Draft(ruling.answer_to(answer) if ruling else answer, failed_a_check=False)
        with self.checker.admitted():
            pass  # A full checker gives its 503 before a model's call is paid for.
        assessment = await self._ask(self.model, context)
        if wider := await self._search_further(context, assessment):
            context.history = wider
            assessment = await self._ask(self.model, context)
        checked = await self._check(context, assessment)
        return Draft(context.answer(assessment, checked, self.model.name), checked.failed)

    async def _ask(self, model: Model, context: DecisionContext) -> Assessment:
        """Build the prompt, and get an answer that fits the schema."""
        request = context.request
        with stage("prompt"):
            built = await asyncio.to_thread(
                build_prompt,
                *(request.question, context.history.memories, context.prior.recurrence),
                now=request.asked_at,
                budget_tokens=model.prompt_budget_tokens,
                kind=request.kind,
                followed=context.followed,
            )
        context.show(built.shown)
        with stage("model"):
            await self.limits.count_model_call(request.caller.namespace)
            assessment = await model.ask(built.prompt, Assessment, context.attempts)
        if request.kind == "reflection":
            return structs.replace(assessment, outcome="undetermined", conditions=[])
        return assessment

    async def _search_further(
        self, context: DecisionContext, assessment: Assessment
    ) -> History | None:
        """Run the model's searches. Returns a better history if they find a clause that it missed.

        An answer that already stops the proposal is left as it is.
        """
        searches = tuple(filter(str.strip, assessment.searches))[:MOST_SEARCHES]
        if not searches or assessment.outcome not in ("proceed", "undetermined"):
            return None
        wider = await self._history(context.request, context.followed, searches)
        if wider.best_for_searches is None:
            return None
        memory_id, best = wider.best_for_searches
        shown = (clause for one in context.shown if one.id == memory_id for clause in one.clauses)
        return None if any(clause.start == best.start for clause in shown) else wider

    async def _check(self, context: DecisionContext, assessment: Assessment) -> Checked:
        request, followed = context.request, context.followed
        known = [
            context.prior.recurrence.note or "",
            earlier_exchange(followed) if followed else "",
        ]
        with stage("citations"):
            return await check_assessment(
                *(assessment, context.shown, request.question),
                today=request.asked_at,
                checker=logging_to(self.checker, context.attempts),
                known=known,
            )

    async def _commit(
        self, context: DecisionContext, draft: Draft, receipt: IdempotencyReceipt
    ) -> Decision | None:
        """Apply the retention rule and log the decision; None if its history no longer holds."""
        caller = context.request.caller
        with stage("commit"):
            async with self.journal.change(caller.namespace, caller.name) as change:
                rechecked = await recheck_and_log_attempts(change, context)
                if not rechecked.still_holds:
                    return None
                answer, failed = _under(change.rules, draft)
                await receipt.record(change, answer.id)
                new = NewDecision(
                    answer=answer,
                    caller=caller,
                    scopes=rechecked.scopes,
                    missed=context.history.missed,
                    matter=context.matter,
                    failed_a_check=failed,
                    ruling=context.prior.ruling,
                )
                # The question's own vector says what this is about, and costs no second embedding.
                encode = partial(self.embeddings.encoder.encode_like, context.history.query)
                return await commit_decision(change, new, self.embeddings.encoder.name, encode)

    async def _log_failure(self, context: DecisionContext) -> None:
        if context.attempts:
            caller = context.request.caller
            async with self.journal.change(caller.namespace, caller.name) as change:
                await recheck_and_log_attempts(change, context)


def _from_precedent(context: DecisionContext) -> Answer:
    request = context.request
    if request.looks_up:
        assessment, citations = assess_lookup(request.looks_up, context.shown)
    else:
        assess = assess_reflection if request.kind == "reflection" else assess_decision
        assessment, citations = assess(request.question, context.shown)
    nothing = DecisionWarning(code="no_history", detail="No closely related history was found.")
    checked = Checked(
        citations=citations,
        rejected_citations=[],
        warnings=[] if citations else [nothing],
        confidence=assessment.confidence,
        failed=False,
    )
    return context.answer(assessment, checked, model=None)


def _under(rules: Rules, draft: Draft) -> Draft:
    """The draft without the flag `policy_applies`, where the namespace has turned that off."""
    if rules.flag_policy_applies:
        return draft
    flags = [flag for flag in draft.answer.governance_flags if flag != POLICY_APPLIES]
    return draft._replace(answer=structs.replace(draft.answer, governance_flags=flags))
