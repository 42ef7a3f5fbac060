"""What erasure may ask of decisions: where a memory's words went, and to store what is left."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sentinel.db.database import Transaction
from sentinel.decisions.attempts import without_text
from sentinel.decisions.grounds import Version
from sentinel.decisions.life_cycle import RULING_ERASED, Erased, Reopened
from sentinel.decisions.store.decisions import (
    bring_repeats_along,
    record_erasures,
    record_reopenings,
)
from sentinel.decisions.store.erasure import (
    Numbered,
    forget_questions,
    rename_matters,
    replace_answers,
    seal_again,
)
from sentinel.decisions.store.tallies import recounting
from sentinel.ledger.journal import Change
from sentinel.schemas import codec
from sentinel.schemas.attempt import Attempt
from sentinel.schemas.decision import Answer
from sentinel.schemas.review import GivenFeedback, Review

_USING = """
    SELECT DISTINCT decision_id FROM unnest($2::text[], $3::integer[]) AS chosen (id, version)
    JOIN decision_memories AS seen
      ON namespace = $1 AND memory_id = chosen.id AND seen.{} = chosen.version
"""
_RESTING_ON = f"""
    WITH resting AS ({_USING.format("ground_version")} AND is_ruling)
    SELECT id FROM decisions
    WHERE namespace = $1 AND review_status IN ('approved', 'corrected')
      AND (id = ANY(ARRAY(TABLE resting)) OR ruling_id = ANY(ARRAY(TABLE resting)))
    ORDER BY id
"""
_CLOSED_WITH = """
    SELECT id, awaiting_since FROM decisions
    WHERE namespace = $1 AND ruling_id = ANY($2) AND id <> ALL($2) AND erased_at IS NULL
      AND last_verdict IN ('approved', 'corrected')
    ORDER BY id
"""
# An attempt lists ids without versions. A decision's only attempt saw the versions that the
# decision did; any other may have seen any.
_ATTEMPTS = """
    SELECT decision_id, number FROM model_attempts
    WHERE namespace = $1 AND has_text AND decision_id = ANY($2)
    UNION
    SELECT decision_id, number FROM model_attempts AS attempt
    WHERE namespace = $1 AND has_text AND cardinality($3::text[]) > 0 AND memory_ids && $3 AND (
        NOT EXISTS (SELECT FROM decisions WHERE namespace = $1 AND id = attempt.decision_id)
        OR EXISTS (SELECT FROM model_attempts
                   WHERE namespace = $1 AND decision_id = attempt.decision_id AND number > 1))
    ORDER BY decision_id, number
"""


@dataclass(frozen=True)
class Records:
    """A decision's sealed records, each by its number."""

    answer: Answer
    reviews: dict[int, Review] = field(default_factory=dict)
    feedback: dict[int, GivenFeedback] = field(default_factory=dict)


@dataclass(frozen=True)
class Rewrite:
    """What is left of a decision's records. With `because`, it is also marked as erased."""

    before: Records
    after: Records
    because: str | None


async def read_records(transaction: Transaction, decision_ids: Collection[str]) -> list[Records]:
    async def rows(columns: str, table: str, key: str = "decision_id") -> list[Any]:
        sql = f"SELECT {key}, {columns} FROM {table} WHERE namespace = $1 AND {key} = ANY($2)"
        return await transaction.rows(sql, decision_ids)

    found = {
        decision_id: Records(codec.decode(answer, Answer))
        for decision_id, answer in await rows("answer", "decisions", "id")
    }
    for decision_id, revision, review in await rows("revision, review", "reviews"):
        found[decision_id].reviews[revision] = codec.decode(review, Review)
    for decision_id, number, feedback in await rows("number, feedback", "feedback"):
        found[decision_id].feedback[number] = codec.decode(feedback, GivenFeedback)
    return list(found.values())


async def decisions_that_saw(transaction: Transaction, versions: Collection[Version]) -> list[str]:
    """Return the decisions that were shown these versions, or whose verdicts quote them."""
    return await transaction.column(_USING.format("version"), *_as_columns(versions))


async def rulings_resting_on(transaction: Transaction, versions: Collection[Version]) -> list[str]:
    """Return the decisions that would reopen without these versions."""
    return await transaction.column(_RESTING_ON, *_as_columns(versions))


async def repeats_closed_with(
    transaction: Transaction, decision_ids: Collection[str]
) -> dict[str, datetime | None]:
    """Return the repeats that would lose their ruling with these, and since when any has waited."""
    return {row[0]: row[1] for row in await transaction.rows(_CLOSED_WITH, list(decision_ids))}


async def decisions_built_on(transaction: Transaction, decision_ids: Collection[str]) -> list[str]:
    """Return the follow-ups to these decisions, and the repeats that copied their rulings."""
    return await transaction.column(
        """SELECT id FROM decisions
           WHERE namespace = $1 AND (copied_from = ANY($2) OR follows = ANY($2)) ORDER BY id""",
        decision_ids,
    )


async def attempts_with_text(
    transaction: Transaction, decision_ids: Collection[str], memory_ids: Collection[str]
) -> list[tuple[str, int]]:
    """Return these decisions' attempts, and any other that may have seen one of these memories."""
    return [(row[0], row[1]) for row in await transaction.rows(_ATTEMPTS, decision_ids, memory_ids)]


async def rewrite_records(change: Change, rewrites: Sequence[Rewrite]) -> None:
    """Store what is left of these decisions. The repeats of an erased ruling reopen."""
    reviews: list[Numbered] = []
    feedback: list[Numbered] = []
    answers, reworded, erased = [], [], {}
    for rewrite in rewrites:
        before, after = rewrite.before, rewrite.after
        answer = after.answer
        if answer != before.answer:
            answers.append(answer)
        if (answer.question, answer.facts) != (before.answer.question, before.answer.facts):
            reworded.append(answer.id)
        if rewrite.because:
            erased[answer.id] = Erased(because=rewrite.because)
        reviews += [
            (answer.id, *one) for one in after.reviews.items() if one not in before.reviews.items()
        ]
        feedback += [
            (answer.id, *one)
            for one in after.feedback.items()
            if one not in before.feedback.items()
        ]
    async with recounting(change, {*erased, *(answer.id for answer in answers)}):
        if erased:
            await record_erasures(change, erased)
        await replace_answers(change, answers)
        forgotten_keys = await forget_questions(change, reworded)
    if erased:
        await bring_repeats_along(change, list(erased))
        await _reopen_repeats(change, erased)
    await rename_matters(change, forgotten_keys)
    await seal_again(change, "review", reviews)
    await seal_again(change, "feedback", feedback)


async def _reopen_repeats(change: Change, erased_ids: Collection[str]) -> None:
    if repeats := await repeats_closed_with(change, erased_ids):
        events = {one: Reopened(because=RULING_ERASED, since=at) for one, at in repeats.items()}
        await record_reopenings(change, events)


async def blank_attempts(change: Change, attempts: Collection[tuple[str, int]]) -> None:
    """Drop the prompts and replies of these attempts, each a decision's id and a number."""
    rows = await change.rows(
        """SELECT decision_id, number, attempt
           FROM unnest($2::text[], $3::integer[]) AS chosen (decision_id, number)
           JOIN model_attempts USING (decision_id, number) WHERE namespace = $1""",
        *_as_columns(attempts),
    )
    blank = [(one, number, without_text(codec.decode(text, Attempt))) for one, number, text in rows]
    await seal_again(change, "attempt", blank)


def _as_columns(pairs: Collection[tuple[str, int]]) -> tuple[list[str], list[int]]:
    return [name for name, _ in pairs], [number for _, number in pairs]
