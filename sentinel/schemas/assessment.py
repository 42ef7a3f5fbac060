"""The part of a decision that the model, or the precedent engine, writes."""

from typing import Annotated

from msgspec import Meta, Struct

from sentinel.schemas.fields import NOT_BLANK, Outcome, RiskLevel

_Paragraph = Annotated[str, Meta(pattern=NOT_BLANK, max_length=8_000)]
_Lines = Annotated[list[Annotated[str, Meta(max_length=2_000)]], Meta(max_length=50)]


class ClaimedCitation(Struct, forbid_unknown_fields=True):
    """One claim, and the words of one memory that support it."""

    memory_id: Annotated[str, Meta(max_length=1_000)]
    quote: Annotated[str, Meta(max_length=8_000)]
    claim: Annotated[str, Meta(max_length=8_000)]


# A model writes the fields in this order, so it quotes the rule before it concludes.
class Assessment(Struct, kw_only=True, forbid_unknown_fields=True):
    """An answer drawn from the organisation's history."""

    citations: Annotated[list[ClaimedCitation], Meta(max_length=100)]
    summary: _Paragraph
    outcome: Outcome = "undetermined"
    conditions: _Lines = []
    risk_level: RiskLevel
    confidence: Annotated[float, Meta(description="From 0, a guess, to 1.", ge=0, le=1)]
    recommendation: _Paragraph
    tradeoffs: Annotated[_Lines, Meta(description="What the recommendation costs.")]
    governance_flags: Annotated[
        list[Annotated[str, Meta(max_length=200)]],
        Meta(description="In snake_case.", max_length=50),
    ]
    searches: _Lines = []
