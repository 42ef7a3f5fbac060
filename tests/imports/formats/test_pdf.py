import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.errors import InvalidInputError, TooLargeError
from sentinel.imports.formats.pdf.document import pdf_content
from tests.support.imports import document_at, write
from tests.support.pdf import PICTURE, at, lines_at, pdf_of, row_at, rule

SHARING = (
    "| Data | Allowed | Forbidden |\n| --- | --- | --- |\n"
    "| Press releases | Public links |  |\n| Payroll files |  | Public links |"
)
HEADER = row_at(700, ["Data", "Allowed", "Forbidden"])
RECORDS = [["Press releases", "Public links"], ["Payroll files", "", "Public links"]]


def text_of(*pages, **options):
    return pdf_content(pdf_of(*pages, **options)).text


def grid(tops, lefts=(55, 215, 375, 535)):
    across = [rule(lefts[0], y, lefts[-1], y) for y in tops]
    return across + [rule(x, tops[0], x, tops[-1]) for x in lefts]


@pytest.mark.parametrize(
    "margins",
    [
        lambda page: [at(300, 30, str(page))],
        lambda page: [at(500, 810, f"- {page} -")],
        lambda page: [
            at(60, 805, "Example Ltd"),
            at(60, 40, f"Leave policy v2 | Page {page} of 2"),
        ],
        lambda page: [
            at(60, 812, "Example Ltd"),
            at(60, 800, "Internal"),
            at(60, 40, f"HR {page}"),
        ],
        lambda page: [at(60, 810, "Leave policy, continued")] * (page - 1),
        lambda page: [*grid([825, 800]), *row_at(808, ["Example Ltd", "POL-7", f"Sheet {page}"])],
        lambda page: ["q 0.7 0.7 -0.7 0.7 200 300 cm", at(0, 0, "CONFIDENTIAL", 60), "Q"],
    ],
)
def test_a_sentence_is_joined_across_pages_without_their_margins(margins):
    first = [at(60, 760, "Staff get five days."), at(60, 90, "Agency workers are not")]
    second = [at(60, 760, "entitled to paid study leave.")]

    assert text_of(first + margins(1), second + margins(2)) == (
        "Staff get five days.\n\nAgency workers are not entitled to paid study leave."
    )


def test_a_footnote_neither_cuts_a_sentence_nor_changes_a_figure():
    first = [at(60, 760, "The limit is 50"), at(130.2, 764, "1", 7), at(138, 760, "euros a day.")]
    first += [at(60, 110, "Agency workers are not"), at(60, 80, "1 Before tax.", 8)]

    assert text_of(first, [at(60, 760, "entitled to leave.")]).split("\n\n") == [
        *("The limit is 50¹ euros a day.", "1 Before tax."),
        "Agency workers are not entitled to leave.",
    ]


@pytest.mark.parametrize("offset", [0, 6])
def test_each_column_is_read_whole_whatever_the_order_of_drawing(offset):
    left = lines_at(60, 700, "Contractors must never\nexport payroll data. Staff\nmay not lend")
    right = lines_at(330, 700 - offset, "their badges. Employees\nmay use personal\nphones.")
    across = [line for pair in zip(left, right, strict=True) for line in pair]

    assert text_of([at(60, 760, "Device policy", 18), *across]) == (
        "# Device policy\n\nContractors must never export payroll data. Staff may not lend their "
        "badges. Employees may use personal phones."
    )


@pytest.mark.parametrize(
    "rules",
    [[], grid([715, 695, 675, 655]), grid([715, 695, 675, 655])[1:3] + grid([715, 655])[3:5]],
)
def test_a_value_stays_under_its_header(rules):
    rows = [*HEADER, *row_at(680, RECORDS[0]), *row_at(660, RECORDS[1])]

    assert text_of([*rules, *rows, at(60, 630, "Ask first.")]) == f"{SHARING}\n\nAsk first."


def test_an_unruled_cell_may_wrap_and_be_aligned_unlike_its_header():
    rows = [*row_at(700, ["Expense", "Limit", "Approver"]), *row_at(680, ["Hotel", "", "The line"])]
    rows += [at(280, 680, "150"), at(380, 667, "manager"), at(286, 647, "40")]
    rows += row_at(647, ["Meals", "", "Nobody"])

    assert text_of(rows).split("\n")[2:] == [
        "| Hotel | 150 | The line manager |",
        "| Meals | 40 | Nobody |",
    ]


