"""A version of a memory: what was written, and what is stored beside it."""

from datetime import datetime

from msgspec import Struct, structs

from sentinel.db.database import Row
from sentinel.schemas import codec
from sentinel.schemas.fields import Category, ReviewStatus, RiskLevel

# Fields that versions were once hashed without. Left out while empty, they keep those hashes true.
_HASHED_ONLY_IF_SET = ("title", "starts_at")


def hashed_form(record: Struct) -> bytes:
    """Encode a version, or a memory as sent, as the JSON that its hash covers."""
    fields = structs.asdict(record)
    for name in _HASHED_ONLY_IF_SET:
        if fields.get(name) is None:
            fields.pop(name, None)
    return codec.encode(fields)


class Written(Struct, kw_only=True):
    """A version as written: the columns of these names, and what its event's digest covers."""

    id: str
    version: int
    recorded_at: datetime
    text: str
    category: Category
    occurred_at: datetime | None
    risk_level: RiskLevel | None
    tags: list[str]
    written_scopes: list[str]
    context: str | None = None
    source: str | None = None
    incident_id: str | None = None
    written_expires_at: datetime | None = None
    supersedes: str | None = None
    decision_id: str | None = None
    query_hash: str | None = None
    review_status: ReviewStatus | None = None
    title: str | None = None
    starts_at: datetime | None = None

    def sealed_text(self) -> str:
        return hashed_form(self).decode()


class NewVersion(Struct, kw_only=True):
    """A version to append. `previous` is the memory's row from `current_versions`, if any.

    One with nothing `encoded` is embedded when a search index first reads it.
    """

    written: Written
    encoded: bytes | None
    previous: Row | None
    content_hash: str | None = None
    retention_key: str | None = None
    grounds_end_at: datetime | None = None
    audience: str | None = None


def next_version(previous: Row | None) -> int:
    return int(previous["last_version"]) + 1 if previous else 1
