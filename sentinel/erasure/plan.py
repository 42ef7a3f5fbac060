"""Follow an erasure from memories to the decisions that saw them, and on through their memories.

A plan holds ids and what each record passes on, never the records, so a large one stays small.
"""

import heapq
from collections.abc import AsyncIterator, Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from sentinel.audits.erasing import runs_reporting
from sentinel.db.database import Row, Transaction
from sentinel.decisions.erasing import (
    attempts_with_text,
    decisions_built_on,
    decisions_that_saw,
    read_records,
)
from sentinel.decisions.grounds import Version
from sentinel.erasure.find_copies import Survey, survey_records
from sentinel.erasure.redaction import Cause, Redaction, Redactor, Trail, texts_of
from sentinel.erasure.text_match import IsOrdinary, Repeats
from sentinel.shares import giving_way

Key = TypeVar("Key")

DECISIONS_AT_ONCE = 50

_VERSIONS = """
    SELECT id, version, decision_id, text, replaced_at IS NULL AS is_current FROM memories
    WHERE namespace = $1 AND {} = ANY($2) AND erased_at IS NULL
"""


class ErasureTarget(NamedTuple):
    """What was asked for: a memory's versions, with any rewordings', or whole decisions."""

    versions: Collection[Version] = ()
    decision_ids: Collection[str] = ()


@dataclass
class MemoryEdits:
    """The versions that go, with their texts. Each memory in `restated` first gets that text."""

    erased: dict[Version, str] = field(default_factory=dict)
    restated: dict[str, str] = field(default_factory=dict)

    def erase(self, row: Row) -> None:
        self.erased[row["id"], row["version"]] = row["text"]

    def mask(self, row: Row, repeats: Repeats) -> None:
        if (masked := repeats.masked(row["text"])) != row["text"]:
            self.erase(row)
            if row["is_current"]:
                self.restated[row["id"]] = masked


