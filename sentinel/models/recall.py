from typing import Annotated, Literal

from msgspec import Meta, Struct

from sentinel.models.fields import MAX_TOP_K, Category, Input, Instant, Labels, Prose
from sentinel.models.memory import Recalled

TagsMatch = Literal["any", "all", "any_strict", "all_strict"]
Profile = Literal["lookup", "context", "pattern"]


class RecallOptions(Input, kw_only=True):
    top_k: Annotated[int, Meta(ge=1, le=MAX_TOP_K)] = 5
    tags: Labels | None = None
    tags_match: TagsMatch = "any"
    categories: list[Category] | None = None
    scopes: Labels | None = None
    profile: Profile = "context"
    as_of: Instant | None = None
    known_at: Instant | None = None

    @property
    def is_about_the_past(self) -> bool:
        return self.as_of is not None or self.known_at is not None


class RecallRequest(RecallOptions, kw_only=True):
    query: Prose


class RecallResults(Struct):
    results: list[Recalled]
