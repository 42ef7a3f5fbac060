from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from sentinel.schemas.fields import (
    AWAITING_REVIEW,
    MAX_BATCH_MEMORIES,
    MAX_MEMORY_CHARACTERS,
    NOT_BLANK,
    Category,
    Input,
    Instant,
    Label,
    Labels,
    Line,
    MemoryId,
    ReviewStatus,
    RiskLevel,
)

MemoryStatus = Literal[
    "active", "scheduled", "expired", "superseded", "withdrawn", "retracted", "erased"
]
LONGEST_TITLE = 300
Title = Annotated[str, Meta(pattern=NOT_BLANK, max_length=LONGEST_TITLE)]
MemoryText = Annotated[str, Meta(pattern=NOT_BLANK, max_length=MAX_MEMORY_CHARACTERS)]


class MemoryInput(Input, kw_only=True):
    """Something that the organisation knows. Only `text` is required."""

    id: MemoryId | None = None
    text: MemoryText
    category: Category = "note"
    occurred_at: Instant | None = None
    risk_level: RiskLevel | None = None
    tags: Labels | None = None
    scopes: Labels | None = None
    context: Line | None = None
    source: Line | None = None
    incident_id: Label | None = None
    expires_at: Instant | None = None
    supersedes: MemoryId | None = None
    title: Title | None = None


class MemoryBatch(Input):
    memories: Annotated[list[MemoryInput], Meta(min_length=1, max_length=MAX_BATCH_MEMORIES)]


class BatchResult(Struct):
    created: int
    updated: int
    unchanged: int
    ids: list[str]


class Memory(Struct, kw_only=True):
    """One version of a memory. The last three fields are set on a retained decision."""

    id: str
    version: int
    text: str
    category: Category
    status: MemoryStatus
    recorded_at: datetime
    title: str | None = None
    occurred_at: datetime | None = None
    risk_level: RiskLevel | None = None
    tags: list[str] = []
    scopes: list[str] = []
    context: str | None = None
    source: str | None = None
    incident_id: str | None = None
    expires_at: datetime | None = None
    supersedes: str | None = None
    superseded_by: str | None = None
    withdrawn_at: datetime | None = None
    retraction_reason: str | None = None
    decision_id: str | None = None
    query_hash: str | None = None
    review_status: ReviewStatus | None = None

    @property
    def is_unreviewed(self) -> bool:
        """An earlier assessment that no reviewer stands behind: context, not evidence."""
        return self.review_status in AWAITING_REVIEW


class Passage(Struct, kw_only=True):
    """A clause of a memory that matched. `start` and `end` count UTF-16 code units."""

    text: str
    start: int
    end: int
    heading: str | None = None
    lead_in: str | None = None


class Recalled(Memory, kw_only=True):
    """A memory that a search found. `excerpt` is the passage of its text that matched."""

    similarity: float
    excerpt: str
    passages: list[Passage] = []
    entities: list[str] = []
