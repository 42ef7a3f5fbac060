from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.console.passages import around_quote, differences
from sentinel.console.rendering import percent

texts = st.text("ab .\n😀", max_size=80)


@settings(derandomize=True)
@given(texts, texts, texts)
def test_offsets_count_utf16_units(before, quote, after):
    start, end = (len(text.encode("utf-16-le")) // 2 for text in (before, before + quote))

    assert around_quote(before + quote + after, start, end) == (before, quote, after)


@settings(derandomize=True)
@given(texts, texts)
def test_differences_hold_both_versions(old, new):
    pieces = differences(old, new)

    assert "".join(text for kind, text in pieces if kind != "added") == old
    assert "".join(text for kind, text in pieces if kind != "removed") == new


def test_changes_far_apart_in_a_long_policy_are_all_that_is_shown():
    rules = [f"Rule {number} allows 30 days. " for number in range(20_000)]
    changed = [
        rule.replace("30 days", "90 days") if at in (7, 19_000) else rule
        for at, rule in enumerate(rules)
    ]

    pieces = differences("".join(rules), "".join(changed))

    assert [text for kind, text in pieces if kind == "added"] == ["90 ", "90 "]
    assert sum(len(text) for _, text in pieces) < 3_000


def test_a_rate_is_never_rounded_to_none_or_all():
    assert [percent(rate) for rate in (None, 0, 0.001, 0.999)] == ["No data", "0%", "<1%", ">99%"]
