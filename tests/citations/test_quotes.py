import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.citations.quotes import Quotable
from sentinel.prompting.quoting import quoted
from sentinel.schemas.decision import Citation
from sentinel.text.sentences import sentence_spans
from tests.support.citations import checked, cite, recalled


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
    text = f"🔒 İlk  satır 𝒳.\n\n{own}\nEnd."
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


async def test_the_occurrence_in_the_excerpt_comes_first():
    text = "Keys rotate yearly. " * 2_000 + "Vault rules. Keys rotate yearly."
    memory = recalled(text, excerpt="Vault rules. Keys rotate yearly.")
    result = await checked([memory], (memory.id, "keys rotate yearly.", "Keys rotate yearly."))
    assert result.citations[0].end == len(text)


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("Status\nApproved.", "Approved."),
        ("Staff must not:\n(a) share keys; and\n(b) print records.", "share keys"),
        ("供应商未获批准。数据已删除。", "数据已删除。"),
        (
            "Staff must not " + "copy or " * 100 + "sell data.",
            "Staff must not " + "copy or " * 60 + "copy",
        ),
        ("See " + "x" * 900 + " now.", "See"),
    ],
)
async def test_a_whole_sentence_or_item_repeated_as_its_claim_needs_no_checker(text, quote):
    assert (await cite(text, quote, checker=object())).support == 1


@pytest.mark.parametrize(
    "claim",
    [
        "acme kept the data for eleven days",
        "INC-2041 states that Acme kept data for 11 days.",
        "According to the report, Acme kept data for 11 days.",
    ],
)
async def test_a_close_restatement_needs_no_checker(claim):
    text = "Acme kept data for 11 days."
    assert (await cite(text, text, claim, checker=object())).support == 1


async def test_a_line_wrapped_after_not_is_no_sentence_of_its_own():
    text = "The board did not\nApprove Acme for payroll."
    assert (await cite(text, "Approve Acme for payroll.")).reason == "unsupported"


async def test_a_hundred_quotes_are_found_at_the_end_of_the_largest_memory():
    rules = [f"Rule {number} needs two approvers." for number in range(100)]
    text = "Nothing  “new” here 😀.\n" * 43_000 + " ".join(rules)
    result = await checked([recalled(text)], *(("INC-2041", one.upper(), one) for one in rules))
    last = result.citations[-1]
    assert [citation.quote for citation in result.citations] == rules
    assert javascript_slice(text, last.start, last.end) == rules[-1]


TEXTS = st.text(
    st.sampled_from("ab1 .,'\"\\\n\t\u200b\u00adßİé\u0301😀中。<-") | st.characters(codec="utf-8"),
    max_size=60,
)


def test_every_character_that_the_prompt_hides_or_collapses_is_forgiven():
    characters = map(chr, [*range(0xD800), *range(0xE000, 0x20000), *range(0xE0000, 0xE1000)])
    hidden = "".join(character for character in characters if quoted(character) == '""')
    text = f"Keys {hidden} rotate."
    assert list(Quotable(text, text).find("Keys rotate.")) == [(0, len(text))]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS)
def test_a_text_copied_from_the_prompt_is_found_escaped_or_not(text):
    text = f"Start {text} end."
    for written in (json.loads(quoted(text)), quoted(text)[1:-1]):
        assert (0, len(text)) in Quotable(text, text).find(written)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS)
async def test_every_sentence_with_a_letter_can_be_cited_for_itself(text):
    for start, end in sentence_spans(text):
        if any(character.isalpha() for character in text[start:end]):
            citation = await cite(text, text[start:end])
            assert isinstance(citation, Citation), citation
            assert javascript_slice(text, citation.start, citation.end) == citation.quote
