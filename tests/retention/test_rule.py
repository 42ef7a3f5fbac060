from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.retention.identity import matter_hash, query_hash, retention_key
from sentinel.retention.rule import real_flags

seeded = settings(derandomize=True, max_examples=100)
words = st.lists(st.text("abcxyzé019?", min_size=1), min_size=1, max_size=8)


@seeded
@given(words, st.sampled_from([" ", "  ", "\t", "\n", "\u00a0", "\u3000"]))
def test_case_width_and_white_space_dont_make_another_question(words, gap):
    respelled = gap + gap.join(words).upper().replace("A", "Ａ")

    assert query_hash(respelled) == query_hash(" ".join(words))


@seeded
@given(
    st.dictionaries(st.text("abc"), st.integers(-(2**53) + 1, 2**53 - 1) | st.text("xyz")), words
)
def test_the_order_of_facts_and_scopes_doesnt_matter_but_their_values_do(facts, scopes):
    backwards = dict(reversed(facts.items()))

    def key(facts, scopes, audience="keys", follows=None):
        answer = SimpleNamespace(question="q", facts=facts, follows=follows, kind="decision")
        return retention_key(answer, scopes, audience)

    assert key(facts, scopes) == key(backwards, scopes[::-1])
    assert matter_hash("q", facts) != matter_hash("q", facts | {"other": 1})
    others = [
        key(facts, [*scopes, "hr"]),
        key(facts, scopes, "ana"),
        key(facts, scopes, follows="d"),
    ]
    assert key(facts, scopes) not in others


def test_ways_of_saying_no_flags_are_not_flags():
    placeholders = [
        "none",
        "None.",
        "N/A",
        "n.a.",
        "-",
        "",
        "not_applicable",
        "No governance flags",
    ]
    flags = ["no_mfa", "none_of_the_backups_work", "数据驻留"]

    assert real_flags(placeholders + flags + flags) == flags
