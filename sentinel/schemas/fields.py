"""Field types and limits that requests share."""

import re
from datetime import UTC, date, datetime
from typing import Annotated, Generic, Literal, Self, TypeVar

from msgspec import UNSET, Meta, Struct, UnsetType

MAX_BODY_BYTES = 16 * 1024 * 1024
MAX_MEMORY_CHARACTERS = 1_000_000
MAX_BATCH_MEMORIES = 1_000
MAX_QUESTION_CHARACTERS = 16_000
MAX_TOP_K = 100
MAX_FACTS_BYTES = 64 * 1024
MAX_FACTS_DEPTH = 16
MAX_SAFE_INTEGER = 2**53
MAX_PAGE_ITEMS = 200

NOT_BLANK = r"\S"
# `$` alone would let a trailing line break through, and `\Z` means nothing in JSON Schema.
ID_PATTERN = r"^[A-Za-z0-9._:()-]+$(?!\n)"
is_namespace = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}").fullmatch

MemoryId = Annotated[str, Meta(pattern=ID_PATTERN, max_length=128)]
Label = Annotated[str, Meta(pattern=NOT_BLANK, max_length=200)]
Labels = Annotated[list[Label], Meta(max_length=100)]
Line = Annotated[str, Meta(pattern=NOT_BLANK, max_length=2_000)]
Prose = Annotated[str, Meta(pattern=NOT_BLANK, max_length=MAX_QUESTION_CHARACTERS)]

RiskLevel = Literal["LOW", "MEDIUM", "HIGH", "CRITICAL", "UNKNOWN"]
RISK_RANK: dict[RiskLevel, int] = {"UNKNOWN": 0, "LOW": 1, "MEDIUM": 2, "HIGH": 3, "CRITICAL": 4}
Outcome = Literal["proceed", "do_not_proceed", "needs_approval", "undetermined"]
Category = Literal["incident", "policy", "decision", "finding", "note"]
ReviewStatus = Literal["not_required", "pending", "approved", "rejected", "corrected", "reopened"]
AWAITING_REVIEW: tuple[ReviewStatus, ...] = ("pending", "reopened")

# The database driver reads the calendar's very first and last microsecond as infinity.
_EARLIEST = datetime(1, 1, 1, microsecond=1, tzinfo=UTC)
_LATEST = datetime(9999, 12, 31, 23, 59, 59, 999_998, tzinfo=UTC)


class Instant(datetime):
    """A time as callers write it: any offset, or none or a bare date, which mean UTC."""

    @classmethod
    def of(cls, moment: date) -> Self:
        if not isinstance(moment, datetime):
            moment = datetime(moment.year, moment.month, moment.day, tzinfo=UTC)
        utc = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        utc = min(max(utc, _EARLIEST), _LATEST)
        return cls.combine(utc.date(), utc.timetz())

    @classmethod
    def parse(cls, written: object) -> Self:
        try:
            if isinstance(written, str):
                return cls.of(datetime.fromisoformat(written.upper()))
        except (ValueError, OverflowError):
            pass
        raise ValueError("Expected a date or time such as 2026-03-04 or 2026-03-04T09:30:00Z")


class Input(Struct, kw_only=True, forbid_unknown_fields=True):
    """What a caller sends: an unknown field is an error."""

    def __post_init__(self) -> None:
        """Let other threads run: a decoder holds the interpreter until it calls into Python."""


Item = TypeVar("Item")


class Page(Struct, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = None
    total: int | UnsetType = UNSET
