"""What the store and the search index say to each other. Times are POSIX seconds."""

from collections.abc import Collection
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sentinel.schemas.fields import Category
from sentinel.schemas.recall import TagsMatch


class IndexEntry(Struct, kw_only=True):
    """One version of a memory. Applying an entry again replaces its state.

    `encoded` is what the encoder made of the text. It is None where the index already holds this
    serial and only the state changed, and empty once the memory is erased.
    """

    serial: int
    memory_id: str
    category: Category
    tags: list[str]
    scopes: list[str]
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
    standing: Literal["live", "evidence", "unreviewed", "missed", "any"] = "live"
    tags: Collection[str] = ()
    tags_match: TagsMatch = "any"
    categories: Collection[Category] = ()
    serials: Collection[int] | None = None
    memory_ids: Collection[str] | None = None


class Query(Struct, kw_only=True):
    """What the encoder made of a question. Only the encoder and the index look inside."""

    vector: NDArray[np.int8]
    # What the model gives two texts that have nothing in common.
    chance_cosine: float
    # False where the model doesn't know the script, so that only the terms can be trusted.
    is_readable: bool
    terms: NDArray[np.uint32]
    weights: NDArray[np.float32]
    is_identifier: NDArray[np.bool_]
    is_name: NDArray[np.bool_]
    named_ids: NDArray[np.uint32]


class Hit(Struct, kw_only=True):
    """A version that matched, with its best passage as `text[start:end]`."""

    serial: int
    memory_id: str
    category: Category
    start: int
    end: int
    similarity: float
    # Whether it is close enough to the query to belong in a decision's history.
    related: bool