class Plan:
    """Everything that one erasure reaches, and what of it is still `waiting` to be rewritten."""

    def __init__(self, target: ErasureTarget, survey: Survey, is_ordinary: IsOrdinary) -> None:
        self.target = target
        self.survey = survey
        self.redactor = Redactor(survey.source, target.decision_ids, is_ordinary)
        self.erased: dict[str, Cause] = {}
        self.masked: set[str] = set()
        self.reached: set[str] = set()
        self.still_mentioning: set[str] = set()
        self.runs: set[str] = set()
        # A failed question has an id and no decision.
        self.waiting_decisions: set[str] = set()
        self.waiting_runs: set[str] = set()
        self.waiting_findings = MemoryEdits()
        self._prompted: set[str] = set()

    async def make(self, transaction: Transaction) -> None:
        await self._plan_findings(transaction)
        saw = await decisions_that_saw(transaction, list(self.redactor.versions))
        await self._follow(transaction, {*self.target.decision_ids, *self.survey.quoting, *saw})

    async def catch_up(self, transaction: Transaction, touched: list[str]) -> None:
        """Take in the records, by id, that were written since the plan was made."""
        await survey_records(transaction, self.survey, touched)
        any_run = "SELECT true FROM audit_runs WHERE namespace = $1 AND id = ANY($2)"
        if self.survey.findings and (
            self.survey.findings.keys() & touched or await transaction.value(any_run, touched)
        ):
            await self._plan_findings(transaction)
            touched = touched + await decisions_that_saw(transaction, self.waiting_findings.erased)
        await self._follow(transaction, touched)

    async def judge(
        self, transaction: Transaction, decision_ids: Collection[str]
    ) -> AsyncIterator[tuple[Redaction, MemoryEdits]]:
        """Work out what these decisions and their memories lose, as stored now, oldest first."""
        records = await read_records(transaction, decision_ids)
        versions: dict[str, list[Row]] = {}
        for row in await transaction.rows(_VERSIONS.format("decision_id"), list(decision_ids)):
            versions.setdefault(row["decision_id"], []).append(row)
        async for one in giving_way(sorted(records, key=lambda one: one.answer.id)):
            redaction, edits = self.redactor.redact(one), MemoryEdits()
            for row in versions.get(one.answer.id, ()):
                if redaction.cause:
                    edits.erase(row)
                elif redaction.after != one:
                    edits.mask(row, redaction.mask)
            yield redaction, edits

    async def _follow(self, transaction: Transaction, decision_ids: Iterable[str]) -> None:
        """Judge these decisions, and again any whose history then holds more erased words."""
        waiting = set(decision_ids)
        self._prompted = waiting & {*self.target.decision_ids, *self.survey.quoting}
        while batch := heapq.nsmallest(DECISIONS_AT_ONCE, waiting):
            waiting.difference_update(batch)
            waiting.update(await self._follow_batch(transaction, batch))
        if unchanged := self._prompted - self.waiting_decisions:
            attempts = await attempts_with_text(transaction, unchanged, [])
            self.waiting_decisions.update(decision_id for decision_id, _ in attempts)

    async def _follow_batch(self, transaction: Transaction, batch: list[str]) -> set[str]:
        """Judge these decisions, and return those that have yet to hear of what they pass on."""
        versions: list[Version] = []
        decisions: list[str] = []
        # A decision normally comes after all that it read, and so hears within the batch.
        readers: dict[str | None, set[str]] = {}
        too_early: set[str] = set()
        async for redaction, edits in self.judge(transaction, batch):
            answer, trail = redaction.before.answer, redaction.trail
            if redaction.was_prompted or redaction.after != redaction.before:
                self._note(redaction)
            if edits.erased or redaction.after != redaction.before:
                self.waiting_decisions.add(answer.id)
            gained = [
                version
                for version, text in edits.erased.items()
                if _with_trail(self.redactor.versions, [version], replace(trail, shown=text))
            ]
            is_passed_on = redaction.cause or redaction.is_masked
            own = _with_trail(self.redactor.decisions, [answer.id] if is_passed_on else [], trail)
            too_early.update(*(readers.get(one, ()) for one in (*own, *(id_ for id_, _ in gained))))
            for read in (answer.follows, answer.answered_by, *(one.id for one in answer.history)):
                readers.setdefault(read, set()).add(answer.id)
            versions += gained
            decisions += own
        reached = set(await decisions_that_saw(transaction, versions) if versions else ())
        reached.update(await decisions_built_on(transaction, decisions) if decisions else ())
        return reached.difference(set(batch) - too_early)

    def _note(self, redaction: Redaction) -> None:
        decision_id = redaction.before.answer.id
        self._prompted.add(decision_id)
        self.reached.add(decision_id)
        if redaction.cause and redaction.after != redaction.before:
            self.erased[decision_id] = redaction.cause
        if redaction.is_masked:
            self.masked.add(decision_id)
        self.still_mentioning.discard(decision_id)
        # The survey for a decision reads no questions, so it can't rule one out.
        may_mention = not self.target.versions or decision_id in self.survey.mentioning
        if self.survey.unique_words and (may_mention or decision_id in self.survey.quoting):
            left = [
                one.value for one in texts_of(redaction.after) if one.author in ("asked", "remark")
            ]
            if Repeats([self.survey.unique_words]).within(left):
                self.still_mentioning.add(decision_id)

    async def _plan_findings(self, transaction: Transaction) -> None:
        """Plan for the audit findings that repeat the source, and for their memories."""
        findings = self.survey.findings
        self.waiting_runs = set(await runs_reporting(transaction, findings))
        self.runs |= self.waiting_runs
        self.waiting_findings = edits = MemoryEdits()
        async for row in giving_way(await transaction.rows(_VERSIONS.format("id"), list(findings))):
            edits.mask(row, Repeats([findings[row["id"]]]))
        _with_trail(self.redactor.versions, edits.erased, Trail(is_whole=False))


def _with_trail(trails: dict[Key, Trail], keys: Iterable[Key], trail: Trail) -> list[Key]:
    """Add a trail to each key's, and return the keys that gained anything."""
    gained = []
    for key in keys:
        old = trails.get(key)
        new = old | trail if old else trail
        if new != old:
            trails[key] = new
            gained.append(key)
    return gained
