"""The sweep records what time has ended, and tells people. Reads never wait for it."""

from datetime import timedelta

import structlog
from msgspec import Struct

from sentinel.access.credentials import forget_expired_credentials
from sentinel.db.idempotency import forget_old_keys
from sentinel.decisions.log import reopen_due
from sentinel.imports.uploads import forget_old_uploads
from sentinel.ledger.journal import SERVICE_ACTOR, Journal, UnknownNamespaceError
from sentinel.memory.expiry_notices import ExpiryNotice, is_notice_due, notice_expiries
from sentinel.telemetry.logs import fault_fields
from sentinel.webhooks.deliveries import forget_old_deliveries

EXPIRING_SOON = timedelta(days=30)
# Small, because a decision in the same namespace waits for the lock that each batch holds.
BATCH_MEMORIES = 100

_log = structlog.get_logger()


class Swept(Struct):
    """What a sweep recorded, and the namespaces where it failed."""

    expired: int = 0
    expiring: int = 0
    reopened: int = 0
    failed: list[str] = []


async def sweep(journal: Journal, only: str | None = None) -> Swept:
    """Sweep each namespace. One that fails is logged and listed, and the rest go on.

    Many may run at once: each batch claims its rows under the namespace's lock.
    """
    swept = Swept()
    for namespace in await journal.namespaces(only):
        try:
            await _sweep_namespace(journal, namespace, swept)
        except UnknownNamespaceError:
            continue  # Erased since it was listed.
        except Exception as error:
            _log.error("sweep_failed", namespace=namespace, **fault_fields(error))
            swept.failed.append(namespace)
    return swept


async def _sweep_namespace(journal: Journal, namespace: str, swept: Swept) -> None:
    await _notice_expiries(journal, namespace, None, EXPIRING_SOON, swept)
    await _notice_expiries(journal, namespace, "expiring", timedelta(), swept)
    swept.reopened += await reopen_due(journal, namespace)
    async with journal.database.transaction(namespace) as transaction:
        await forget_old_keys(transaction)
        await forget_old_uploads(transaction, journal.clock())
        await forget_old_deliveries(transaction, journal.clock())
        await forget_expired_credentials(transaction, journal.clock())


async def _notice_expiries(
    journal: Journal, namespace: str, last: ExpiryNotice | None, ahead: timedelta, swept: Swept
) -> None:
    while True:
        async with journal.database.transaction(namespace) as transaction:
            if not await is_notice_due(transaction, last, journal.clock() + ahead):
                return
        async with journal.change(namespace, SERVICE_ACTOR) as change:
            given = await notice_expiries(change, last, change.now + ahead, BATCH_MEMORIES)
        swept.expired += given.count("expired")
        swept.expiring += given.count("expiring")
