import pytest

from sentinel.text.severity import level_of_finding, level_of_word


@pytest.mark.parametrize(
    ("written", "level"),
    [
        *[("P1", "CRITICAL"), ("VeryHigh", "CRITICAL"), ("Très élevé", "CRITICAL")],
        *[("2 - High", "HIGH"), ("High (12)", "HIGH"), ("SEV-2", "HIGH"), ("Important", "HIGH")],
        *[("Medium (watch closely)", "MEDIUM"), ("info", "LOW"), ("3", None), ("Gold", None)],
    ],
)
def test_imports_and_audits_share_one_scale(written, level):
    assert level_of_word(written) == level_of_finding(written) == level


def test_a_scanners_levels_rate_only_its_findings():
    assert (level_of_finding("ERROR"), level_of_word("Error")) == ("HIGH", None)