@pytest.mark.parametrize("is_ruled", [True, False])
@pytest.mark.parametrize("repeats_its_header", [True, False])
def test_a_table_keeps_its_header_on_the_next_page(is_ruled, repeats_its_header):
    first = [*HEADER, *row_at(680, RECORDS[0]), *(grid([715, 695, 675]) * is_ruled)]
    second = [*row_at(680, RECORDS[1]), *row_at(660, ["Contracts", "", "Email"])]
    second += (
        HEADER * repeats_its_header + grid([715] * repeats_its_header + [695, 675, 655]) * is_ruled
    )

    assert text_of(first, second) == f"{SHARING}\n| Contracts |  | Email |"


def test_lists_keep_their_numbers_and_nesting():
    page = [
        at(60, 760, "Users must not:"),
        *row_at(740, ["9.", "share passwords;"], (60, 90)),
        *row_at(726, ["10.", "forward mail to:"], (60, 90)),
        *row_at(712, ["(a)", "personal accounts"], (90, 120)),
        *row_at(698, ["(b)", "competitors"], (90, 120)),
    ]

    assert text_of(page) == (
        "Users must not:\n\n9. share passwords;\n10. forward mail to:\n"
        "    - (a) personal accounts\n    - (b) competitors"
    )


def test_only_a_word_that_was_broken_loses_its_hyphen():
    text = (
        "Each third-party tool needs a review. A subcon-\ntractor counts as a third-\nparty user."
    )

    assert text_of(lines_at(60, 700, text)).endswith("subcontractor counts as a third-party user.")


@pytest.mark.parametrize(
    ("drawn", "annotations"),
    [
        ([at(115, 700, "500"), rule(115, 703.5, 133.5, 703.5)], []),
        ([at(115, 700, "500")], ["/Subtype/StrikeOut/Rect[115 697 134 710]"]),
        ([at(115, 700, "500", state="1 g")], []),
        ([at(115, 700, "500", state="3 Tr")], []),
        ([at(700, 700, "500")], []),
    ],
)
def test_struck_and_hidden_text_is_left_out_and_noted(drawn, annotations):
    words = [
        at(60, 700, "Gifts up to"),
        *drawn,
        at(133.5, 700, "50 euros."),
        rule(60, 698, 110, 698),
    ]

    content = pdf_content(pdf_of(words, annotations=annotations))

    assert content.text == "Gifts up to 50 euros."
    assert content.notes == ["Struck-out or hidden text was left out."]


def test_a_forms_values_stand_beside_their_labels():
    box = "/Subtype/Widget/FT/Btn/T({0})/Rect[{1} 658 {2} 670]/V/{3}/AS/{3}/AP<</N<</Yes 2 0 R>>>>"
    fields = [
        "/Subtype/Widget/FT/Tx/T(system)/Rect[150 694 400 714]/V(Fax server)",
        *(box.format("yes", 112, 124, "Off"), box.format("no", 182, 194, "Yes")),
    ]
    labels = [
        at(60, 700, "System:"),
        *row_at(660, ["Outcome:", "Approved", "Rejected"], (60, 128, 198)),
    ]

    assert text_of(labels, annotations=fields) == (
        "System: Fax server\n\nOutcome: ☐ Approved ☒ Rejected"
    )


def test_a_scanned_page_is_listed_unless_it_has_had_ocr():
    recognised = lines_at(60, 700, "Every laptop must be encrypted before use.\n" * 4, state="3 Tr")

    content = pdf_content(
        pdf_of([PICTURE, at(20, 10, "Scanned with X", 7)], [PICTURE, *recognised])
    )

    assert [each.where for each in content.left_out] == ["page 1"]
    assert content.text.startswith("Every laptop must be encrypted before use.")


