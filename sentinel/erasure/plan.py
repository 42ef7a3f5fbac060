"""Follow an erasure from memories to the decisions that saw them, and on to their memories."""

import asyncio
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from sentinel.db.database import Transaction
from sentinel.erasure.find_copies import Survey
from sentinel.erasure.records import Records, Version, read_records
from sentinel.erasure.redaction import Loss, Redaction, redact, redact_wholly
from sentinel.erasure.text_match import IsOrdinary, wording_of

T = TypeVar("T")

_AT_ONCE = 200
_THAT_SAW = """
    SELECT DISTINCT decision_id FROM unnest($2::text[], $3::integer[]) AS erased (id, version)
    JOIN decision_memories AS seen
      ON namespace = $1 AND memory_id = erased.id AND seen.version = erased.version
"""
# An attempt lists ids without versions. A decision's only attempt saw the versions that the
# decision did; any other may have seen any.
_ATTEMPTS = """
    SELECT decision_id, number FROM model_attempts AS attempt
    WHERE namespace = $1 AND (decision_id = ANY($2) OR (memory_ids && $3 AND (
        NOT EXISTS (SELECT FROM decisions WHERE namespace = $1 AND id = attempt.decision_id)
        OR EXISTS (SELECT FROM model_attempts
                   WHERE namespace = $1 AND decision_id = attempt.decision_id AND number > 1))))
      AND strpos(attempt, '"messages":[],') = 0
    ORDER BY decision_id, number
"""


@dataclass
class Plan:
    """`versions` maps a version that was made from a decision to what that decision loses."""

    versions: dict[Version, Loss | None] = field(default_factory=dict)
    redactions: dict[str, Redaction] = field(default_factory=dict)
    attempts: list[tuple[str, int]] = field(default_factory=list)

    @property
    def erases_a_source(self) -> bool:
        return None in self.versions.values()

    @property
    def memory_ids(self) -> list[str]:
        return sorted({memory_id for memory_id, _ in self.versions})


@dataclass(frozen=True)
class Target:
    """What was asked for: a source memory's versions, or whole decisions."""

    versions: Collection[Version] = ()
    decision_ids: Collection[str] = ()


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    every = list(items)
    return (every[start : start + _AT_ONCE] for start in range(0, len(every), _AT_ONCE))


def as_columns(pairs: Collection[tuple[str, int]]) -> tuple[list[str], list[int]]:
    return [name for name, _ in pairs], [number for _, number in pairs]


async def make_plan(
    transaction: Transaction, target: Target, survey: Survey, is_ordinary: IsOrdinary
) -> Plan:
    plan = Plan(dict.fromkeys(target.versions))

    def judge(batch: list[Records]) -> dict[str, Loss]:
        """The decisions that now lose more than they were known to."""
        losses = {}
        for records in batch:
            answer = records.answer
            known = plan.redactions.get(answer.id)
            redaction = plan.redactions[answer.id] = (
                redact_wholly(records)
                if answer.id in target.decision_ids
                else redact(records, survey.wording, plan.versions)
            )
            if redaction.cause and redaction != known:
                # Models and reviewers have stock sentences, which repeat nothing.
                wording = wording_of(redaction.lost_texts(), is_ordinary, short_sentences=False)
                losses[answer.id] = Loss(answer.question, wording)
        return losses

    waiting = {*target.decision_ids, *survey.quoting}
    waiting.update(await transaction.column(_THAT_SAW, *as_columns(target.versions)))
    while waiting:
        made: dict[Version, Loss | None] = {}
        for batch in batches(waiting):
            losses = await asyncio.to_thread(judge, await read_records(transaction, batch))
            rows = await transaction.rows(
                """SELECT id, version, decision_id FROM memories
                   WHERE namespace = $1 AND decision_id = ANY($2) AND erased_at IS NULL""",
                list(losses),
            )
            made |= {(row["id"], row["version"]): losses[row["decision_id"]] for row in rows}
        plan.versions |= made
        waiting = set(await transaction.column(_THAT_SAW, *as_columns(made)))

    prompted = {*target.decision_ids, *survey.quoting} - plan.redactions.keys()
    prompted.update(
        decision_id
        for decision_id, one in plan.redactions.items()
        if one.after.answer != one.before.answer
    )
    plan.attempts = list(map(tuple, await transaction.rows(_ATTEMPTS, prompted, plan.memory_ids)))
    return plan
