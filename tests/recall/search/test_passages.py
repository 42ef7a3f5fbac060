import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.recall.search.passages import MAX_PASSAGE_CHARACTERS, passage_spans
from sentinel.recall.search.terms import term_counts

RUNS = st.tuples(
    st.sampled_from(["word ", "A sentence ends. ", "\n", "\n\n", " ", "x", "数据。", "\u3000"]),
    st.sampled_from([1, 3, 90, 1_200]),
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(RUNS, max_size=6))
def test_passages_are_short_trimmed_and_lose_nothing(runs):
    text = "".join(unit * times for unit, times in runs)
    passages = [text[start:end] for start, end in passage_spans(text)]
    assert passages
    assert all(len(each) <= MAX_PASSAGE_CHARACTERS and each == each.strip() for each in passages)
    assert all(passages) or not text.strip()
    assert "".join("".join(passages).split()) == "".join(text.split())


@pytest.mark.parametrize("unit", ["Backups are tested every month.", "unpunctuated"])
def test_passages_end_on_a_sentence_or_else_a_word(unit):
    text = " ".join([unit] * 300)
    for start, end in passage_spans(text):
        assert text[start:end].startswith(unit)
        assert text[start:end].endswith(unit)


@pytest.mark.parametrize("unit", ["a", "a-", "1.", "a(", "数"])
def test_a_million_characters_without_a_space_are_split_and_counted(unit):
    text = (unit * 1_000_000)[:1_000_000]
    spans = passage_spans(text)
    assert len(spans) < 2_000
    assert spans[-1][1] == len(text)
    assert len(term_counts(text)) <= 2
