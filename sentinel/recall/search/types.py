"""What the store and the search index say to each other. Times are POSIX seconds."""

import math
from collections.abc import Collection
from typing import Literal, NamedTuple

from msgspec import Struct

from sentinel.recall.search.blob import StoredClauses
from sentinel.recall.search.vectors import Floats
from sentinel.schemas.fields import Category
from sentinel.schemas.recall import TagsMatch


class IndexEntry(Struct, kw_only=True):
    """One version of a memory. Applying an entry again replaces its state.

    `encoded` is what the encoder made of the text. It is empty once the memory is erased, and None
    where only the state changed or the text has yet to be encoded.
    """

    serial: int
    memory_id: str
    category: Category
    tags: list[str]
    scopes: list[str]
    # Who alone may read it; None for everyone in scope.
    audience: str | None = None
    live_from: float = -math.inf
    # -inf for an older version and a retracted one; inf where no end is in sight.
    live_until: float
    # -inf for an unreviewed decision; inf for a source record.
    unreviewed_from: float
    # When this policy expires leaving no successor; inf for everything else.
    missed_from: float
    encoded: bytes | None


class Filter(Struct, kw_only=True):
    """Which entries a search may return. All of it applies before the top-k cut.

    `standing` picks by state at `now`: `live` is `evidence` and `unreviewed` together, `missed`
    is expired policy with no successor, and `any` ignores state (for the past, with `serials`).
    """

    now: float
    # The reader's scopes; None holds them all.
    scopes: frozenset[str] | None
    # The reader's audiences; None holds them all.
    audiences: Collection[str] | None = None
    standing: Literal["live", "evidence", "unreviewed", "missed", "any"] = "live"
    tags: Collection[str] = ()
    tags_match: TagsMatch = "any"
    categories: Collection[Category] = ()
    serials: Collection[int] | None = None
    memory_ids: Collection[str] | None = None


class QueryTerms(NamedTuple):
    weights: dict[int, float]
    identifiers: set[int]
    names: set[int]
    named_ids: set[int]


class Query(Struct, kw_only=True):
    """What the encoder made of a question. Only the encoder and the index look inside."""

    vector: Floats
    # Where the model puts sentences that state a rule.
    rule_direction: Floats
    # Brings this model's cosines to the scale that scores and floors are set on.
    cosine_scale: float
    # False where the model doesn't know the script, so that only the terms can be trusted.
    is_readable: bool
    terms: QueryTerms


class Hit(Struct, kw_only=True):
    """A version that matched."""

    serial: int
    memory_id: str
    category: Category
    similarity: float
    # How far its closest passage is above the relevance floor, as a cosine.
    margin: float
    # The position and similarity of its best clauses, best first. At least one.
    matches: list[tuple[int, float]]
    clauses: StoredClauses

    @property
    def related(self) -> bool:
        return self.margin >= 0
