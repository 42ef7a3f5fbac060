import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.llm.answer import parse_answer
from sentinel.llm.errors import InvalidAnswerError
from sentinel.schemas.assessment import Assessment
from tests.support.model import assessment, citation

SUMMARY = "Run ```rm``` first. <think>x</think>"
VALID = json.dumps(assessment(summary=SUMMARY))


@pytest.mark.parametrize(
    "wrapping",
    ["{}", "```json\n{}\n```", "```{}```", "````JSON\r\n{}\r\n````\n", "<think>{{</think>\n{}"],
)
def test_a_think_block_and_an_outer_fence_are_stripped_and_inner_ones_kept(wrapping):
    assert parse_answer(wrapping.format(VALID), Assessment).summary == SUMMARY


@pytest.mark.parametrize(
    "text",
    ["", "Yes, go ahead.", f"Example: {VALID}", VALID * 2, VALID[:-1], "[" * 100_000, "null"],
    ids=range(7),
)
def test_anything_but_one_whole_object_is_invalid(text):
    with pytest.raises(InvalidAnswerError):
        parse_answer(text, Assessment)


@pytest.mark.parametrize(
    "fields",
    [
        {"confidence": float("nan")},
        {"confidence": 80},
        {"confidence": True},
        {"summary": " "},
        {"risk_level": "SECRET"},
        {"SECRET": True},
        {"citations": [{"memory_id": "SECRET"}]},
        {"tradeoffs": {"SECRET": 1}},
    ],
)
def test_a_schema_violation_is_reported_without_the_models_words(fields):
    with pytest.raises(InvalidAnswerError) as raised:
        parse_answer(json.dumps(assessment(**fields)), Assessment)

    assert "SECRET" not in raised.value.detail


def test_enum_case_is_forgiven_and_other_text_keeps_its_case():
    answer = parse_answer(json.dumps(assessment(risk_level="High", summary="high")), Assessment)

    assert (answer.risk_level, answer.summary) == ("HIGH", "high")


def test_nul_and_lone_surrogates_are_replaced_and_real_pairs_kept():
    written = assessment(summary="a\x00b😀", citations=[citation("A", "c\ud800")])

    answer = parse_answer(json.dumps(written), Assessment)

    assert (answer.summary, answer.citations[0].quote) == ("a\ufffdb😀", "c\ufffd")


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.sampled_from(Assessment.__struct_fields__),
    st.recursive(
        st.none() | st.integers() | st.floats() | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=4,
    ),
)
def test_any_value_in_any_field_is_kept_or_refused_cleanly(field, value):
    try:
        answer = parse_answer(json.dumps(assessment(**{field: value})), Assessment)
    except InvalidAnswerError as error:
        assert error.status == 502
    else:
        assert 0 <= answer.confidence <= 1
