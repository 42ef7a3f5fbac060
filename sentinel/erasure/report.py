"""What an erasure took, or would take. It names records and holds none of their text."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from sentinel.audits.erasing import runs_reporting
from sentinel.db.database import Transaction
from sentinel.decisions.erasing import attempts_with_text, repeats_closed_with, rulings_resting_on
from sentinel.decisions.grounds import Version
from sentinel.decisions.reopening import rulings_among
from sentinel.erasure.limits import words_in_id
from sentinel.erasure.plan import Plan
from sentinel.erasure.redaction import Cause

ErasedKind = Literal["memory", "decision"]


class ErasedMemory(Struct):
    id: str
    versions: list[int]


class ErasedDecision(Struct):
    id: str
    because: Cause


class Erasure(Struct, kw_only=True):
    """An erasure's report. `id` and `erased_at` are null in a dry run.

    The last three lists are left as they are, for a person to look at: other memories that share a
    passage or a name with the erased one, decisions where someone wrote a word that only it had,
    and imports whose file is kept until they end.
    """

    id: str | None = None
    kind: ErasedKind
    record_id: Annotated[str, Meta(description="The memory or decision that was asked for.")]
    erased_by: str
    erased_at: datetime | None = None
    finished: Annotated[bool, Meta(description="False while a large erasure is under way.")] = False
    dry_run: bool
    legal_hold: bool = False
    warnings: Annotated[list[str], Meta(description="Copies that erasure can't reach.")] = []
    memories: list[ErasedMemory] = []
    decisions: list[ErasedDecision] = []
    masked_decisions: Annotated[
        list[str], Meta(description="They stand, with `[erased]` for the words that they repeated.")
    ] = []
    other_decisions: Annotated[
        list[str], Meta(description="They saw it, and lose only excerpts and prompts.")
    ] = []
    restated_memories: Annotated[
        list[str], Meta(description="Memories of decisions and findings that lose only the words.")
    ] = []
    audit_runs: list[str] = []
    reopened: list[str] = []
    model_attempts: int = 0
    discarded_uploads: list[str] = []
    similar_memories: list[str] = []
    mentioned_in: list[str] = []
    unfinished_imports: list[str] = []


async def with_plan(transaction: Transaction, report: Erasure, plan: Plan) -> Erasure:
    """Add what a plan will take to a report. Call it before the plan's waiting work is done."""
    survey, trails = plan.survey, plan.redactor.versions
    source_ids = [memory_id for memory_id, _ in plan.target.versions]
    attempts = await attempts_with_text(
        transaction, list(plan.waiting_decisions), list({memory_id for memory_id, _ in trails})
    )
    untouched = survey.mentioning - plan.reached - {decision_id for decision_id, _ in attempts}

    async def uploads(*statuses: str) -> list[str]:
        sql = "SELECT id FROM uploads WHERE namespace = $1 AND status = ANY($2) ORDER BY id"
        return await transaction.column(sql, statuses) if source_ids else []

    return structs.replace(
        with_reach(report, plan),
        warnings=_united(report.warnings, *(words_in_id(one, survey.source) for one in source_ids)),
        audit_runs=_united(
            report.audit_runs, plan.runs, await runs_reporting(transaction, source_ids)
        ),
        reopened=_united(
            report.reopened,
            await rulings_resting_on(transaction, list(trails)),
            await repeats_closed_with(transaction, plan.erased),
            await rulings_among(transaction, plan.erased if source_ids else ()),
        ),
        model_attempts=max(report.model_attempts, len(attempts)),
        discarded_uploads=_united(report.discarded_uploads, await uploads("held")),
        unfinished_imports=await uploads("queued", "running"),
        similar_memories=sorted(survey.similar_memories - survey.findings.keys()),
        mentioned_in=sorted(untouched | plan.still_mentioning),
    )


def with_reach(report: Erasure, plan: Plan) -> Erasure:
    """Add the memories and decisions that a plan has reached so far."""
    trails = plan.redactor.versions
    whole = {version for version, trail in trails.items() if trail.is_whole}
    whole.update((one.id, number) for one in report.memories for number in one.versions)
    erased = {one.id: one.because for one in report.decisions} | plan.erased
    masked = {*report.masked_decisions, *plan.masked} - erased.keys()
    others = {*report.other_decisions, *plan.reached}.difference(plan.target.decision_ids)
    return structs.replace(
        report,
        memories=_by_memory(whole),
        decisions=[ErasedDecision(*one) for one in sorted(erased.items())],
        masked_decisions=sorted(masked),
        other_decisions=sorted(others - masked - erased.keys()),
        restated_memories=_united(
            report.restated_memories, (one[0] for one in trails.keys() - whole)
        ),
        audit_runs=_united(report.audit_runs, plan.runs),
    )


def _by_memory(versions: Iterable[Version]) -> list[ErasedMemory]:
    memories: dict[str, ErasedMemory] = {}
    for memory_id, number in sorted(versions):
        memories.setdefault(memory_id, ErasedMemory(memory_id, [])).versions.append(number)
    return list(memories.values())


def _united(*groups: Iterable[str]) -> list[str]:
    return sorted(set().union(*groups))
