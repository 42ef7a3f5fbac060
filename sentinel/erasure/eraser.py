"""Erase a memory or a decision, with everything that holds its words."""

import asyncio
from datetime import timedelta

from msgspec import structs

from sentinel.audits.erasing import lineage_of
from sentinel.db.database import Transaction
from sentinel.db.jobs import RetryLaterError, enqueue
from sentinel.erasure.apply import take_step
from sentinel.erasure.find_copies import survey_for_decisions, survey_for_memory
from sentinel.erasure.limits import copies_out_of_reach, refuse_under_legal_hold
from sentinel.erasure.plan import DECISIONS_AT_ONCE, ErasureTarget, Plan
from sentinel.erasure.report import ErasedKind, Erasure, with_plan, with_reach
from sentinel.erasure.store import note_step, read_erasure, save_erasure
from sentinel.erasure.text_match import IsOrdinary
from sentinel.erasure.vocabulary import ordinary_words
from sentinel.errors import ConflictError, NotFoundError
from sentinel.ledger.journal import Change, Journal
from sentinel.recall.engine import Engine
from sentinel.schemas.caller import Caller
from sentinel.schemas.clock import timed_id

FINISH_JOB = "finish_erasure"
ABANDONED_AFTER = timedelta(seconds=60)
_HOLD_RECHECK_SECONDS = 600
_MOST_NEWCOMERS_AT_ONCE = 500

_EVENT_COUNT = "SELECT event_count FROM namespaces WHERE name = $1"
_TOUCHED_SINCE = "SELECT DISTINCT subject FROM events WHERE namespace = $1 AND number > $2"


class Eraser:
    def __init__(self, journal: Journal, engine: Engine) -> None:
        self._journal = journal
        self._engine = engine

    async def memory(self, caller: Caller, memory_id: str, *, dry_run: bool = False) -> Erasure:
        """Erase a memory. A retained decision's text is its decisions' own, so they go with it."""
        return await self._erase(caller, "memory", memory_id, dry_run)

    async def decision(self, caller: Caller, decision_id: str, *, dry_run: bool = False) -> Erasure:
        """Erase a decision, or the model calls of a question that failed."""
        return await self._erase(caller, "decision", decision_id, dry_run)

    async def finish(self, namespace: str, erasure_id: str) -> None:
        """Finish an erasure whose process stopped between two steps. This is the job."""
        async with self._journal.database.transaction(namespace) as transaction:
            found = await read_erasure(transaction, erasure_id)
        if found is None or found[0].finished:
            return
        report, worked_at = found
        if (wait := worked_at + ABANDONED_AFTER - self._journal.clock()) > timedelta():
            raise RetryLaterError(wait.total_seconds())
        try:
            await self._carry_out(namespace, report)
        except ConflictError as hold:
            raise RetryLaterError(_HOLD_RECHECK_SECONDS) from hold

    async def _erase(
        self, caller: Caller, kind: ErasedKind, record_id: str, dry_run: bool
    ) -> Erasure:
        caller.require("admin")
        report = Erasure(
            kind=kind,
            record_id=record_id,
            erased_by=caller.name,
            dry_run=dry_run,
            warnings=await copies_out_of_reach(self._journal, self._engine, caller.namespace),
        )
        return await self._carry_out(caller.namespace, report)

    async def _carry_out(self, namespace: str, report: Erasure) -> Erasure:
        journal, database = self._journal, self._journal.database
        is_ordinary = await asyncio.to_thread(ordinary_words, journal.settings.embedding_model)
        work = _Work(report, is_ordinary)
        async with database.heavy_work(namespace):
            async with database.transaction(namespace, snapshot=True) as snapshot:
                rules = await journal.rules(snapshot)
                if not report.dry_run:
                    refuse_under_legal_hold(rules)
                await work.make_plan(snapshot)
            if report.dry_run:
                return structs.replace(work.report, legal_hold=rules.legal_hold)
            while not work.report.finished:
                # Most of what was written since the last step is read with no lock.
                async with database.transaction(namespace, snapshot=True) as snapshot:
                    await work.catch_up(snapshot)
                async with journal.change(namespace, report.erased_by) as change:
                    refuse_under_legal_hold(change.rules)
                    await work.step(change)
                work.read_to += len(change.events)
        return work.report


