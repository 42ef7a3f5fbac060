"""One delivery for each event and webhook: queued with the event, listed, and replayed."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct

from sentinel.db.database import Transaction
from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.db.jobs import enqueue
from sentinel.db.paging import Pager, Paging
from sentinel.errors import NotFoundError
from sentinel.ledger.journal import Change, Journal
from sentinel.schemas.caller import Caller
from sentinel.schemas.clock import timed_id
from sentinel.schemas.fields import Label, Page
from sentinel.webhooks.subscriptions import TOPICS, Topic, enable_webhook

DELIVERY_JOB = "deliver_webhook"
DELIVERED_KEPT_FOR = timedelta(days=30)

DeliveryStatus = Literal["pending", "delivered", "failed"]

_DELIVERIES = """
    SELECT id, webhook_id, kind AS event, subject, at AS happened_at, status, attempts,
           last_attempt_at, last_error,
           (SELECT greatest(next_attempt_at, not_before) FROM webhooks
            WHERE namespace = $1 AND id = webhook_id AND status = 'pending') AS next_attempt_at
    FROM webhook_deliveries JOIN events USING (namespace)
    WHERE namespace = $1 AND number = event_number
"""


class Delivery(Struct, kw_only=True):
    """One event for one webhook. `id` is the `webhook-id` header of every attempt."""

    id: str
    webhook_id: str
    event: Topic
    subject: str
    happened_at: datetime
    status: DeliveryStatus
    attempts: int
    last_attempt_at: datetime | None
    last_error: str | None
    next_attempt_at: datetime | None


class DeliveryQuery(Paging, kw_only=True):
    status: DeliveryStatus | None = None
    webhook_id: Label | None = None


async def queue_deliveries(change: Change) -> None:
    events = [event for event in change.events if event.kind in TOPICS]
    if not events:
        return
    webhooks = await change.rows("SELECT id, events FROM webhooks WHERE namespace = $1")
    deliveries = [
        (f"{timed_id(change.now)}{event.number:x}", webhook["id"], event.number)
        for event in events
        for webhook in webhooks
        if event.kind in webhook["events"]
    ]
    if deliveries:
        await change.run_each("INSERT INTO webhook_deliveries VALUES ($1, $2, $3, $4)", deliveries)
        await _enqueue(change, [delivery[0] for delivery in deliveries])


async def deliveries_page(journal: Journal, caller: Caller, query: DeliveryQuery) -> Page[Delivery]:
    """List deliveries, newest first."""
    caller.require("admin")
    pager = Pager(query, f"{caller.namespace} deliveries")
    by_status = "status = $3" if query.status else "$3::text IS NULL"
    async with journal.database.transaction(caller.namespace) as transaction:
        rows = await transaction.rows(
            f"""{_DELIVERIES} AND id < $2 AND {by_status} AND ($4::text IS NULL OR webhook_id = $4)
                ORDER BY id DESC LIMIT $5""",
            *(pager.after or "~", query.status, query.webhook_id, pager.fetch),
        )
    return pager.page([Delivery(**row) for row in rows], lambda delivery: delivery.id)


async def get_delivery(journal: Journal, caller: Caller, delivery_id: str) -> Delivery:
    caller.require("admin")
    async with journal.database.transaction(caller.namespace) as transaction:
        return await _read(transaction, delivery_id)


async def replay_delivery(
    journal: Journal, caller: Caller, delivery_id: str, receipt: IdempotencyReceipt = UNKEYED
) -> Delivery:
    """Send a delivery now, even one that is waiting to be retried, and start its tries afresh."""
    caller.require("admin")
    async with journal.change(caller.namespace, caller.name) as change:
        await enable_webhook(change, (await _read(change, delivery_id)).webhook_id)
        await change.run(
            """UPDATE webhook_deliveries
               SET status = 'pending', attempts = 0, next_attempt_at = now()
               WHERE namespace = $1 AND id = $2""",
            delivery_id,
        )
        await _enqueue(change, [delivery_id])
        await receipt.record(change, delivery_id)
        return await _read(change, delivery_id)


async def forget_old_deliveries(transaction: Transaction, now: datetime) -> None:
    await transaction.run(
        "DELETE FROM webhook_deliveries WHERE namespace = $1 AND status = 'delivered' AND id < $2",
        timed_id(now - DELIVERED_KEPT_FOR),
    )


async def _read(transaction: Transaction, delivery_id: str) -> Delivery:
    if row := await transaction.row(f"{_DELIVERIES} AND id = $2", delivery_id):
        return Delivery(**row)
    raise NotFoundError(f"There is no delivery with the id {delivery_id!r}.")


async def _enqueue(change: Change, delivery_ids: list[str]) -> None:
    payloads = [{"namespace": change.namespace, "delivery_id": one} for one in delivery_ids]
    await enqueue(change.connection, DELIVERY_JOB, *payloads)
