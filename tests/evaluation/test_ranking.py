import pytest

from sentinel.evaluation.ranking import hit, ndcg


@pytest.mark.parametrize(
    ("ranked", "relevant", "expected"),
    [
        ("ab", "ab", 1),
        ("xxa", "a", 0.5),
        ("xaxb", "ab", 0.6509),
        ("aa", "ab", 0.6131),
        ("xxxxxxxxxxa", "a", 0),
        ("abcdefghij", "abcdefghijkl", 1),
        ("", "a", 0),
        ("a", "", 0),
    ],
)
def test_ndcg_at_10(ranked, relevant, expected):
    assert ndcg(list(ranked), list(relevant)) == pytest.approx(expected, abs=1e-4)


def test_a_hit_is_within_the_first_five():
    assert hit(list("xxxxa"), ["a"])
    assert not hit(list("xxxxxa"), ["a"])