class _Work:
    """One erasure under way. Its plan takes in the ledger's events up to number `read_to`."""

    plan: Plan
    read_to: int

    def __init__(self, report: Erasure, is_ordinary: IsOrdinary) -> None:
        self.report = report
        self._is_ordinary = is_ordinary
        self._newcomers = 0

    async def make_plan(self, transaction: Transaction) -> None:
        self.read_to = await transaction.value(_EVENT_COUNT)
        target = await _TARGETS[self.report.kind](transaction, self.report.record_id)
        if target.versions:
            survey = await survey_for_memory(transaction, target.versions, self._is_ordinary)
        else:
            survey = await survey_for_decisions(transaction, target.decision_ids, self._is_ordinary)
        self.plan = Plan(target, survey, self._is_ordinary)
        await self.plan.make(transaction)
        self.report = await with_plan(transaction, self.report, self.plan)

    async def catch_up(self, transaction: Transaction) -> None:
        touched = await transaction.column(_TOUCHED_SINCE, self.read_to)
        self.read_to = await transaction.value(_EVENT_COUNT)
        watched = self.plan.survey.similar_memories.union(
            one for one, _ in self.plan.target.versions
        )
        if self.report.kind == "memory":
            watched.add(self.report.record_id)
        if watched.intersection(touched):
            await self.make_plan(transaction)
        elif touched:
            waiting = len(self.plan.waiting_decisions)
            await self.plan.catch_up(transaction, touched)
            self._newcomers += len(self.plan.waiting_decisions) - waiting

    async def step(self, change: Change) -> None:
        await self.catch_up(change)
        # Taking newcomers as well ends the erasure however fast they come.
        extra = min(self._newcomers, _MOST_NEWCOMERS_AT_ONCE)
        self._newcomers -= extra
        is_last = await take_step(change, self.plan, DECISIONS_AT_ONCE + extra)
        is_first = self.report.id is None
        if not (is_first or is_last):
            await note_step(change, self.report)
            return
        self.report = structs.replace(
            with_reach(self.report, self.plan),
            id=self.report.id or timed_id(change.now),
            erased_at=change.now,
            finished=is_last,
        )
        await save_erasure(change, self.report)
        if not is_last:
            payload = {"namespace": change.namespace, "erasure_id": self.report.id}
            await enqueue(change.connection, FINISH_JOB, payload)


async def _memory_target(transaction: Transaction, memory_id: str) -> ErasureTarget:
    rows = await transaction.rows(
        """SELECT id, version, decision_id, erased_at FROM memories
           WHERE namespace = $1 AND id = ANY($2)""",
        await lineage_of(transaction, memory_id),
    )
    if not rows:
        raise NotFoundError(f"There is no memory with the id {memory_id!r}.")
    left = [row for row in rows if row["erased_at"] is None]
    return ErasureTarget(
        versions=[(row["id"], row["version"]) for row in left if not row["decision_id"]],
        decision_ids={row["decision_id"] for row in rows if row["decision_id"]},
    )


async def _decision_target(transaction: Transaction, decision_id: str) -> ErasureTarget:
    if not await transaction.value(
        """SELECT EXISTS (SELECT FROM decisions WHERE namespace = $1 AND id = $2)
               OR EXISTS (SELECT FROM model_attempts WHERE namespace = $1 AND decision_id = $2)""",
        decision_id,
    ):
        raise NotFoundError(f"There is no decision with the id {decision_id!r}.")
    return ErasureTarget(decision_ids={decision_id})


_TARGETS = {"memory": _memory_target, "decision": _decision_target}
