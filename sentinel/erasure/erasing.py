"""Erase a memory or a decision, with everything that holds its words."""

import asyncio
from collections.abc import Awaitable, Callable

from sentinel.db.database import Transaction
from sentinel.erasure.apply import carry_out
from sentinel.erasure.find_copies import SOURCE_TEXTS, Survey, survey_decisions, survey_memories
from sentinel.erasure.legal_hold import refuse_under_legal_hold
from sentinel.erasure.plan import Target, make_plan
from sentinel.erasure.report import Erasure, report_on
from sentinel.erasure.text_match import IsOrdinary, wording_of
from sentinel.erasure.uploads import erase_from_uploads
from sentinel.erasure.vocabulary import ordinary_words
from sentinel.errors import NotFoundError
from sentinel.ledger.journal import Journal
from sentinel.schemas.caller import Caller
from sentinel.settings import Settings

_EVENT_COUNT = "SELECT event_count FROM namespaces WHERE name = $1"
_TOUCHED_SINCE = "SELECT DISTINCT subject FROM events WHERE namespace = $1 AND number > $2"

FindTarget = Callable[[Transaction, str], Awaitable[Target]]


class Eraser:
    def __init__(self, journal: Journal, settings: Settings) -> None:
        self._journal = journal
        self._embedding_model = settings.embedding_model

    async def memory(self, caller: Caller, memory_id: str, *, dry_run: bool = False) -> Erasure:
        """A retained decision's text is its decisions' own, so they are erased with it."""
        return await self._erase(caller, _memory_target, memory_id, dry_run)

    async def decision(self, caller: Caller, decision_id: str, *, dry_run: bool = False) -> Erasure:
        """The id may also be that of a question that failed, and so has only attempts."""
        return await self._erase(caller, _decision_target, decision_id, dry_run)

    async def _erase(
        self, caller: Caller, find_target: FindTarget, record_id: str, dry_run: bool
    ) -> Erasure:
        caller.require("admin")
        journal = self._journal
        is_ordinary = await asyncio.to_thread(ordinary_words, self._embedding_model)
        async with journal.database.transaction(caller.namespace, snapshot=True) as snapshot:
            rules = await journal.rules(snapshot)
            target = await find_target(snapshot, record_id)
            if not dry_run:
                refuse_under_legal_hold(rules)
            surveyed_to = await snapshot.value(_EVENT_COUNT)
            survey = await _survey(snapshot, target, record_id, is_ordinary)
            if dry_run:
                plan = await make_plan(snapshot, target, survey, is_ordinary)
                return await report_on(
                    snapshot, plan, survey, dry_run=True, legal_hold=rules.legal_hold
                )
        async with journal.change(caller.namespace, caller.name) as change:
            refuse_under_legal_hold(change.rules)
            target = await find_target(change, record_id)
            touched = await change.column(_TOUCHED_SINCE, surveyed_to)
            if record_id in touched or survey.similar_memories.intersection(touched):
                survey = await _survey(change, target, record_id, is_ordinary)
            else:
                await survey_decisions(change, survey, touched)
            plan = await make_plan(change, target, survey, is_ordinary)
            report = await report_on(change, plan, survey, dry_run=False, legal_hold=False)
            await carry_out(change, plan)
            if plan.erases_a_source:
                await erase_from_uploads(change, survey.wording)
        return report


async def _survey(
    transaction: Transaction, target: Target, memory_id: str, is_ordinary: IsOrdinary
) -> Survey:
    """A decision's words spread only through its memory, so they need no search."""
    if not target.versions:
        return Survey()
    texts = await transaction.column(
        f"SELECT DISTINCT unnest({SOURCE_TEXTS}) FROM memories WHERE namespace = $1 AND id = $2",
        memory_id,
    )
    wording = await asyncio.to_thread(wording_of, texts, is_ordinary)
    survey = await survey_memories(transaction, memory_id, wording)
    await survey_decisions(transaction, survey)
    return survey


async def _memory_target(transaction: Transaction, memory_id: str) -> Target:
    rows = await transaction.rows(
        "SELECT version, decision_id, erased_at FROM memories WHERE namespace = $1 AND id = $2",
        memory_id,
    )
    if not rows:
        raise NotFoundError(f"There is no memory with the id {memory_id!r}.")
    left = [row for row in rows if row["erased_at"] is None]
    return Target(
        versions=[(memory_id, row["version"]) for row in left if not row["decision_id"]],
        decision_ids={row["decision_id"] for row in rows if row["decision_id"]},
    )


async def _decision_target(transaction: Transaction, decision_id: str) -> Target:
    if not await transaction.value(
        """SELECT EXISTS (SELECT FROM decisions WHERE namespace = $1 AND id = $2)
               OR EXISTS (SELECT FROM model_attempts WHERE namespace = $1 AND decision_id = $2)""",
        decision_id,
    ):
        raise NotFoundError(f"There is no decision with the id {decision_id!r}.")
    return Target(decision_ids={decision_id})
