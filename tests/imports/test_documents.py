from datetime import UTC, datetime

import docx
import pytest
from docx.oxml.ns import nsdecls
from docx.oxml.parser import parse_xml

from sentinel.errors import InvalidInputError
from sentinel.imports.options import ImportOptions
from sentinel.imports.reading import read_paths
from tests.support.imports import memories_in, skipped_in, write, write_pdf

MARCH_14 = datetime(2026, 3, 14, tzinfo=UTC)


def write_record(folder, number, status):
    text = (
        f"# {number}. Choice\n\nDate: 2026-03-1{number}\n## Status\n\n{status}\n\n## Decision\nGo"
    )
    return write(folder / f"000{number}-a-choice.md", text)


def successions(memories):
    order = [each.id for each in memories]
    assert all(order.index(m.supersedes) < order.index(m.id) for m in memories if m.supersedes)
    return {(int(each.supersedes[:4]), int(each.id[:4])) for each in memories if each.supersedes}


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


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        (
            ["Superseded by ADR-0002", "Superseded by [3](0003-a-choice.md)", "Accepted"],
            {(1, 2), (2, 3)},
        ),
        (["Accepted", "Superseded by 0001"], {(2, 1)}),
        (["Accepted", "Accepted\n\nSupersedes [1](./0001-a-choice.md)"], {(1, 2)}),
        (["Superseded by ADR 3", "Supersedes ADR 1", "Accepted"], {(1, 3)}),
        (["Superseded by ADR 2", "Superseded by ADR 1"], {(1, 2)}),
        (["Partly superseded by ADR-0002", "Supersedes ADR-0001"], set()),
        (["Accepted", "Proposed\n\nSupersedes ADR-0001"], set()),
        (["Superseded by ADR-0009"], set()),
    ],
)
def test_a_superseded_record_comes_before_its_one_successor(tmp_path, statuses, expected):
    for number, status in enumerate(statuses, 1):
        write_record(tmp_path, number, status)

    assert successions(memories_in(tmp_path)) == expected


def test_front_matter_supersedes_too(tmp_path):
    write(tmp_path / "0001-a.md", "---\nstatus: superseded by ADR-0002\n---\n# A\nOld.")
    write(tmp_path / "0002-b.md", "---\nstatus: accepted\n---\n# B\nNew.")

    assert successions(memories_in(tmp_path)) == {(1, 2)}


def test_records_named_one_by_one_supersede_each_other(tmp_path):
    paths = [write_record(tmp_path, 2, "Accepted"), write_record(tmp_path, 1, "Superseded by 2")]

    memories = [
        each.memory for source in read_paths(paths, ImportOptions()) for each in source.records
    ]

    assert successions(memories) == {(1, 2)}


def test_two_records_replaced_by_one_both_go_out_of_force(tmp_path):
    for number, status in enumerate(["Superseded by 3", "Superseded by 3", "Accepted"], 1):
        write_record(tmp_path, number, status)

    first, second, third = memories_in(tmp_path)

    assert (first.expires_at, third.supersedes) == (third.occurred_at, second.id)


def test_a_revised_policy_keeps_its_id(tmp_path):
    old = write(tmp_path / "a" / "laptops-v1.md", "# Laptop policy\nDate: 2025-01-13\n\nEncrypt.")
    new = write(tmp_path / "b" / "laptops-v2 (1).md", "# Laptop policy\nDate: 2026-01-13\n\nLock.")

    assert memories_in(old)[0].id == memories_in(new)[0].id


def test_documents_with_one_name_and_title_in_a_folder_are_kept_apart(tmp_path):
    for site in ("pune", "lyon"):
        write(tmp_path / site / "policy.md", f"# Laptop policy\n\nFor {site}.")

    assert len({each.id for each in memories_in(tmp_path)}) == 2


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
