"""The part of a decision that the model, or the precedent engine, writes."""

from typing import Annotated

from msgspec import Meta, Struct

from sentinel.schemas.fields import NOT_BLANK, Outcome, RiskLevel


class ClaimedCitation(Struct, forbid_unknown_fields=True):
    """One claim, and the words of one memory that support it."""

    memory_id: Annotated[str, Meta(description="The id of a history entry.", max_length=1_000)]
    quote: Annotated[
        str, Meta(description="Words copied exactly from that entry's text.", max_length=8_000)
    ]
    claim: Annotated[
        str, Meta(description="What the quote shows, adding nothing to it.", max_length=8_000)
    ]


class Assessment(Struct, forbid_unknown_fields=True):
    """An answer to a "should we...?" question, drawn from the organisation's history."""

    summary: Annotated[
        str,
        Meta(description="A short explanation of the answer.", pattern=NOT_BLANK, max_length=8_000),
    ]
    risk_level: Annotated[
        RiskLevel, Meta(description="The risk of going ahead; UNKNOWN with no ground for a rating.")
    ]
    confidence: Annotated[float, Meta(description="From 0 to 1.", ge=0, le=1)]
    recommendation: Annotated[
        str, Meta(description="What to do.", pattern=NOT_BLANK, max_length=8_000)
    ]
    tradeoffs: Annotated[
        list[Annotated[str, Meta(max_length=2_000)]],
        Meta(description="What following the recommendation costs or gives up.", max_length=50),
    ]
    governance_flags: Annotated[
        list[Annotated[str, Meta(max_length=200)]],
        Meta(description="Concerns for a governance team, in snake_case, if any.", max_length=50),
    ]
    citations: Annotated[list[ClaimedCitation], Meta(max_length=100)]
    outcome: Annotated[Outcome, Meta(description="About the proposed action.")] = "undetermined"
    conditions: Annotated[
        list[Annotated[str, Meta(max_length=2_000)]],
        Meta(description="What must hold, or who must approve.", max_length=50),
    ] = []
    searches: Annotated[
        list[Annotated[str, Meta(max_length=2_000)]],
        Meta(description="Up to three short queries for a rule that may govern this."),
    ] = []
