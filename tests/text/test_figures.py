import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.text.figures import find_figures


def amounts(text):
    return [(one.size, one.dimension) for one in find_figures(text)]


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("for eleven days", "an 11-day hold"),
        ("1.5 hours", "90 minutes"),
        ("$18k", "18,000 dollars"),
        ("two hundred and fifty", "250"),
        ("within an hour", "in one hour"),
        ("annually", "every 12 months"),
        ("at 5 pm", "by 17:00"),
        ("5 to 10 days", "5 days, 10 days"),
        ("5-10 days", "5 days, 10 days"),
        ("a sub-5-minute failover", "five minutes"),
        ("five (5) years", "5 years"),
    ],
)
def test_one_amount_is_read_however_it_is_written(text, same):
    assert amounts(text) == amounts(same) != []


@pytest.mark.parametrize(
    ("text", "other"),
    [("48 hours", "48 days"), ("$5", "€5"), ("3 business days", "3 days"), ("-5%", "5%")],
)
def test_a_unit_or_sign_makes_another_amount(text, other):
    assert amounts(text) != amounts(other)


def test_the_digits_of_identifiers_are_not_figures():
    assert amounts("INC-2041 hit us-east-1 and S3, under AC-2(1), 800-53A and #4411.") == []


@pytest.mark.parametrize(
    ("said", "given", "is_fair"),
    [("over 5,000", "5,257", True), ("about 100", "97", True), ("within 40", "38", False)],
)
def test_a_rounding_is_fair_only_where_it_says_so(said, given, is_fair):
    assert find_figures(said)[0].is_given_by(find_figures(given)[0]) == is_fair


@settings(max_examples=200, derandomize=True)
@given(st.text("0123456789 -.,:$%#aAkmh(to)", max_size=30))
def test_figures_lie_in_order_where_they_say(text):
    figures = find_figures(text)
    assert all(text[one.start : one.end] == one.text for one in figures)
    edges = [edge for one in figures for edge in (one.start, one.end)]
    assert edges == sorted(edges)
