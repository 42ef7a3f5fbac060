"""Searching the queue by words or by flag, without reading all of it."""

import re

from sentinel.decisions.where_clause import WhereClause
from sentinel.reviews.queue_snapshot import QueueSnapshot

# With more decisions than this on every term, a walk down the queue soon fills a page.
MOST_CANDIDATES = 400
_MOST_TERMS = 8
# As `terms_of` cuts them. The index only narrows: what matches is decided on the text itself.
_TERM = re.compile(r"[a-z0-9]+")
_LONGEST_TERM = 40
_LITERAL = str.maketrans({mark: f"\\{mark}" for mark in "\\%_"})

_RAREST = f"""
    SELECT ids FROM unnest($2::text[], $3::text[], $4::text[]) AS wanted (kind, first, last),
    LATERAL (SELECT ARRAY(
        SELECT decision_id FROM decision_terms
        WHERE namespace = $1 AND field = kind AND term BETWEEN first AND last
        ORDER BY term, decision_id LIMIT {MOST_CANDIDATES + 1}) AS ids OFFSET 0) AS found
    WHERE cardinality(ids) <= {MOST_CANDIDATES} ORDER BY cardinality(ids) LIMIT 1
"""
_OPEN = "FROM decisions AS d WHERE namespace = $1 AND awaiting_since IS NOT NULL"


async def matters_matching(
    snapshot: QueueSnapshot, where: WhereClause, search: str | None, flag: str | None
) -> str:
    """Return the condition that an open decision of `entry.matter` has these words and flag."""
    terms = [term[:_LONGEST_TERM] for term in _TERM.findall((search or "").lower())]
    ranges = [("word", term, f"{term}~") for term in sorted(terms, key=len)[-_MOST_TERMS:]]
    ranges += [("flag", flag, flag)] if flag else []
    rarest = await snapshot.log.value(_RAREST, *zip(*ranges, strict=True)) if ranges else None
    patterns = [f"%{word.translate(_LITERAL)}%" for word in (search or "").split()]
    matches = where.all_of(
        {
            "id = ANY({})": rarest,
            "scopes <@ {}": snapshot.caller.scope_limit,
            "{} = ANY(governance_flags)": flag,
            "searchable(d) ILIKE ALL({})": patterns or None,
        }
    )
    if rarest is None:
        return f"EXISTS (SELECT {_OPEN} AND queue_matter = entry.matter AND {matches} OFFSET 0)"
    return f"matter = ANY(ARRAY(SELECT queue_matter {_OPEN} AND {matches}))"
