import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.text.clauses import LONGEST_CLAUSE, clauses_overlapping, split_clauses
from sentinel.text.markup import VisibleText
from sentinel.text.words import content_stems, split_words


def clause(text, words):
    (found,) = [each for each in split_clauses(text) if words in each.text]
    return found


def texts(text):
    return [each.text for each in split_clauses(text)]


def test_a_clause_carries_its_title_headings_and_lead_in():
    text = (
        "# IT policy\n\n## Mail\n\n### Limits\n\nBe kind. Users must not:\n\n- forward **mail**\n"
    )
    item = clause(text, "forward")
    assert (item.title, item.heading) == ("IT policy", "Mail > Limits")
    assert (item.lead_in, item.text, item.stored) == (
        "Users must not:",
        "forward mail",
        "forward **mail**",
    )


def test_a_wrapped_sentence_is_one_clause():
    text = (
        "Whatever their grade or their length of service, staff may never use\n"
        "Dropbox for the records of a sub-\ncontractor. Agency workers are not\nEntitled to leave."
    )
    first, second = texts(text)
    assert first.endswith("never use Dropbox for the records of a sub-contractor.")
    assert second == "Agency workers are not Entitled to leave."


def test_a_wrap_inside_a_link_ends_nothing():
    text = "Ask the [IT Service\nDesk]({% page 'desk' %}) first.\n\nThen wait for them."
    assert texts(text)[0] == "Ask the IT Service Desk first."


def test_the_first_of_several_sections_is_no_title():
    rule = clause("## Allowed\n\nPens are.\n\n## Banned\n\nKnives are.", "Knives")
    assert (rule.title, rule.heading) == (None, "Banned")


def test_the_fields_of_a_record_are_clauses_of_their_own():
    text = "Outage at Acme\nSeverity: High\nOwner: Payments team\nThe gateway failed."
    assert texts(text) == text.splitlines()
    assert clause(text, "gateway").title == "Outage at Acme"


@pytest.mark.parametrize(
    "text",
    [
        "Staff must not:\n- send files to:\n  - rivals\n  - the press\n- shout\n\nAll is well.",
        "4.1 Staff must not:\n(a) send files to:\n(i) rivals\n(ii) the press\n"
        "(b) shout\n4.2 Well, well.",
    ],
)
def test_lead_ins_nest_and_end_with_their_list(text):
    assert clause(text, "press").lead_in == "Staff must not: send files to:"
    assert clause(text, "shout").lead_in == "Staff must not:"
    assert clause(text, "well").lead_in is None


def test_lines_without_bullets_take_the_lead_in_above_them():
    text = "Staff must not:\nShare passwords\nInstall games\n\nLunch is free."
    assert clause(text, "games").statement == "Staff must not: Install games"
    assert clause(text, "Lunch").lead_in is None


@pytest.mark.parametrize(
    ("first", "second", "heading"),
    [
        ("**Public**\n", "**Confidential**\n", "Confidential"),
        ("1. Public", "2. Confidential", "2. Confidential"),
        ("3.1 Public\n", "3.2 Confidential\n", "3.2 Confidential"),
        ("PUBLIC", "CONFIDENTIAL", "CONFIDENTIAL"),
        ("Public\n------", "Confidential\n------", "Confidential"),
        ("<h2>Public</h2>", "<h2>Confidential</h2>", "Confidential"),
    ],
)
def test_a_line_set_as_a_heading_is_one(first, second, heading):
    text = f"# Paper\n\n{first}\nRecycle it with the rest.\n\n{second}\nShred it on the same day."
    assert clause(text, "Shred").heading == heading


def test_the_last_step_of_a_list_is_no_heading():
    text = "Do this.\n\n1. Open a ticket\n2. Call Security\n\nThen wait."
    assert clause(text, "wait").heading is None
    assert clause(text, "Security").number == "2."


@pytest.mark.parametrize(
    "table",
    [
        "| Class | Allowed | Forbidden |\n|---|---|---|\n| Secret | | Public links |\n",
        "<table>\n<tr><th>Class<th>Allowed<th>Forbidden\n<tr>\n<td>Secret</td><td></td>\n"
        "<td>Public <b>links</b></td></tr></table>",
    ],
)
def test_a_row_names_the_header_of_each_cell(table):
    row = clause(f"Share as follows:\n\n{table}\n\nAsk first.", "Secret")
    assert (row.text, row.lead_in) == (
        "Class: Secret; Forbidden: Public links",
        "Share as follows:",
    )


def test_a_merged_cell_is_in_each_of_its_rows():
    table = (
        "<table><tr><th>Class</th><th>Where</th><th>Days</th></tr>"
        '<tr><td rowspan="2">High</td><td>Cloud</td><td>7</td></tr>'
        "<tr><td>Office</td><td>30</td></tr></table>"
    )
    assert clause(table, "Office").text == "Class: High; Where: Office; Days: 30"


def test_struck_text_and_comments_are_in_no_clause():
    text = (
        "Gifts up to ~~500~~ 50 euros are fine. <!-- Cash too.\n\n# Yes --> <del>So is gold.</del>"
    )
    assert texts(text) == ["Gifts up to 50 euros are fine."]


@pytest.mark.parametrize(
    "text", ["Use List<String> for a_b_c when 2 * 3 * 4 > 5.", "> 500 euros needs a signature."]
)
def test_plain_text_that_looks_like_markup_is_kept(text):
    assert texts(text) == [text]


def test_marks_mean_nothing_in_code():
    text = "Run `a *b* <!--` now. Stop -->.\n\n```\n# not a heading\n```\n\nDone."
    assert texts(text) == ["Run a *b* <!-- now.", "Stop -->.", "# not a heading", "Done."]


def test_visible_words_lead_back_to_the_stored_text():
    stored = "See **the [R&amp;D](https://example.org/a_(b)) plan** first."
    view = VisibleText(stored)
    assert view.text == "See the R&D plan first."
    assert stored[slice(*view.stored_span(8, 10))] == "R&amp;"


def test_a_span_finds_the_clauses_that_it_overlaps():
    clauses = split_clauses("One is here. Two is here. Three is here.")
    assert clauses_overlapping(clauses, 12, 27) == clauses[1:]


def test_words_are_found_in_any_script():
    assert split_words("Don’t ＳＥＮＤ हिंदी 数据") == ["don", "t", "send", "हिंदी", "数", "据"]
    assert content_stems("The backups 数据库") == ["backup", "数据", "据库"]


PIECES = [
    *("\n", "\n\n", "\r\n", " ", "  ", ". ", ":", "。", "# ", "- ", "1. ", "(a) ", "4.2 ", "> "),
    *("**", "*", "_", "`", "```", "|", "|---|", "---", "[", "](x)", "&amp;", "\\", "<br>", "<li>"),
    *("<table>", "<tr>", "<td>", "<td rowspan=2>", "</td>", "</table>", "~~", "<!--", "-->"),
    *("Word", "word", "not", "字", "long " * 150),
]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_clauses_are_ordered_bounded_slices_of_any_text(text):
    end = 0
    for each in split_clauses(text):
        assert end <= each.start < each.end
        assert each.stored == text[each.start : each.end]
        assert 0 < len(each.text) <= LONGEST_CLAUSE
        end = each.end
