import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from sentinel.citations.quotes import find_quote
from sentinel.prompting.quoting import quoted
from sentinel.text.clauses import split_clauses
from tests.support.citations import Agreeable, checked, cite, recalled

TABLE = "| Severity | Fix within |\n| --- | --- |\n| Critical | 7 days |\n| High | 30 days |"


def javascript_slice(text, start, end):
    return text.encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le")


@pytest.mark.parametrize(
    ("own", "written"),
    [
        ("Refunds need two approvers.", "REFUNDS need two Approvers."),
        ("Refunds\u00a0need\r\n   two approvers.", "Refunds need two approvers."),
        ("Acme’s “gold” tier – gone…", 'Acme\'s "gold" tier - gone...'),
        ("The con\u00adtract was\u200b \u202esigned.", "The contract was signed."),
        ("The ﬁle is conﬁdential.", "The file is confidential."),
        ("Die Straße ist gesperrt.", "DIE STRASSE IST GESPERRT."),
        ("The cafe\u0301 was closed.", "The café was closed."),
        ("禁止共享密码，违者处罚。", "禁止共享密码,违者处罚。"),
        ('Run "C:\\tools" as <root>.', 'Run \\"C:\\\\tools\\" as \\u003croot>.'),
        ("Refunds need two approvers.", "“Refunds need two approvers.”"),
    ],
)
async def test_only_looks_are_forgiven_and_the_memorys_own_words_come_back(own, written):
    text = f"🔒 İlk  satır 𝒳.\n\n{own}\n\nEnd."
    citation = await cite(text, written)
    assert citation.quote == own == javascript_slice(text, citation.start, citation.end)


@pytest.mark.parametrize(
    "quote",
    [
        "",
        " \u200b\n",
        "the",
        "Acme",
        "for the",
        "Acme kept data for 12 days",
        "Acme kept data ... unapproved tool",
        "Acme kept data in an unapproved tool",
        "Acme kept data.",
        "approved tool",
        "1 days",
        "Acme kept dat",
        "500 in fees",
        "cost $1",
        "compliant host",
        "We can",
        "5 degrees",
        "102 rows",
        "signed copy",
    ],
)
async def test_a_blank_short_altered_spliced_or_cut_quote_is_not_found(quote):
    text = (
        "Acme kept data for 11 days in an unapproved tool. It cost $1,500 in fees for the "
        "non-compliant host. We can't cool it to -5 degrees. It held 10² rows, "
        "an un\u200bsigned copy."
    )
    assert (await cite(text, quote, "Acme kept data.")).reason == "quote_not_found"


async def test_of_several_occurrences_the_one_that_supports_the_claim_is_cited():
    text = "Globex was not approved for payroll. Acme was approved for payroll."
    citation = await cite(text, "approved for payroll", "Acme was approved for payroll.")
    assert citation.start == text.rindex("approved")


async def test_an_occurrence_inside_a_word_does_not_hide_a_whole_one():
    text = "Unapproved tools are blocked. Approved tools are listed."
    assert (await cite(text, "approved tools are", "Approved tools are listed")).start == 30


@pytest.mark.parametrize(
    ("text", "written", "own"),
    [
        ("Do **not** share keys.", "Do not share keys", "Do **not** share keys"),
        ("**Secrets** stay out of git.", "Secrets stay out", "**Secrets** stay out"),
        ("**Never share keys** here.", "Never share keys", "Never share keys"),
        ("Never share keys here.", "Never **share** keys", "Never share keys"),
        ("Ask [the desk](http://a.b/c) first.", "Ask the desk", "Ask [the desk](http://a.b/c)"),
        ("Run `make lint` first.", "Run make lint first", "Run `make lint` first"),
        ("Ask R&amp;D first.", "Ask R&D first", "Ask R&amp;D first"),
        ("> Keys rotate\n> yearly.", "Keys rotate yearly", "Keys rotate\n> yearly"),
        ("Keep confi-\ndential mail.", "Keep confidential mail", "Keep confi-\ndential mail"),
        ("Vet third-\nparty tools.", "Vet third-party tools", "Vet third-\nparty tools"),
        ("Vet third-\nparty tools.", "Vet third- party tools", "Vet third-\nparty tools"),
        ("Keys rotate.\n\nLogs stay.", "rotate. Logs stay", "rotate.\n\nLogs stay"),
        ("Never:\n\n- share keys\n- lie", "Never: share keys", "Never:\n\n- share keys"),
        ("Never:\n\n- share keys\n- lie", "Never: - share keys", "Never:\n\n- share keys"),
        ("Never:\n1. share keys\n2. lie", "Never:\n1. share keys", "Never:\n1. share keys"),
        ("Never:\n(a) share keys\n(b) lie", "share keys (b) lie", "share keys\n(b) lie"),
        ("Never:\n- lie\n- share keys", "Never: share keys", "share keys"),
        (TABLE, "High | 30 days", "High | 30 days"),
        (TABLE, "Severity: High; Fix within: 30 days", "| High | 30 days |"),
    ],
)
@pytest.mark.parametrize("opening", ["", "🔒 Rules for 𝒳.\n\n"])
async def test_a_quote_matches_across_markup_and_gives_the_stored_text(opening, text, written, own):
    text = opening + text
    long_memory = structs.replace(recalled(text), text="", is_whole=False)
    (citation,) = (await checked([long_memory], ("INC-2041", written, written))).citations
    assert citation.quote == own == javascript_slice(text, citation.start, citation.end)


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("Sharing is ~~not~~ allowed.", "Sharing is not allowed"),
        ("Keys rotate. <!-- Staff may share keys. -->", "Staff may share keys"),
        ("It was un-\napproved for use.", "approved for use"),
        ("It was **un**approved for use.", "approved for use"),
        (TABLE, "Severity: High; Fix within: 7 days"),
        ("Never:\n- lie\n\nAlways:\n- lock doors", "Never: lock doors"),
    ],
)
def test_what_no_reader_sees_is_not_found(text, quote):
    assert find_quote(split_clauses(text), quote) is None


