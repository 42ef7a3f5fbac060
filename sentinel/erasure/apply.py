"""Carry out a plan in short steps, so that the namespace's other writers get their turns.

Copies go before what they were copied from, and the record that was asked for goes last. So after
a crash, planning again from that record finds all that is left.
"""

import heapq
from collections.abc import Collection

from msgspec import structs

from sentinel.audits.erasing import erase_finding_words, rewrite_findings, runs_reporting
from sentinel.audits.shapes import Finding
from sentinel.db.idempotency import forget_request_hashes
from sentinel.decisions.erasing import Rewrite, attempts_with_text, blank_attempts, rewrite_records
from sentinel.decisions.life_cycle import Reopened
from sentinel.decisions.reopening import reopen, rulings_among
from sentinel.erasure.plan import MemoryEdits, Plan
from sentinel.erasure.text_match import Repeats
from sentinel.imports.upload_reports import erase_from_imports
from sentinel.ledger.journal import Change
from sentinel.memory.store import erase_versions, restate_versions
from sentinel.schemas.decision import Answer

RUNS_AT_ONCE = 5
_ANSWER_LOST = "It repeated a memory that was erased, and lost its answer."


async def take_step(change: Change, plan: Plan, most_decisions: int) -> bool:
    """Do the next part of a plan, and return whether that was the last."""
    if newest := heapq.nlargest(most_decisions, plan.waiting_decisions):
        await _redact_decisions(change, plan, newest)
        plan.waiting_decisions.difference_update(newest)
    if plan.waiting_decisions:
        return False
    await _edit_memories(change, plan.waiting_findings)
    plan.waiting_findings = MemoryEdits()
    for run_id in heapq.nlargest(RUNS_AT_ONCE, plan.waiting_runs):
        await rewrite_findings(change, run_id, lambda finding: _masked(finding, plan))
        await forget_request_hashes(change, [run_id])
        plan.waiting_runs.remove(run_id)
    if plan.waiting_runs:
        return False
    if plan.target.versions:
        await _erase_source(change, plan)
    return True


async def _redact_decisions(change: Change, plan: Plan, decision_ids: list[str]) -> None:
    edits, rewrites = MemoryEdits(), []
    prompted = set(decision_ids)
    async for redaction, own_edits in plan.judge(change, decision_ids):
        edits.erased |= own_edits.erased
        edits.restated |= own_edits.restated
        if redaction.after != redaction.before:
            rewrites.append(Rewrite(redaction.before, redaction.after, redaction.cause))
        if not redaction.was_prompted:
            prompted.remove(redaction.before.answer.id)
    await _reopen_blanked(change, plan, rewrites)
    await _edit_memories(change, edits, prompted)
    await rewrite_records(change, rewrites)
    await forget_request_hashes(change, [rewrite.after.answer.id for rewrite in rewrites])


async def _reopen_blanked(change: Change, plan: Plan, rewrites: list[Rewrite]) -> None:
    """Send back to review the rulings that keep their question and lose their answer."""
    blanked = {one.after.answer.id: one.after.answer for one in rewrites if one.because}
    source_ids = {memory_id for memory_id, _ in plan.target.versions}
    if source_ids and (rulings := await rulings_among(change, blanked)):
        await reopen(change, {one: _reopening(blanked[one], source_ids) for one in rulings})


def _reopening(answer: Answer, source_ids: set[str]) -> Reopened:
    """Name the memory only to a decision that cited it, whose readers could read it."""
    cited = sorted(source_ids & {one.memory_id for one in answer.citations})
    because = " ".join(f"{memory_id} was erased." for memory_id in cited)
    return Reopened(because=because or _ANSWER_LOST, memory_ids=cited)


async def _edit_memories(
    change: Change, edits: MemoryEdits, prompted: Collection[str] = ()
) -> None:
    """Erase versions, with the model calls that saw them and those of the `prompted` decisions."""
    memory_ids = sorted({memory_id for memory_id, _ in edits.erased})
    if edits.restated:
        await restate_versions(change, edits.restated)
    if edits.erased:
        await erase_versions(change, list(edits.erased))
    if memory_ids or prompted:
        await blank_attempts(change, await attempts_with_text(change, list(prompted), memory_ids))


async def _erase_source(change: Change, plan: Plan) -> None:
    memory_ids = sorted({memory_id for memory_id, _ in plan.target.versions})
    runs = await runs_reporting(change, memory_ids)
    await erase_from_imports(change, memory_ids, Repeats(plan.survey.source.signs).masked)
    await _edit_memories(change, MemoryEdits(dict.fromkeys(sorted(plan.target.versions), "")))
    await erase_finding_words(change, memory_ids)
    await forget_request_hashes(change, memory_ids + runs)


def _masked(finding: Finding, plan: Plan) -> Finding:
    mask = Repeats([plan.survey.findings.get(finding.memory_id, set())]).masked
    evidence = finding.evidence and mask(finding.evidence)
    return structs.replace(finding, claim=mask(finding.claim or ""), evidence=evidence)
