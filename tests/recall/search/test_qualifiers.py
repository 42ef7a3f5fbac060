import pytest

from sentinel.recall.search.qualifiers import Qualifiers
from sentinel.text.clauses import split_clauses

FILLER = "## Lunch\n\n" + "The canteen opens at noon. " * 8


def qualifiers(text, words):
    clauses = split_clauses(text)
    clause = next(each for each in clauses if words in each.text)
    return [clauses[position].text for position in Qualifiers(clauses).of(clause)]


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        ("Drones are banned. The yard is shut. Surveyors may fly, however.", "Surveyors"),
        ("Ask the site manager. Otherwise, drones are banned.", "site manager"),
        ("These drones are banned:\n\n- racers\n- toys", "toys"),
        (
            f"## Yard\n\nDrones are banned.\n\n{FILLER}\n\n## Exceptions\n\nThe CISO may allow it.",
            "CISO",
        ),
        (f"Camera drones are banned.\n\n{FILLER}\n\nPolice camera drones are exempt.", "Police"),
        (f"4.2 Drones are banned.\n\n{FILLER}\n\nClause 4.2 is suspended in a fire.", "fire"),
        (
            f"Drones are banned, as section 9 says.\n\n{FILLER}\n\n## 9. Roof\n\nKeep off.",
            "Keep off",
        ),
        (
            f'"Secure Area" means the yard.\n\n{FILLER}\n\nDrones are banned in Secure Areas.',
            "yard",
        ),
        (
            f"## Definitions\n\n- **Drone**: a craft with no pilot\n\n{FILLER}\nDrones are banned.",
            "craft",
        ),
        (
            f"Data of patients (PHI) is private.\n\n{FILLER}\n\nDrones are banned near PHI.",
            "patients",
        ),
        (f"# Flying\n\n## Status\n\nRejected\n\n{FILLER}\n\nDrones are banned.", "Rejected"),
    ],
)
def test_a_rule_is_given_what_qualifies_it_and_nothing_else(text, needed):
    found = qualifiers(text, "banned")
    assert any(needed in each for each in found)
    assert not any("canteen" in each for each in found)


def test_another_sections_exceptions_are_not_a_rules_own():
    text = (
        "# Site\n\n## Yard\n\nDrones are banned.\n\n"
        "## Parking\n\nNobody parks here.\n\n### Exceptions\n\nDoctors may."
    )
    assert qualifiers(text, "banned") == []
    assert qualifiers(text, "Nobody") == ["Doctors may."]
