"""Search a whole namespace for a memory's wording. It is slow, so it holds no lock."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Set
from dataclasses import dataclass, field, replace

from sentinel.db.database import Row, Transaction
from sentinel.erasure.records import asked_texts, remarks
from sentinel.erasure.text_match import Run, Wording, shared_runs
from sentinel.schemas import codec
from sentinel.schemas.attempt import Attempt
from sentinel.schemas.decision import Answer
from sentinel.schemas.review import GivenFeedback, Review

_ROWS_AT_ONCE = 200

# Everything that a writer or a reviewer put into a version.
SOURCE_TEXTS = "array_remove(ARRAY[text, context, source, retraction_reason] || tags, NULL)"
_OTHER_SOURCES = f"""
    SELECT id, {SOURCE_TEXTS} FROM memories
    WHERE namespace = $1 AND id <> $2 AND decision_id IS NULL AND erased_at IS NULL
"""
_CHOSEN = "namespace = $1 AND ($2::text[] IS NULL OR {} = ANY($2))"
_OF_DECISIONS = _CHOSEN.format("decision_id")


def _of_a_review(stored: str) -> list[str]:
    return remarks([codec.decode(stored, Review)], [])


def _of_feedback(stored: str) -> list[str]:
    return remarks([], [codec.decode(stored, GivenFeedback)])


def _of_a_failed_question(stored: str) -> list[str]:
    return [one.content for one in codec.decode(stored, Attempt).messages if one.role == "user"]


_WRITTEN_BY_PEOPLE: dict[str, Callable[[str], list[str]]] = {
    f"SELECT id, answer FROM decisions WHERE {_CHOSEN.format('id')}": (
        lambda stored: asked_texts(codec.decode(stored, Answer))
    ),
    f"SELECT decision_id, review FROM reviews WHERE {_OF_DECISIONS}": _of_a_review,
    f"SELECT decision_id, feedback FROM feedback WHERE {_OF_DECISIONS}": _of_feedback,
    f"""SELECT decision_id, attempt FROM model_attempts WHERE {_OF_DECISIONS} AND NOT EXISTS (
            SELECT FROM decisions WHERE namespace = $1 AND id = decision_id
        )""": _of_a_failed_question,
}


@dataclass
class Survey:
    """`wording` leaves out quotations that another memory has too, such as a form's headings.

    `unique_words` are the telling words that no other memory has.
    """

    wording: Wording = field(default_factory=Wording)
    unique_words: Set[Run] = frozenset()
    similar_memories: set[str] = field(default_factory=set)
    quoting: set[str] = field(default_factory=set)
    mentioning: set[str] = field(default_factory=set)


async def survey_memories(transaction: Transaction, memory_id: str, wording: Wording) -> Survey:
    shared: set[Run] = set()
    similar = set()
    sought = {*wording.quotations, *wording.telling_words}
    async for other_id, runs in _search(transaction, _OTHER_SOURCES, memory_id, list, sought):
        shared |= runs
        if _any_quotation(runs):
            similar.add(other_id)
    own = replace(wording, quotations=wording.quotations - shared)
    return Survey(own, wording.telling_words - shared, similar)


async def survey_decisions(
    transaction: Transaction, survey: Survey, only: list[str] | None = None
) -> None:
    sought = {*survey.wording.quotations, *survey.unique_words}
    for sql, texts_of in _WRITTEN_BY_PEOPLE.items():
        async for decision_id, runs in _search(transaction, sql, only, texts_of, sought):
            (survey.quoting if _any_quotation(runs) else survey.mentioning).add(decision_id)


def _any_quotation(runs: set[Run]) -> bool:
    return any(len(run) > 1 for run in runs)


async def _search(
    transaction: Transaction,
    sql: str,
    argument: object,
    texts_of: Callable[[str], Iterable[str]],
    sought: Set[Run],
) -> AsyncIterator[tuple[str, set[Run]]]:
    """The id and the sought runs of each row that has any."""
    lengths = {len(run) for run in sought}

    def search(rows: list[Row]) -> list[tuple[str, set[Run]]]:
        return [
            (row[0], runs)
            for row in rows
            for text in texts_of(row[1])
            if (runs := shared_runs(text, sought, lengths))
        ]

    if sought:
        cursor = await transaction.connection.cursor(sql, transaction.namespace, argument)
        while rows := await cursor.fetch(_ROWS_AT_ONCE):
            for found in await asyncio.to_thread(search, rows):
                yield found
