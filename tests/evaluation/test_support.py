import gzip

import pytest

from sentinel.errors import InvalidInputError
from sentinel.evaluation.support import LabelledPair, LabelScore, evaluate_support
from sentinel.schemas import codec
from tests.support.citations import default_checker
from tests.support.shared_data import shared_data

SOURCE = "Keys rotate every 90 days."
PASSES, FAILS = "Keys are rotated every ninety days.", "Keys rotate every 9 days."


def pair(claim, supported, **fields):
    return LabelledPair(source=SOURCE, claim=claim, supported=supported, **fields)


async def test_false_accepts_and_false_rejects_are_reported_apart():
    pairs = [pair(PASSES, True)] * 3 + [
        pair(FAILS, True, id="a"),
        pair(PASSES, False, label="partial"),
        pair(FAILS, False, label="partial"),
    ]
    report = await evaluate_support(default_checker(), pairs)
    assert (report.false_rejects, report.false_reject_rate) == (1, 0.25)
    assert (report.false_accepts, report.false_accept_rate) == (1, 0.5)
    assert report.balanced_accuracy == 0.625
    assert report.by_label == {"partial": LabelScore(pairs=2, accepted=1)}
    assert [(one.row, one.id) for one in report.mistakes] == [(4, "a"), (5, None)]


async def test_pairs_of_one_label_have_no_balanced_accuracy():
    report = await evaluate_support(default_checker(), [pair(PASSES, True)])
    assert (report.balanced_accuracy, report.false_accept_rate) == (None, None)


async def test_no_pairs_is_an_error():
    with pytest.raises(InvalidInputError, match="no pairs"):
        await evaluate_support(default_checker(), [])


@pytest.mark.slow
async def test_the_default_keeps_its_accuracy_on_the_public_pairs():
    with gzip.open(shared_data("support/pairs.jsonl.gz")) as file:
        pairs = [codec.decode(line, LabelledPair) for line in file]
    assert (await evaluate_support(default_checker(), pairs)).balanced_accuracy >= 0.75
