"""The clauses of a memory that a decision works from."""

from msgspec import Struct

from sentinel.schemas.memory import Recalled
from sentinel.text.clauses import Clause


class ClauseMatch(Struct, kw_only=True):
    """A clause that bears on a question. `similarity` is comparable across memories."""

    clause: Clause
    similarity: float
    # The neighbours, exceptions and definitions that it should be read with, most needed first.
    qualifiers: list[Clause] = []


class ExcerptedMemory(Recalled, kw_only=True):
    """A memory of a decision's history. It is never sent out, and a long one has no `text`."""

    # Best first.
    matches: list[ClauseMatch] = []
    # In reading order: all of a short record's, else the matches with their qualifiers.
    clauses: list[Clause] = []
    is_whole: bool = True
