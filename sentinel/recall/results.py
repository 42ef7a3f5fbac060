"""Turns a hit and its row into what callers get, from the clauses that the index keeps."""

from collections.abc import Sequence
from itertools import takewhile

from sentinel.db.database import Row
from sentinel.memory.entities import entities_of
from sentinel.memory.rows import memory_from
from sentinel.recall.search.blob import ClauseReader
from sentinel.recall.search.index import PASSAGES_PER_MEMORY
from sentinel.recall.search.types import Hit
from sentinel.schemas.memory import Recalled
from sentinel.text.clauses import Clause
from sentinel.text.excerpts import ClauseMatch, ExcerptedMemory, passage_of

# A decision is given all of a memory up to this size, and never loads the text of a longer one.
LONGEST_WHOLE = 1_500
_LONGEST_WHOLE_EXCERPT = 1_100
_MOST_QUALIFIERS = 16


def is_whole(hit: Hit) -> bool:
    return hit.clauses.characters <= LONGEST_WHOLE


def recalled(hit: Hit, row: Row) -> Recalled:
    memory = memory_from(row, Recalled, **_summary(hit, row, hit.clauses.open()))
    known = hit.clauses.entities
    memory.entities = entities_of(memory) if known is None else known
    # Those of a long one depend on its excerpt.
    if is_whole(hit):
        hit.clauses.entities = memory.entities
    return memory


def excerpted(hit: Hit, row: Row, *, opening: bool) -> ExcerptedMemory:
    """With `opening`, a long memory's first clauses are given too."""
    reader = hit.clauses.open()
    matches = [
        ClauseMatch(
            clause=reader.clause(position),
            similarity=round(similarity, 4),
            qualifiers=reader.qualifiers(position)[:_MOST_QUALIFIERS],
        )
        for position, similarity in hit.matches
    ]
    clauses = {
        each.position: each for match in matches for each in (match.clause, *match.qualifiers)
    }
    if opening or is_whole(hit):
        in_order = map(reader.clause, range(len(reader)))
        first = takewhile(lambda clause: clause.start < LONGEST_WHOLE, in_order)
        clauses |= {clause.position: clause for clause in first}
    return memory_from(
        row,
        ExcerptedMemory,
        **_summary(hit, row, reader),
        matches=[match for match in matches if match.clause.text],
        clauses=[clause for _, clause in sorted(clauses.items()) if clause.text],
        is_whole=is_whole(hit),
        margin=hit.margin,
    )


def _summary(hit: Hit, row: Row, reader: ClauseReader) -> dict[str, object]:
    best = [reader.clause(position) for position, _ in hit.matches[:PASSAGES_PER_MEMORY]]
    is_short = hit.clauses.characters <= _LONGEST_WHOLE_EXCERPT
    return {
        "similarity": round(hit.similarity, 4),
        "excerpt": row["text"].strip() if is_short else _stored(reader.window(best[0].position)),
        "passages": [passage_of(clause) for clause in best if clause.text],
    }


def _stored(clauses: Sequence[Clause]) -> str:
    """The stored text from the first of a run of clauses to the last."""
    return clauses[0].stored + "".join(clause.gap + clause.stored for clause in clauses[1:])
