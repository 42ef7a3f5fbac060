"""A `memories` row as callers see it. Status is computed at read time, never stored."""

from typing import Any, TypeVar

from sentinel.db.database import Row
from sentinel.schemas.memory import Memory

AnyMemory = TypeVar("AnyMemory", bound=Memory)


def status_sql(now: str) -> str:
    return f"""CASE
        WHEN erased_at IS NOT NULL THEN 'erased'
        WHEN retracted_at IS NOT NULL THEN 'retracted'
        WHEN replaced_at IS NOT NULL OR superseded_from <= {now} THEN 'superseded'
        WHEN stands_until <= {now} THEN 'expired'
        ELSE 'active' END"""


def memory_columns(now: str) -> str:
    """`now` is the placeholder that holds the time, such as `$2`."""
    return f"""
        id, version, text, category, recorded_at, occurred_at, risk_level, tags, scopes, context,
        source, incident_id, supersedes, superseded_by, retraction_reason, decision_id, query_hash,
        NULL AS title, {status_sql(now)} AS status,
        CASE WHEN review_status = 'pending' THEN least(expires_at, grounds_end_at)
             ELSE expires_at END AS expires_at,
        CASE WHEN review_status <> 'pending' AND grounds_end_at <= {now} THEN 'reopened'
             ELSE review_status END AS review_status"""


def memory_from(row: Row, kind: type[AnyMemory], **more: Any) -> AnyMemory:
    return kind(**{name: row[name] for name in Memory.__struct_fields__}, **more)
