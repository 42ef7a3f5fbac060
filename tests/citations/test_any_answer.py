from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.citations import checked, recalled

TEXT = "Acme did not keep EU data for 11 days, unless INC-7 says so.\n- “Backups” 不得 leave."
pieces = st.tuples(st.integers(0, len(TEXT)), st.integers(0, len(TEXT))).map(
    lambda ends: TEXT[min(ends) : max(ends)]
)
written = pieces | st.text(max_size=30)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(quote=written, claim=written, summary=written)
@example(quote="keep EU data for 11 days", claim="", summary="No.")
async def test_whatever_a_model_writes_its_citation_gets_one_verdict(quote, claim, summary):
    result = await checked([recalled(TEXT)], ("INC-2041", quote, claim), summary=summary)

    assert len(result.citations) + len(result.rejected_citations) == 1
    assert all(one.quote in TEXT and one.claim.strip() for one in result.citations)
