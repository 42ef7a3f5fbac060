"""The sweep records what time has ended, and tells people. Reads never wait for it."""

from datetime import timedelta

from msgspec import Struct

from sentinel.access.credentials import forget_expired_credentials
from sentinel.db.idempotency import forget_old_keys
from sentinel.decisions.validity import reopen_due
from sentinel.imports.uploads import forget_old_uploads
from sentinel.ledger.chain import EventKind
from sentinel.ledger.journal import SERVICE_ACTOR, Journal, UnknownNamespaceError
from sentinel.webhooks.deliveries import forget_old_deliveries

EXPIRING_SOON = timedelta(days=30)
# Small, because a decision in the same namespace waits for the lock that each batch holds.
BATCH_MEMORIES = 100

# Ordered as its index is: after `IS NULL`, PostgreSQL would otherwise sort the whole backlog.
_DUE = """
    SELECT serial FROM memories
    WHERE namespace = $1 AND replaced_at IS NULL AND expiry_notice {notice} AND expires_at <= $2
    ORDER BY expiry_notice, expires_at LIMIT {limit}
"""
_NOTICE = """
    UPDATE memories
    SET expiry_notice = CASE WHEN expires_at <= $3 THEN 'expired' ELSE 'expiring' END
    WHERE namespace = $1 AND serial = ANY(ARRAY({due}))
    RETURNING id, version, expires_at, expiry_notice,
              coalesce(retracted_at, erased_at) IS NULL
              AND (superseded_from IS NULL OR superseded_from > expires_at) AS matters
"""


class Swept(Struct):
    expired: int = 0
    expiring: int = 0
    reopened: int = 0


async def sweep(journal: Journal, only: str | None = None) -> Swept:
    """Safe to run many at once: each batch claims its rows under the namespace's lock."""
    swept = Swept()
    for namespace in await journal.namespaces(only):
        try:
            await _notice_expiries(journal, namespace, "IS NULL", EXPIRING_SOON, swept)
            await _notice_expiries(journal, namespace, "= 'expiring'", timedelta(), swept)
            swept.reopened += await reopen_due(journal, namespace)
        except UnknownNamespaceError:
            continue  # Erased since it was listed.
        async with journal.database.transaction(namespace) as transaction:
            await forget_old_keys(transaction)
            await forget_old_uploads(transaction, journal.clock())
            await forget_old_deliveries(transaction, journal.clock())
            await forget_expired_credentials(transaction, journal.clock())
    return swept


async def _notice_expiries(
    journal: Journal, namespace: str, notice: str, ahead: timedelta, swept: Swept
) -> None:
    while True:
        async with journal.database.transaction(namespace) as transaction:
            probe = _DUE.format(notice=notice, limit=1)
            if not await transaction.value(probe, journal.clock() + ahead):
                return
        async with journal.change(namespace, SERVICE_ACTOR) as change:
            sql = _NOTICE.format(due=_DUE.format(notice=notice, limit=BATCH_MEMORIES))
            for row in await change.rows(sql, change.now + ahead, change.now):
                if not row["matters"]:
                    continue
                has_expired = row["expiry_notice"] == "expired"
                kind: EventKind = "memory.expired" if has_expired else "memory.expiring"
                change.record(kind, row["id"], version=row["version"], expires_at=row["expires_at"])
                swept.expired += has_expired
                swept.expiring += not has_expired
