"""A question about the past that needs judgement and decides nothing."""

from typing import Annotated

from msgspec import Meta, structs

from sentinel.schemas.decision import Decision, HistoryEntry, Question
from sentinel.schemas.fields import MAX_TOP_K
from sentinel.schemas.recall import Profile


class ReflectionQuestion(Question, kw_only=True):
    """A question about the history. It looks wider than a decision, and spreads over time."""

    top_k: Annotated[int, Meta(ge=1, le=MAX_TOP_K)] = 10
    profile: Profile = "pattern"


class TimelineEntry(HistoryEntry, kw_only=True):
    """`quotes` are the verified ones that the answer took from this memory."""

    quotes: list[str]


class Reflection(Decision, kw_only=True):
    """A decision's fields, and its history in date order, with the undated last."""

    timeline: list[TimelineEntry]


def reflection_of(decision: Decision) -> Reflection:
    """Add the timeline. It comes from the logged answer, so it shows only what erasure left."""
    timeline = [
        TimelineEntry(
            **structs.asdict(entry),
            quotes=[one.quote for one in decision.citations if one.memory_id == entry.id],
        )
        for entry in decision.history
    ]
    timeline.sort(key=lambda entry: (entry.occurred_at is None, entry.occurred_at, entry.id))
    return Reflection(**structs.asdict(decision), timeline=timeline)
