"""Which memories are due a notice of their expiry, and recording that they have had it."""

from datetime import datetime
from typing import Literal

from sentinel.db.database import Transaction
from sentinel.ledger.journal import Change

ExpiryNotice = Literal["expiring", "expired"]

# Ordered as its index is: after `IS NULL`, PostgreSQL would otherwise sort the whole backlog.
_DUE_A_NOTICE = """
    SELECT serial FROM memories
    WHERE namespace = $1 AND replaced_at IS NULL AND expiry_notice {notice} AND expires_at <= $2
    ORDER BY expiry_notice, expires_at LIMIT {limit:d}
"""
_NOTICE = """
    UPDATE memories
    SET expiry_notice = CASE WHEN expires_at <= $3 THEN 'expired' ELSE 'expiring' END
    WHERE namespace = $1 AND serial = ANY(ARRAY({due}))
    RETURNING id, version, expires_at, expiry_notice,
              coalesce(retracted_at, erased_at, withdrawn_at) IS NULL
              AND (superseded_from IS NULL OR superseded_from > expires_at) AS matters
"""


async def is_notice_due(transaction: Transaction, last: ExpiryNotice | None, by: datetime) -> bool:
    """Whether a memory whose last notice was `last` expires by that time."""
    return await transaction.value(_due_a_notice(last, 1), by) is not None


async def notice_expiries(
    change: Change, last: ExpiryNotice | None, by: datetime, limit: int
) -> list[ExpiryNotice]:
    """Give up to `limit` such memories their next notice. Return those that concern anyone."""
    rows = await change.rows(_NOTICE.format(due=_due_a_notice(last, limit)), by, change.now)
    given = [row for row in rows if row["matters"]]
    for row in given:
        change.record(
            "memory.expired" if row["expiry_notice"] == "expired" else "memory.expiring",
            row["id"],
            version=row["version"],
            expires_at=row["expires_at"],
        )
    return [row["expiry_notice"] for row in given]


def _due_a_notice(last: ExpiryNotice | None, limit: int) -> str:
    return _DUE_A_NOTICE.format(notice=f"= '{last}'" if last else "IS NULL", limit=limit)
