"""Small files that each stand for a kind of misreading."""

import pytest

from sentinel.text.clauses import split_clauses
from tests.support.imports import document_at, memories_in, skipped_in
from tests.support.shared_data import shared_data

PAYROLL = "Data: Payroll files; Forbidden: Public links"


def path_of(name):
    return shared_data(f"documents/{name}")


@pytest.mark.parametrize(
    ("name", "statement"),
    [
        ("page-number-policy.pdf", "Agency workers are not entitled to paid study leave."),
        ("two-column-policy.pdf", "Contractors must never export payroll data."),
        ("table-policy.pdf", PAYROLL),
        ("empty-cell-policy.docx", PAYROLL),
        ("tick-box-exception.docx", "Outcome: ☐ Approved ☒ Rejected"),
        ("filled-form-exception.pdf", "Outcome: Rejected, no patches exist"),
        ("wiki-page.html", "Every laptop must be encrypted."),
        (
            "hyphenated-policy.pdf",
            "Suppliers must not engage a subcontractor without written authorisation from the "
            "legal team.",
        ),
    ],
)
def test_a_rule_is_one_whole_clause(name, statement):
    assert statement in [each.statement for each in split_clauses(document_at(path_of(name)).text)]


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("struck-out-policy.docx", "Managers may approve gifts of up to 50 euros."),
        ("struck-out-policy.md", "Trains are preferred."),
    ],
)
def test_struck_text_is_not_stored(name, body):
    assert document_at(path_of(name)).text.partition("\n\n")[2] == body


def test_clauses_keep_their_numbers_and_headings():
    numbered = split_clauses(document_at(path_of("numbered-clauses-policy.docx")).text)
    shredding = split_clauses(document_at(path_of("boxed-lists-policy.docx")).text)[-1]

    assert [each.number for each in numbered[1:]] == ["1.", "2.", "3."]
    assert (shredding.heading, shredding.statement) == (
        *("Class: Confidential", "Disposal: Printed material: shredding"),
    )


def test_a_cover_table_gives_the_title_and_date_and_a_handbook_is_a_policy():
    policy = document_at(path_of("cover-table-policy.pdf"))

    assert (policy.title, str(policy.effective_at.date())) == ("Clean desk policy", "2026-03-14")
    assert document_at(path_of("staff-handbook.pdf")).category == "policy"


@pytest.mark.parametrize(
    ("name", "levels", "phrase"),
    [
        ("percent-risks.xlsx", [None, None], "MFA: 35.0%.\nExpected loss: £120,000."),
        ("impact-not-rating-risks.xlsx", ["LOW", "HIGH", "LOW"], "Initial Risk: L."),
        ("two-row-header-risks.xlsx", ["CRITICAL", "MEDIUM"], "Residual Risk level: Low."),
        ("legend-below-risks.xlsx", ["MEDIUM", "HIGH"], "Power cut"),
        ("matriz-de-riesgos.xlsx", ["CRITICAL", "LOW"], "Copias sin probar"),
    ],
)
def test_a_register_is_read_as_it_is_displayed(name, levels, phrase):
    risks = memories_in(path_of(name))

    assert [each.risk_level for each in risks] == levels
    assert phrase in risks[0].text


def test_a_legend_is_listed():
    assert len(skipped_in(path_of("legend-below-risks.xlsx"))) == 2


def test_each_slack_message_is_a_dated_record_of_its_own():
    days = sorted(path_of("slack/security").iterdir())
    messages = [memory for day in days for memory in memories_in(day)]

    assert len({each.id for each in messages}) == 4
    assert [each.occurred_at.day for each in messages] == [4, 4, 5, 5]
