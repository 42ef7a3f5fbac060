"""The clauses of a memory that a decision works from."""

from msgspec import Struct

from sentinel.schemas.memory import Passage, Recalled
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
    # How far it is above the relevance floor, as a cosine. Beside a better match it may be below 0.
    margin: float = 0.0

    @property
    def shown_title(self) -> str | None:
        """The memory's title, or else the one that its text opens with."""
        return self.title or next((clause.title for clause in self.clauses), None)


def passage_of(clause: Clause) -> Passage:
    """A clause as the API reports it."""
    return Passage(
        text=clause.text,
        start=clause.utf16_offset(clause.start),
        end=clause.utf16_offset(clause.end),
        heading=clause.heading,
        lead_in=clause.lead_in,
    )
