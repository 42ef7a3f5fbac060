from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from sentinel.schemas.fields import MAX_TOP_K, Category, Input, Instant, Labels, Prose
from sentinel.schemas.memory import Recalled

TagsMatch = Literal["any", "all", "any_strict", "all_strict"]
Profile = Literal["lookup", "context", "pattern"]


class RecallOptions(Input, kw_only=True):
    top_k: Annotated[int, Meta(ge=1, le=MAX_TOP_K)] = 5
    tags: Labels | None = None
    tags_match: Annotated[
        TagsMatch, Meta(description="Only the strict forms leave out untagged memories.")
    ] = "any"
    categories: list[Category] | None = None
    scopes: Annotated[Labels | None, Meta(description="Narrows the caller's own.")] = None
    profile: Annotated[Profile, Meta(description="`pattern` spreads its results over time.")] = (
        "context"
    )
    as_of: Annotated[
        Instant | None, Meta(description="What had happened and was in force then.")
    ] = None
    known_at: Annotated[Instant | None, Meta(description="What had been recorded by then.")] = None

    @property
    def is_about_the_past(self) -> bool:
        return self.as_of is not None or self.known_at is not None


class RecallRequest(RecallOptions, kw_only=True):
    query: Prose


class RecallResults(Struct):
    results: list[Recalled]


class TextToEncode(NamedTuple):
    """What the search index is built from, of one version of a memory."""

    id: str
    text: str
    title: str | None = None
