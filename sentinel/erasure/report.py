"""What an erasure took, or would take. It names records and holds none of their text."""

from itertools import groupby

from msgspec import Struct

from sentinel.db.database import Transaction
from sentinel.erasure.find_copies import Survey
from sentinel.erasure.plan import Plan, as_columns
from sentinel.erasure.records import asked_texts
from sentinel.erasure.redaction import Cause
from sentinel.erasure.text_match import Repeats
from sentinel.erasure.uploads import uploads_with_status

_RESTING_ON = """
    SELECT DISTINCT decisions.id FROM unnest($2::text[], $3::integer[]) AS erased (id, version)
    JOIN decision_memories AS ground
      ON ground.namespace = $1 AND ground.memory_id = erased.id AND ground_version = erased.version
    JOIN decisions ON decisions.namespace = $1 AND decisions.id = ground.decision_id
    WHERE review_status IN ('approved', 'corrected') AND retention_reason = 'reviewed' ORDER BY 1
"""


class ErasedMemory(Struct):
    id: str
    versions: list[int]


class ErasedDecision(Struct):
    id: str
    because: Cause


class Erasure(Struct, kw_only=True):
    """`other_decisions` keep their answers, and lose at most excerpts, prompts and words of notes.

    The last three lists are left as they are, for a person to look at: other memories that share a
    passage with the erased one, decisions where someone wrote a word that only it had, and imports
    whose file is kept until they end.
    """

    dry_run: bool
    legal_hold: bool
    memories: list[ErasedMemory]
    decisions: list[ErasedDecision]
    other_decisions: list[str]
    reopened: list[str]
    model_attempts: int
    discarded_uploads: list[str]
    similar_memories: list[str]
    mentioned_in: list[str]
    unfinished_imports: list[str]


async def report_on(
    transaction: Transaction, plan: Plan, survey: Survey, *, dry_run: bool, legal_hold: bool
) -> Erasure:
    """Call it before the plan is carried out."""
    redactions = sorted(plan.redactions.items())

    async def uploads(*statuses: str) -> list[str]:
        return await uploads_with_status(transaction, *statuses) if plan.erases_a_source else []

    return Erasure(
        dry_run=dry_run,
        legal_hold=legal_hold,
        memories=[
            ErasedMemory(memory_id, [version for _, version in versions])
            for memory_id, versions in groupby(sorted(plan.versions), lambda one: one[0])
        ],
        decisions=[
            ErasedDecision(one, it.cause) for one, it in redactions if it.cause and it.erases
        ],
        other_decisions=[decision_id for decision_id, it in redactions if not it.erases],
        reopened=await transaction.column(_RESTING_ON, *as_columns(plan.versions)),
        model_attempts=len(plan.attempts),
        discarded_uploads=await uploads("held"),
        unfinished_imports=await uploads("queued", "running"),
        similar_memories=sorted(survey.similar_memories),
        mentioned_in=_still_mentioning(plan, survey),
    )


def _still_mentioning(plan: Plan, survey: Survey) -> list[str]:
    unique = Repeats([survey.unique_words])
    untouched = survey.mentioning - plan.redactions.keys() - {one for one, _ in plan.attempts}
    return sorted(
        untouched.union(
            decision_id
            for decision_id, one in plan.redactions.items()
            if unique.within([*asked_texts(one.after.answer), *one.after.remarks])
        )
    )
