"""A series is one target under one set of scopes. Each has its own lineage, so none leaks."""

import hashlib
from datetime import datetime

from sentinel.schemas import codec

FINDING_MEMORY_PREFIX = "audit-"


def series_of(target: str, scopes: list[str]) -> str:
    return hashlib.sha256(codec.encode([target, scopes])).hexdigest()[:16]


def memory_id_prefix(series: str) -> str:
    return f"{FINDING_MEMORY_PREFIX}{series}-"


def place_in_time(occurred_at: datetime | None, recorded_at: datetime) -> datetime:
    # A run dated in the future would otherwise outrank every real one, and can't be removed.
    return min(occurred_at or recorded_at, recorded_at)
