import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.errors import TooLargeError
from sentinel.imports.formats.blocks import Grid, GridCell, Paragraph
from sentinel.imports.formats.markdown import to_markdown
from sentinel.text.clauses import split_clauses
from tests.support.imports import document_at, write

STYLES = "<style>.c1{text-decoration:line-through}@media print{p{display:none}}</style>"


@pytest.fixture
def read(tmp_path):
    return lambda suffix, text: document_at(
        write(tmp_path / f"a.{suffix}", text)
    ).text.removeprefix("A\n\n")


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        *(
            (suffix, f"Up to {unseen}50 euros.")
            for suffix in ("md", "html")
            for unseen in (
                *("<del>500</del>", "<s>500</s> ", "<!-- 500 -->", "<span hidden>500</span>"),
                *('<span style="display: none">500</span>', "<script>500</script>"),
            )
        ),
        ("md", "Up to ~~500~~ 50 euros.\n\n- ~~Fly first class.~~\n\n[//]: # (A draft idea)"),
        ("mdx", "{/* Fly first class. */}\nUp to 50 euros."),
        ("html", f"{STYLES}<nav>Home</nav><p>Up to <i class=c1>500</i>50 euros.<footer>(c) 2026"),
        ("rst", ".. A draft idea:\n   fly first class.\n\nUp to 50 euros."),
        ("adoc", "// An idea\nUp to [.line-through]#500# 50 euros.\n\n////\nFly.\n////"),
    ],
)
def test_only_what_a_reader_sees_as_in_force_is_stored(read, suffix, text):
    assert read(suffix, text) == "Up to 50 euros."


def test_code_keeps_what_would_otherwise_be_hidden(read):
    text = "Write `~~x~~` or:\n\n```\n<!-- x -->\n```\n\n> Quoted, about ~5 days."

    assert read("md", text) == text


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("md", "1. Lock.\n1. Ask:\n   - a. Legal\n1. Go."),
        ("html", "<ol><li>Lock.<li>Ask:<ol type=a><li><p>Legal</ol></ol><ol start=3><li>Go.</ol>"),
        ("adoc", ". Lock.\n. Ask:\n.. Legal\n. Go."),
    ],
)
def test_items_have_the_numbers_that_a_reader_sees(read, suffix, text):
    assert read(suffix, text) == "1. Lock.\n2. Ask:\n   - a. Legal\n3. Go."


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (
            "html",
            "<table><tr><th>Data<th>Yes<th>No"
            "<tr><td rowspan=2>Pay<td>Safe<td><tr><td><td>Mail</table>",
        ),
        (
            "html",
            "<table><form><tr><td>Data<td>Yes<td>No</tr><tr><td>Pay<td>Safe<td></tr></form>"
            "<tr hidden><td>Old</tr><tr><td>Pay<td><td>Mail</table>",
        ),
        ("adoc", "|===\n|Data |Yes |No\n\n.2+|Pay |Safe |\n| |Mail\n|==="),
    ],
)
def test_a_value_stays_under_its_header(read, suffix, text):
    assert read(suffix, text).split("\n")[2:] == ["| Pay | Safe |  |", "| Pay |  | Mail |"]


def test_a_row_across_a_table_leads_into_the_rows_below_it(read):
    rows = "".join(
        f"<tr><td colspan=2>{kind}<tr><td>Paper<td>{rule}"
        for kind, rule in (("Public", "Recycle"), ("Secret", "Shred"))
    )

    clauses = split_clauses(read("html", f"<table><tr><th>Form<th>Disposal{rows}</table>"))

    assert clauses[-1].statement == "Secret: Form: Paper; Disposal: Shred"


def test_a_pages_form_shows_its_values(read):
    form = (
        "<p><input type=radio> Approved <input type=radio checked> Rejected"
        "<p>For <input value=Fax><input type=password value=x> in <select><option>A"
        "<option selected>B</select>"
    )

    assert read("html", form) == "☐ Approved ☒ Rejected\n\nFor Fax in B"


def test_a_pages_words_are_never_taken_for_markup(read):
    text = read("html", "<p>Type &lt;!-- a --&gt; or ~~b~~ here.")

    assert [clause.text for clause in split_clauses(text)] == ["Type <!-- a --> or ~~b~~ here."]


def test_spans_that_multiply_a_table_past_the_limit_are_refused(read):
    with pytest.raises(TooLargeError, match=r"a\.html: Longer than"):
        read("html", "<table>" + "<tr><td colspan=1000 rowspan=1000>x<td>y" * 1_000)


@settings(derandomize=True, max_examples=60)
@given(
    st.lists(st.lists(st.sampled_from([0, 1, 2]), min_size=3, max_size=3), min_size=1, max_size=4)
)
def test_each_value_is_named_by_the_header_over_it(spans):
    def cell(text, columns=1):
        return GridCell(blocks=[Paragraph(text=text)], columns=columns)

    rows, expected = [[cell(f"H{at}") for at in range(5)]], []
    for number, kinds in enumerate(spans):
        rows.append([cell(f"r{number}")])
        named, column = [f"H0: r{number}"], 1
        for kind in kinds:
            if column + (width := max(kind, 1)) <= 5:
                rows[-1].append(cell(f"v{column}" if kind else "", width))
                named += [f"H{column + step}: v{column}" for step in range(kind)]
                column += width
        expected.append("; ".join(named))

    clauses = split_clauses(to_markdown([Grid(rows)]), title="T")

    assert [clause.text for clause in clauses if clause.kind == "row"] == expected


def test_paged_text_loses_its_running_lines(read):
    pages = ["Leave policy\n\nAgency workers are not", "entitled to leave."]
    text = "\f".join(f"Example Ltd\n\n{page}\n\n{n}\n" for n, page in enumerate(pages, 1))

    assert read("txt", text) == "Leave policy\n\nAgency workers are not\nentitled to leave."


@pytest.mark.parametrize(
    "page",
    [
        "<title>Laptop policy</title><h2>Rules</h2>",
        "<title>Wiki</title><h1>Laptop policy</h1><main><h2>Rules</h2></main>",
        "<title>Laptop policy - Wiki</title><h2>Laptop policy</h2><h2>Rules</h2>",
        "<title>IT : Laptop policy</title><div id=main-content><h2>Rules</h2></div>",
    ],
)
def test_a_pages_title_comes_first_and_once(read, page):
    assert read("html", page) == "Laptop policy\n\n## Rules"


@pytest.mark.parametrize(
    ("rows", "last"),
    [
        ("<tr><td>Staff<td>Those whom we pay monthly.<tr><td>Device<td>A phone", "Device: A phone"),
        ("<tr><td>System:<td>Fax<td><tr><td>Outcome:<td>☐ Yes<td>☒ No", "Outcome: ☐ Yes ☒ No"),
    ],
)
def test_a_first_row_that_is_no_header_names_nothing(read, rows, last):
    assert split_clauses(read("html", f"<table>{rows}</table>"))[-1].text == last