def test_a_quote_cannot_run_across_a_clause_that_was_not_shown():
    first, _, third = split_clauses("Keys rotate. Logs stay. Doors lock.")
    assert find_quote([first, third], "Doors lock").start == third.start
    assert find_quote([first, third], "Keys rotate. Doors lock.") is None
    assert find_quote([first, third], "Logs stay.") is None


async def test_a_citation_carries_its_title_heading_and_lead_in():
    text = "# Acceptable use\n\n## Mail\n\nUsers shall not:\n\n- forward confidential mail"
    citation = await cite(text, "forward confidential mail")
    assert citation.title == "Acceptable use"
    assert (citation.heading, citation.lead_in) == ("Mail", "Users shall not:")
    assert (await cite(TABLE, "High | 30 days")).clause == "Severity: High; Fix within: 30 days"


@pytest.mark.parametrize(
    ("text", "quote", "claim", "is_checked"),
    [
        ("Status\n\nApproved.", "Approved.", "approved", False),
        ("供应商未获批准。数据已删除。", "数据已删除。", "数据已删除。", False),
        ("Do **not** share keys.", "Do **not** share keys", "Do not share keys.", False),
        ("Keys rotate. Logs stay.", "Keys rotate. Logs stay.", "Keys rotate. Logs stay.", False),
        ("Staff must not:\n(a) share keys\n(b) lie", "share keys", "share keys", True),
        ("If it passes, Acme is approved.", "Acme is approved.", "Acme is approved.", True),
        ("Keys rotate yearly.", "Keys rotate yearly.", "It says that keys rotate yearly.", True),
    ],
)
async def test_only_a_whole_clause_with_no_lead_in_skips_the_checker(
    text, quote, claim, is_checked
):
    checker = Agreeable()
    citation = await cite(text, quote, claim, checker=checker)
    assert (len(checker.claims), citation.support) == ((1, 0.5) if is_checked else (0, 1))


def test_a_quote_is_found_at_the_end_of_a_long_memory():
    text = "Nothing  “new” here 😀.\n\n" * 2_000 + "Rule 7 needs two approvers."
    quote = find_quote(split_clauses(text), "RULE 7 NEEDS TWO APPROVERS.")
    assert javascript_slice(text, *quote.utf16_span) == quote.stored == text[-27:]


TEXTS = st.text(
    st.sampled_from("ab1 .,'\"\\\n\t\u200b\u00adßİé\u0301😀中。<-*_`|[]#")
    | st.characters(codec="utf-8"),
    max_size=60,
)


def test_every_character_that_the_prompt_hides_or_collapses_is_forgiven():
    characters = map(chr, [*range(0xD800), *range(0xE000, 0x20000), *range(0xE0000, 0xE1000)])
    hidden = "".join(character for character in characters if quoted(character) == '""')
    text = f"Keys {hidden} rotate."
    assert find_quote(split_clauses(text), "Keys rotate.").end == len(text)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(TEXTS)
def test_every_clause_can_be_quoted_as_the_prompt_shows_it(text):
    clauses = split_clauses(text)
    for clause in clauses:
        if any(character.isascii() and character.isalpha() for character in clause.text):
            for written in (json.loads(quoted(clause.text)), quoted(clause.text)[1:-1]):
                quote = find_quote(clauses, written)
                assert quote, written
                assert javascript_slice(text, *quote.utf16_span) == quote.stored
