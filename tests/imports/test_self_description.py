from datetime import datetime

import pytest

from sentinel.errors import InvalidInputError
from tests.support.imports import document_at, memories_in, write

VERSIONS = (
    "| Version | Date | Change |\n|---|---|---|\n| 2.0 | 14/03/2026 | B |\n| 1.0 | 01/02/2025 | A |"
)


@pytest.fixture
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    return lambda text, name="a.md", **options: document_at(write(folder / name, text), **options)


def day(moment):
    return moment and datetime.strftime(moment, "%Y-%m-%d")


@pytest.mark.parametrize(
    "words",
    [
        "Effective 14 March 2026",
        "**Effective date**\n\n14 March 2026",
        "Version: 2 | Effective date: 2026-03-14 | Next review: 2027-03-14",
        "| Owner | IT | Effective date | 14 March 2026 |",
        "| Owner | Effective date | Next review |\n|-|-|-|\n| IT | 14 March 2026 | 1 May 2027 |",
        "Last updated: 2026-02-01\n\nThis policy takes effect on 14 March\n2026.",
        "Lock it.\n" * 200 + f"\n## Version history\n\n{VERSIONS}",
        "## Revision history\n\n- 1 May 2025: first\n- 14 March 2026: second\n- Due 1 May 2027",
    ],
)
def test_a_policy_is_dated_wherever_it_says_so(read, words):
    policy = read(f"# Laptop policy\n\n{words}")

    assert (day(policy.effective_at), policy.ends_at) == ("2026-03-14", None)


def test_a_version_table_gives_the_latest_version(read):
    assert read(f"# Laptop policy\n\n{VERSIONS}").version == "2.0"


def test_a_date_that_is_only_mentioned_dates_no_policy(read):
    policy = read("# Laptop policy\n\nLaptops bought before 1 May 2020 expire on 1 May 2024.")

    assert (policy.effective_at, policy.ends_at) == (None, None)


@pytest.mark.parametrize(
    "words",
    [
        "## Timeline\n\n- 14 March 2026 09:00: alert\n- 15 March 2026: fixed\n\n## Root cause\nx",
        "## Timeline\n\n| Time | Event |\n|-|-|\n| 2026-03-14 09:00 | Alert |\n\n## Impact\nx",
        "On March 14, 2026, it fell.\n\n## Timeline\n\n2025-01-13: the bug\n\n## Impact\nx",
    ],
)
def test_a_post_mortem_is_dated_by_its_opening_or_its_timeline(read, words):
    report = read(f"# Checkout\n\n{words}")

    assert (report.category, day(report.effective_at)) == ("incident", "2026-03-14")


def test_an_ambiguous_date_stops_the_import_only_if_it_is_labelled(read):
    report = read("# Outage post-mortem\n\n## Timeline\n\n01/02/2026: alert")

    assert report.effective_at is None
    assert "'01/02/2026' is ambiguous" in report.mapping.notes[0]
    with pytest.raises(InvalidInputError, match="'01/02/2027' is ambiguous"):
        read("# Laptop policy\n\nExpires: 01/02/2027")


@pytest.mark.parametrize(
    "words",
    [
        *(
            "Expires: 31 December 2020",
            "| Valid until | 2020-12-31 |",
            "Expiry date: December 2020",
        ),
        *("Valid: 1 May 2020 to 31 December 2020", "This policy expires on 31 December 2020."),
    ],
)
def test_a_policy_holds_through_its_last_day(read, words):
    assert day(read(f"# Laptop policy\n\n{words}").ends_at) == "2021-01-01"


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("# Fax policy\n\nStatus: Withdrawn", "withdrawn"),
        ("# Fax policy\n\n| Status | **Retired** |", "withdrawn"),
        ("# [Archived] Fax policy\n\nFax it.", "withdrawn"),
        ("# Fax policy\n\n> This policy was withdrawn on 1 May 2020.", "withdrawn"),
        ("# Fax policy\n\nStatus: Superseded by the Email policy", "superseded"),
        ("# Fax policy\n\nStatus: ☐ Withdrawn ☒ Draft", "draft"),
        ("# Fax policy\n\nStatus: Approved (draft withdrawn)", "in_force"),
        ("# Policy on expired badges\n\nWithdrawn badges are shredded.", "in_force"),
        ("# Fax policy\n\n| Status | Meaning |\n|-|-|\n| Expired | Renew it |", "in_force"),
    ],
)
def test_a_document_says_whether_it_stands(read, text, state):
    assert read(text).state == state


def test_a_policy_says_what_it_supersedes(read):
    policy = read("# Media policy\n\nUse none. This policy replaces the USB\npolicy. Ask IT.")

    assert policy.claims.strip() == "This policy replaces the USB policy"


@pytest.mark.parametrize(
    ("name", "text", "title", "category"),
    [
        (
            "a.html",
            "<table><tr><td>Policy name<td>Clean desk<tr><td>Owner<td>IT",
            "Clean desk",
            "policy",
        ),
        (
            "a.html",
            "<title>Travel policy</title><p>Trains are preferred by us.",
            "Travel policy",
            "policy",
        ),
        ("a.txt", "Employee handbook\n\nGive notice.", "Employee handbook", "policy"),
        ("post-mortems/README.md", "# Post-mortems\n\nOne file each.", "Post-mortems", "note"),
        ("laptops/README.md", "# Laptop policy\n\nEncrypt.", "Laptop policy", "policy"),
        (
            "post-mortems/new.md",
            "# Post-mortem template\n## Timeline\nx\n## Impact\ny",
            "Post-mortem template",
            "note",
        ),
    ],
)
def test_a_document_gives_its_title_and_category(read, name, text, title, category):
    document = read(text, name)

    assert (document.title, document.category) == (title, category)


def test_a_document_that_is_filed_with_policies_is_one(tmp_path):
    files = {
        "procedures/security/breach.md": "# Breach notification\n\nTell them.",
        "procedures/2026-03-14-outage.md": "# Outage\n\nIt fell.",
        "docs/parking.md": "# Parking\n\nStaff must not use the visitor bays.",
        "docs/lunch.md": "# Lunch\n\nWe had soup.",
        **dict.fromkeys(("docs/fax-policy.md", "docs/usb-policy.md"), "Ask first."),
    }
    for name, text in files.items():
        write(tmp_path / name, text)

    others = {m.source: m.category for m in memories_in(tmp_path) if m.category != "policy"}

    assert others == {"2026-03-14-outage.md": "incident", "lunch.md": "note"}
