from datetime import UTC, datetime

import docx
import pytest
from docx.oxml.ns import nsdecls
from docx.oxml.parser import parse_xml

from sentinel.errors import InvalidInputError
from tests.support.imports import memories_in, skipped_in, write, write_pdf

MARCH_14 = datetime(2026, 3, 14, tzinfo=UTC)


@pytest.mark.parametrize(
    ("name", "text", "category", "risk_level"),
    [
        (
            "0007-pg.md",
            "---\ndate: 2026-03-14\n---\n# Use PG\n## Decision Outcome\nPG.",
            "decision",
            None,
        ),
        (
            "0007-pg.md",
            "# Use PG\n\n* Status: accepted\n* Date: 2026-03-14\n\nPG.",
            "decision",
            None,
        ),
        (
            "a.md",
            "# Post-mortem: password policy\n**Date:** Mar 14, 2026\nSeverity: SEV1",
            "incident",
            "CRITICAL",
        ),
        (
            "a.md",
            "# Checkout outage\n| Date | 14/03/2026 |\n| Severity | High |",
            "incident",
            "HIGH",
        ),
        (
            "2026-03-14-checkout.md",
            "# Checkout\n## Timeline\nx\n## Root cause\ny",
            "incident",
            None,
        ),
        ("a.txt", "Incident response policy\n\nEffective date: 14 March 2026 (v2)", "policy", None),
        ("a.md", "---\ntitle: Lunch: a survey\ndate: 2026-03-14\n---\nSoup.", "note", None),
    ],
)
def test_a_document_gives_its_category_date_and_risk(
    tmp_path_factory, name, text, category, risk_level
):
    [memory] = memories_in(write(tmp_path_factory.mktemp("files") / name, text))

    assert (memory.category, memory.occurred_at, memory.risk_level) == (
        category,
        MARCH_14,
        risk_level,
    )


def test_the_title_comes_first_and_front_matter_last(tmp_path):
    text = "---\ntitle: Laptop policy\nowner: it-lead\n---\n### Scope\n\nSince 2020-01-15."

    [memory] = memories_in(write(tmp_path / "index.md", text))

    assert memory.text == "Laptop policy\n\n### Scope\n\nSince 2020-01-15.\n\nOwner: it-lead."
    assert memory.occurred_at is None


def test_an_ambiguous_date_in_a_document_is_asked_about(tmp_path):
    with pytest.raises(InvalidInputError, match="'01/02/2026' is ambiguous"):
        memories_in(write(tmp_path / "a.md", "# Outage\nDate: 01/02/2026"))


def test_a_revised_policy_keeps_its_id(tmp_path):
    old = write(tmp_path / "a" / "laptops-v1.md", "# Laptop policy\nDate: 2025-01-13\n\nEncrypt.")
    new = write(tmp_path / "b" / "laptops-v2 (1).md", "# Laptop policy\nDate: 2026-01-13\n\nLock.")

    assert memories_in(old)[0].id == memories_in(new)[0].id


def test_a_pdf_is_read_and_a_page_without_text_is_listed(tmp_path):
    pages = [["Laptop Policy", "Effective date: 14 March 2026"], [], ["Disks must be encrypted."]]
    path = write_pdf(tmp_path / "doc.pdf", pages)

    [memory] = memories_in(path)

    assert (
        memory.text == "Laptop Policy\n\nEffective date: 14 March 2026\n\nDisks must be encrypted."
    )
    assert (memory.category, memory.occurred_at) == ("policy", MARCH_14)
    assert list(skipped_in(path)) == ["doc.pdf, page 2"]


def test_a_word_document_is_read_with_its_tables_and_tracked_changes(tmp_path):
    document = docx.Document()
    document.add_heading("Laptop Policy", 0)
    label, value = document.add_table(1, 2).rows[0].cells
    label.text, value.text = "Effective date", "2026-03-14"
    paragraph = document.add_paragraph("Disks ")._p
    paragraph.append(
        parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>may</w:delText></w:r></w:del>")
    )
    paragraph.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>must lock.</w:t></w:r></w:ins>"))
    document.sections[0].footer.paragraphs[0].text = "Internal"
    document.save(tmp_path / "doc.docx")

    [memory] = memories_in(tmp_path / "doc.docx")

    assert memory.text == "Laptop Policy\n\nEffective date: 2026-03-14\n\nDisks must lock."
    assert (memory.category, memory.occurred_at) == ("policy", MARCH_14)


def test_a_folders_blank_templates_are_listed_and_not_imported(tmp_path):
    templates = ["template.md", "0000-adr-template.md", "_template.md", "Post-mortem template.md"]
    for name in [*templates, "0012-email-template.md"]:
        write(tmp_path / name, f"# {name}\n\nWe will do it.".encode())

    assert [each.source for each in memories_in(tmp_path)] == ["0012-email-template.md"]
    assert set(skipped_in(tmp_path)) == set(templates)
    assert len(memories_in(tmp_path / "template.md")) == 1
