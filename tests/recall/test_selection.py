from sentinel.recall.selection import history_of
from sentinel.schemas.recall import RecallOptions
from tests.support.recalled import recalled


def ids(*similarities, expired=(), top_k=3, policies=""):
    def memories(scores, names):
        return [
            recalled(name, "x", similarity=score, category="policy" if name in policies else "note")
            for name, score in zip(names, scores, strict=False)
        ]

    chosen = history_of(
        memories(similarities, "abcde"), [], memories(expired, "yz"), RecallOptions(top_k=top_k)
    )
    return ["".join(memory.id for memory in some) for some in chosen]


def test_a_faint_match_is_kept_only_when_nothing_is_much_better():
    assert ids(0.6, 0.25, 0.14) == ["ab", ""]
    assert ids(0.2, 0.14) == ["ab", ""]


def test_a_policy_takes_the_last_place_from_a_crowd():
    assert ids(0.7, 0.6, 0.6, 0.15, policies="d") == ["abd", ""]
    assert ids(0.7, 0.6, 0.6, 0.15, policies="d", top_k=2) == ["ab", ""]


def test_an_expired_policy_is_missed_only_if_it_would_have_had_a_place():
    assert ids(0.7, 0.6, 0.5, policies="a", expired=(0.55, 0.4)) == ["abc", "y"]
    assert ids(0.7, 0.6, 0.5, expired=(0.3,)) == ["abc", "y"]
