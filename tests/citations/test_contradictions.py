import pytest

from sentinel.citations.contradictions import contradictions
from tests.support.recalled import recalled

HISTORY = [
    recalled("INC-2041", "Acme stored EU customer records in us-east-1 for 11 days."),
    recalled("DEC-7", "The exception for shared admin accounts was not approved. It is closed."),
]


def named(summary, history=HISTORY, facts=""):
    return [warning.memory_id for warning in contradictions(summary, history, [], facts)]


@pytest.mark.parametrize(
    ("summary", "memory_id"),
    [
        ("Go ahead. The exception for shared admin accounts was approved.", "DEC-7"),
        ("DEC-7 shows that the exception for admin accounts was approved.", "DEC-7"),
        ("The exception for shared admin accounts was granted.", "DEC-7"),
        ("Acme never stored EU customer records in us-east-1.", "INC-2041"),
        ("Acme stored EU customer records in us-east-1 for 2 days.", "INC-2041"),
    ],
)
def test_a_record_restated_wrongly_is_named(summary, memory_id):
    assert named(summary) == [memory_id]


@pytest.mark.parametrize(
    "summary",
    [
        "Acme stored EU customer records in us-east-1.",
        "The exception for shared admin accounts was not approved.",
        "The exception for shared admin accounts was rejected.",
        "Do not store EU customer records with Acme.",
        "Acme must not store EU customer records in us-east-1.",
        "Acme no longer stores EU customer records in us-east-1.",
        "If the exception for shared admin accounts is approved, review it.",
        "Acme stored backups in Dublin for 2 days.",
        "Not approved.",
    ],
)
def test_fair_restatement_advice_and_other_matters_pass(summary):
    assert named(summary) == []


def test_a_summary_may_follow_the_facts_or_another_record():
    summary = "The exception for shared admin accounts was approved."

    assert named(summary, facts="shared admin accounts exception: approved") == []
    assert named(summary, [*HISTORY, recalled("DEC-9", summary)]) == []
