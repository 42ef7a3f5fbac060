import math

import pytest

from sentinel.errors import InvalidInputError
from sentinel.evaluation.recall import LabelledQuestion, evaluate_recall
from sentinel.schemas.caller import Caller

LAPTOPS = "Must laptops be encrypted?"


def evaluate(sentinel, *questions):
    return evaluate_recall(sentinel.services.recall, Caller.operator("acme"), questions)


async def test_scores_are_given_overall_and_by_kind(sentinel, admin):
    await admin.write(
        {"id": "laptops", "text": "Every laptop must be encrypted."},
        {"id": "lunch", "text": "Lunch is served at noon."},
    )

    report = await evaluate(
        sentinel,
        LabelledQuestion(question=LAPTOPS, relevant=["laptops"], kind="first"),
        LabelledQuestion(question=LAPTOPS, relevant=["lunch"], kind="second"),
        LabelledQuestion(question=LAPTOPS, relevant=["absent"], id="q3"),
    )

    second_place = 1 / math.log2(3)
    assert report.ndcg_at_10 == pytest.approx((1 + second_place) / 3)
    assert report.hit_at_5 == pytest.approx(2 / 3)
    by_kind = {kind: score.ndcg_at_10 for kind, score in report.by_kind.items()}
    assert by_kind == pytest.approx({"first": 1, "second": second_place})
    assert [(miss.row, miss.id) for miss in report.misses] == [(3, "q3")]


async def test_nothing_to_score_is_an_error_not_a_zero(sentinel, admin):
    with pytest.raises(InvalidInputError, match="no questions"):
        await evaluate(sentinel)
    with pytest.raises(InvalidInputError, match="no memories"):
        await evaluate(sentinel, LabelledQuestion(question=LAPTOPS, relevant=["laptops"]))
