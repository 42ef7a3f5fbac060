from datetime import UTC, datetime

from sentinel.text.clauses import split_clauses
from sentinel.text.excerpts import ClauseMatch, ExcerptedMemory

NOW = datetime(2026, 6, 1, tzinfo=UTC)


def recalled(memory_id, text, *, matching=None, **fields):
    """A memory of a history. `matching` maps words of its clauses to their similarity."""
    usual = {"version": 1, "category": "note", "status": "active", "recorded_at": NOW}
    usual |= {"margin": 0.3}
    usual |= {"similarity": max(matching.values()) if matching else 0.7, "excerpt": text}
    clauses = split_clauses(text, fields.get("title"))
    scores = matching or {"": (usual | fields)["similarity"]}
    matches = [
        ClauseMatch(clause=clause, similarity=similarity)
        for words, similarity in scores.items()
        for clause in clauses
        if words in clause.text
    ]
    usual |= {"clauses": clauses, "matches": matches}
    return ExcerptedMemory(id=memory_id, text=text, **usual | fields)


def day(written):
    return datetime.fromisoformat(written).replace(tzinfo=UTC)
