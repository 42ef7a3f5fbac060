"""A decision's sealed records, and each of them with text taken out."""

from collections.abc import Callable, Collection, Iterator, Set
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from sentinel.db.database import Transaction
from sentinel.schemas import codec
from sentinel.schemas.decision import Answer, WarningCode
from sentinel.schemas.review import GivenFeedback, Review

Version = tuple[str, int]
Edit = Callable[[str], str]

# These hold only ids and fixed words. Any other warning may quote the model or a memory.
_PLAIN_WARNINGS: frozenset[WarningCode] = frozenset(
    {"no_history", "uncited", "overlooked_precedent", "policy_expired", "history_cut"}
)


@dataclass(frozen=True)
class Records:
    answer: Answer
    reviews: dict[int, Review] = field(default_factory=dict)
    feedback: dict[int, GivenFeedback] = field(default_factory=dict)

    @property
    def remarks(self) -> list[str]:
        return remarks(self.reviews.values(), self.feedback.values())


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


def strings_in(value: object) -> Iterator[str]:
    return (str(leaf) for _, leaf in codec.leaves(value) if leaf is not None)


def asked_texts(answer: Answer) -> list[str]:
    return [answer.question, *strings_in([answer.facts, answer.incident_id, answer.options.tags])]


def generated_texts(answer: Answer) -> list[str]:
    return [
        *(answer.summary, answer.recommendation, *answer.tradeoffs, *answer.governance_flags),
        *(citation.claim for citation in answer.citations),
        *strings_in([(one.memory_id, one.quote, one.claim) for one in answer.rejected_citations]),
    ]


def quoted_in_warnings(answer: Answer) -> set[str | None]:
    """The ids of the memories whose words a warning may hold."""
    return {one.memory_id for one in answer.warnings if one.code not in _PLAIN_WARNINGS}


def remarks(reviews: Collection[Review], feedback: Collection[GivenFeedback]) -> list[str]:
    """What people wrote about a decision."""
    corrections = [review.correction for review in reviews if review.correction]
    texts = [review.rationale for review in reviews]
    texts += [text for one in corrections for text in (one.summary, one.recommendation)]
    texts += [given.note for given in feedback]
    return [text for text in texts if text]


def without_excerpts(answer: Answer, erased: Set[Version]) -> Answer:
    return replace(
        answer,
        history=[
            replace(one, excerpt="", source=None) if (one.id, one.version) in erased else one
            for one in answer.history
        ],
        citations=[
            replace(one, quote="", start=0, end=0)
            if (one.memory_id, one.version) in erased
            else one
            for one in answer.citations
        ],
    )


def without_generated_text(answer: Answer) -> Answer:
    shown = {entry.id for entry in answer.history}
    return replace(
        answer,
        summary="",
        recommendation="",
        tradeoffs=[],
        governance_flags=[],
        citations=[replace(citation, claim="") for citation in answer.citations],
        rejected_citations=[
            replace(one, quote="", claim="", detail="", memory_id=_if_in(shown, one.memory_id))
            for one in answer.rejected_citations
        ],
        warnings=[
            replace(one, detail="", memory_id=_if_in(shown, one.memory_id) or None)
            if one.code not in _PLAIN_WARNINGS
            else one
            for one in answer.warnings
        ],
    )


def with_question_edited(answer: Answer, edit: Edit) -> Answer:
    tags = answer.options.tags
    return replace(
        answer,
        question=edit(answer.question),
        facts=_edited_json(answer.facts, edit),
        incident_id=_edited(answer.incident_id, edit),
        options=replace(answer.options, tags=tags and [_edited(tag, edit) or tag for tag in tags]),
    )


def with_remarks_edited(records: Records, answer: Answer, edit: Edit) -> Records:
    return Records(
        answer,
        {revision: _edited_review(review, edit) for revision, review in records.reviews.items()},
        {at: replace(one, note=_edited(one.note, edit)) for at, one in records.feedback.items()},
    )


def without_any_text(records: Records) -> Records:
    answer = records.answer
    answer = without_excerpts(answer, {(entry.id, entry.version) for entry in answer.history})
    answer = replace(
        without_generated_text(answer),
        question="",
        facts=None,
        incident_id=None,
        options=replace(answer.options, tags=None),
    )
    return with_remarks_edited(records, answer, lambda _text: "")


def _edited_review(review: Review, edit: Edit) -> Review:
    correction = review.correction and replace(
        review.correction,
        summary=_edited(review.correction.summary, edit),
        recommendation=_edited(review.correction.recommendation, edit),
    )
    return replace(review, rationale=edit(review.rationale or ""), correction=correction)


def _edited(text: str | None, edit: Edit) -> str | None:
    # A mask can be longer than what it hides, and a stored field must keep within its limit.
    edited = edit(text) if text else ""
    return edited[: max(len(text or ""), 200)] or None


def _edited_json(value: Any, edit: Edit) -> Any:
    if isinstance(value, dict):
        return {edit(key): _edited_json(item, edit) for key, item in value.items()}
    if isinstance(value, list):
        return [_edited_json(item, edit) for item in value]
    edited = edit(str(value))
    return value if value is None or edited == str(value) else edited


def _if_in(known: Set[str], memory_id: str | None) -> str:
    return memory_id if memory_id and memory_id in known else ""
