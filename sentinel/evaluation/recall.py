"""How well recall finds the memories that labelled questions are known to need."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Annotated

from msgspec import Meta, Struct

from sentinel.errors import InvalidInputError
from sentinel.evaluation.ranking import hit, ndcg
from sentinel.recall.service import Recall
from sentinel.schemas.caller import Caller
from sentinel.schemas.fields import MemoryId, Prose
from sentinel.schemas.recall import Profile, RecallOptions

RANKED = 10


class LabelledQuestion(Struct, kw_only=True):
    """One row of JSON Lines. `kind` is any class to report by; other fields are ignored."""

    question: Prose
    relevant: Annotated[list[MemoryId], Meta(min_length=1)]
    id: str | int | None = None
    kind: Annotated[str, Meta(max_length=200)] | None = None


class RecallScore(Struct, kw_only=True):
    questions: int
    ndcg_at_10: float
    hit_at_5: float


class Miss(Struct, kw_only=True):
    """A question with nothing relevant in its first five. `row` counts from 1."""

    row: int
    id: str | int | None
    recalled: list[str]


class RecallReport(RecallScore, kw_only=True):
    by_kind: dict[str, RecallScore]
    misses: list[Miss]


async def evaluate_recall(
    recall: Recall,
    caller: Caller,
    questions: Sequence[LabelledQuestion],
    on_asked: Callable[[], object] = lambda: None,
    *,
    profile: Profile = "context",
) -> RecallReport:
    """Recall for each question and score the rankings. `on_asked` is for a progress bar."""
    options = RecallOptions(top_k=RANKED, profile=profile)
    rankings = []
    for labelled in questions:
        results = await recall.search(caller, labelled.question, options)
        if not results:
            raise InvalidInputError(f"{caller.namespace!r} has no memories in force to recall.")
        rankings.append([memory.id for memory in results])
        on_asked()
    return report_on(questions, rankings)


def report_on(questions: Sequence[LabelledQuestion], rankings: Sequence[list[str]]) -> RecallReport:
    """Score `rankings`, the ids that each question recalled, best first."""
    if not questions:
        raise InvalidInputError("There are no questions. Each line needs question and relevant.")
    answered = list(zip(questions, rankings, strict=True))
    kinds = defaultdict(list)
    for labelled, ranked in answered:
        if labelled.kind is not None:
            kinds[labelled.kind].append((labelled, ranked))
    overall = _score(answered)
    return RecallReport(
        questions=overall.questions,
        ndcg_at_10=overall.ndcg_at_10,
        hit_at_5=overall.hit_at_5,
        by_kind={kind: _score(kinds[kind]) for kind in sorted(kinds)},
        misses=[
            Miss(row=row, id=labelled.id, recalled=ranked[:5])
            for row, (labelled, ranked) in enumerate(answered, 1)
            if not hit(ranked, labelled.relevant)
        ],
    )


def _score(answered: Sequence[tuple[LabelledQuestion, list[str]]]) -> RecallScore:
    return RecallScore(
        questions=len(answered),
        ndcg_at_10=fmean(ndcg(ranked, labelled.relevant) for labelled, ranked in answered),
        hit_at_5=fmean(hit(ranked, labelled.relevant) for labelled, ranked in answered),
    )