def test_a_turned_page_reads_as_an_upright_one():
    rows = [*HEADER, *row_at(680, RECORDS[0]), *row_at(660, RECORDS[1])]

    assert text_of(["0 1 -1 0 800 0 cm", *rows], page_options="/Rotate 90") == SHARING


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.randoms(use_true_random=True), st.integers(55, 90), st.integers(2, 12))
def test_a_paragraph_comes_back_whole_wherever_lines_and_pages_break(chance, width, per_page):
    words = "staff must not share Acme data with vendors unless Legal agrees within 30 days".split()  # noqa: SIM905
    text = " ".join(f"{' '.join(chance.choices(words, k=14))}.".capitalize() for _ in range(12))
    lines = textwrap.wrap(text, width)
    pages = [
        [*lines_at(60, 740, "\n".join(lines[start : start + per_page])), at(300, 30, str(number))]
        for number, start in enumerate(range(0, len(lines), per_page), 1)
    ]

    assert text_of(*pages).replace(".\n\n", ". ") == text


@pytest.mark.parametrize(
    ("content", "error", "cause"),
    [
        (b"%PDF-1.7 oops", InvalidInputError, "Not a readable PDF"),
        (pdf_of(*[[]] * 2_001), TooLargeError, "Has more than 2,000 pages"),
        (pdf_of([PICTURE, at(20, 10, "Scanned with X")]), InvalidInputError, "Has no text.*scan"),
    ],
    ids=["damaged", "long", "scan"],
)
def test_a_pdf_that_cannot_be_read_is_refused_by_name(tmp_path, content, error, cause):
    with pytest.raises(error, match=f"^a.pdf: {cause}"):
        document_at(write(tmp_path / "a.pdf", content))


@pytest.mark.slow
def test_a_pdf_that_expands_too_far_takes_only_its_own_process_down(tmp_path):
    path = write(tmp_path / "a.pdf", pdf_of([at(0, 0, "a") * 4_000_000]))

    with pytest.raises(TooLargeError, match="Takes more than 768 MiB"):
        document_at(path)


@pytest.mark.parametrize("first", ["Agency workers are not", "- Forward nothing to the"])
def test_an_unfinished_sentence_goes_on_even_with_a_capital(first):
    assert text_of([at(60, 90, first)], [at(60, 760, "Acme staff.")]) == f"{first} Acme staff."


@pytest.mark.parametrize("lefts", [(60, 160, 320), (60, 200, 360)])
def test_an_unruled_header_of_two_rows_names_its_groups(lefts):
    columns = (60, 160, 250, 320, 410)
    rows = [
        *row_at(700, ["Risk", "Before", "After"], lefts),
        *row_at(680, ["", "Impact", "Level", "Impact", "Level"], columns),
        *row_at(660, ["Flood", "5", "High", "2", "Low"], columns),
    ]

    assert text_of(rows).startswith(
        "| Risk | Before Impact | Before Level | After Impact | After Level |"
    )


def test_a_header_that_changes_with_the_chapter_goes_and_a_numbered_heading_stays():
    pages = [
        [
            *row_at(810, [name, "", str(n)]),
            at(60, 760, f"Rule {n}", 16),
            at(60, 730, f"{name} is fine."),
        ]
        for n, name in enumerate(["Travel", "Leave", "Pay"], 1)
    ]

    assert text_of(*pages).replace("#", "").split("\n\n")[2:4] == [" Rule 2", "Leave is fine."]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.randoms(use_true_random=True))
def test_no_layout_loses_a_word(chance):
    numbers = iter(range(1_000))
    written = []

    def phrase():
        words = [f"{chance.choice('wW')}{next(numbers)}x" for _ in range(chance.randint(1, 3))]
        written.extend(words)
        opening = chance.choice(["", "", "", "1. ", "- ", "(a) "])
        return opening + " ".join(words) + chance.choice(["", "", ".", ":"])

    def page():
        commands, y = [], 700
        for _ in range(chance.randint(1, 10)):
            y -= chance.choice([7, 14, 14, 20, 40])
            style = {"size": chance.choice([9, 11, 11, 11, 14]), "bold": chance.random() < 0.2}
            lefts = chance.sample([60, 220, 380], chance.randint(1, 3))
            commands += [at(x + chance.choice([0, 0, 20]), y, phrase(), **style) for x in lefts]
            if chance.random() < 0.15:
                y -= 14
                commands += grid([y, y - 20, y - 40])[chance.randint(0, 1) : -chance.randint(1, 2)]
                commands += [at(x, y - down, phrase()) for x in (60, 220) for down in (14, 34)]
                y -= 54
            if y < 220:
                break
        return commands

    text = text_of(*(page() for _ in range(chance.randint(1, 3))))

    assert [word for word in written if word not in text] == []
