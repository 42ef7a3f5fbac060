import pytest

from sentinel.text.entities import MOST_ENTITIES, entities_in, mention_of


@pytest.mark.parametrize(
    ("text", "entities"),
    [
        ("GY24-011 fails AC-2(1); see CVE-2021-44228.", ["GY24-011", "AC-2(1)", "CVE-2021-44228"]),
        ("Raised as INC0012345.", ["INC0012345"]),
        ("Use SHA-256, UTF-8 and AES-256 in us-east-1 from 2024-01-05.", []),
        ("Late report\nVendor: Acme Inc.\nSite: Pune.\nStatus: Open.", ["Acme Inc.", "Pune"]),
        ("Control: AC-2, AC-3. Team: Payments.", ["AC-2", "AC-3", "Payments"]),
        ("Vendor: none.", []),
        (
            "Our vendor Globex told the Payments team at the Pune site.",
            ["Globex", "Payments", "Pune"],
        ),
        ("Vendor Risk Assessment", []),
    ],
)
def test_a_text_names_its_entities(text, entities):
    assert sorted(entities_in(text)) == sorted(entities)


def test_tags_name_entities_and_the_texts_spelling_wins():
    tags = ["vendor:acme", "site:pune", "reference:GY24-011", "urgent", "colour:red"]

    assert entities_in("Vendor: Acme.", tags) == ["Acme", "pune", "GY24-011"]


def test_the_list_is_bounded():
    assert len(entities_in(" ".join(f"AC-{n}" for n in range(500)))) == MOST_ENTITIES


@pytest.mark.parametrize(
    ("name", "text", "is_found"),
    [
        ("acme", "ACME's contract", True),
        ("acme", "Acmeville", False),
        ("AC-2", "AC-20 and MAC-2 and AC-2.1", False),
        ("acme corp", "acme-corp", True),
        ("c++", "in C++.", True),
        ("华为", "供应商华为的合同", True),
    ],
)
def test_a_mention_is_a_whole_word(name, text, is_found):
    assert bool(mention_of(name).search(text)) == is_found
