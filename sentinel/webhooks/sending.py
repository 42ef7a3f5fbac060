"""Send a delivery when it is due and its receiver is ready, and send test messages."""

from datetime import timedelta

from msgspec import Struct

from sentinel.db.database import Database, Row, Transaction
from sentinel.db.jobs import RetryLaterError
from sentinel.ledger.journal import Journal
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.schemas.clock import timed_id
from sentinel.settings import Settings
from sentinel.webhooks.messages import message_body
from sentinel.webhooks.posting import TIMEOUT_SECONDS, Reply, post_message
from sentinel.webhooks.subscriptions import enable_webhook, webhook_with_secret

RETRY_AFTER_SECONDS = (1, 5, 15, 60, 300, 1_800, 7_200, 21_600, 43_200)
LONGEST_WAIT_SECONDS = 43_200
# Slack's incoming webhooks take one message a second.
SECONDS_APART = {"standard": 0, "slack": 1}
DEFAULT_PUBLIC_URL = "http://127.0.0.1:8000"

_DISABLED = "The receiver answered 410, so its webhook is disabled."
# While one job has a delivery in hand, a twin from a replay or a takeover finds it not yet due.
_IN_HAND_FOR = timedelta(seconds=TIMEOUT_SECONDS + 2)
_LOCK_WEBHOOK = """
    SELECT FROM webhooks WHERE namespace = $1
      AND id = (SELECT webhook_id FROM webhook_deliveries WHERE namespace = $1 AND id = $2)
    FOR NO KEY UPDATE
"""
_PENDING = """
    SELECT delivery.id, webhook_id, url, secret, format, disabled_at, attempts,
           kind, subject, at, detail,
           date_part('epoch', greatest(next_attempt_at, not_before) - clock_timestamp()) AS due_in
    FROM webhook_deliveries AS delivery
    JOIN webhooks ON webhooks.namespace = $1 AND webhooks.id = webhook_id
    JOIN events ON events.namespace = $1 AND number = event_number
    WHERE delivery.namespace = $1 AND delivery.id = $2 AND status = 'pending'
"""
_AHEAD = """
    SELECT count(*) FROM webhook_deliveries
    WHERE namespace = $1 AND status = 'pending' AND id < $2 AND webhook_id = $3
      AND next_attempt_at <= now()
"""


class WebhookTest(Struct):
    """Whether the receiver took a test message, and if not, why."""

    delivered: bool
    error: str | None


async def deliver(database: Database, settings: Settings, namespace: str, delivery_id: str) -> None:
    """Make one attempt at a pending delivery. Raise `RetryLaterError` while it stays pending."""
    async with database.transaction(namespace) as transaction:
        delivery = await _take_in_hand(transaction, delivery_id)
    if delivery is None:
        return
    event = (delivery["kind"], delivery["subject"], delivery["at"], delivery["detail"])
    base_url = settings.public_url or DEFAULT_PUBLIC_URL
    body = message_body(delivery["format"], base_url, namespace, *event)
    reply = await post_message(delivery["url"], delivery["secret"], delivery_id, body, settings)
    async with database.transaction(namespace) as transaction:
        retry_seconds = await _record_attempt(transaction, delivery, reply)
    if retry_seconds is not None:
        raise RetryLaterError(retry_seconds)


async def send_test(journal: Journal, caller: Caller, webhook_id: str) -> WebhookTest:
    """Send a `webhook.test` message now. If it is taken, a disabled webhook is enabled again."""
    webhook = await webhook_with_secret(journal, caller, webhook_id)
    now, namespace = journal.clock(), caller.namespace
    messages = {
        "standard": {"type": "webhook.test", "timestamp": now, "data": {"namespace": namespace}},
        "slack": {"text": f"This is a test of a Sentinel webhook in `{namespace}`."},
    }
    body = codec.encode(messages[webhook.format]).decode()
    reply = await post_message(webhook.url, webhook.secret, timed_id(now), body, journal.settings)
    if reply.error is None:
        async with journal.database.transaction(namespace) as transaction:
            await enable_webhook(transaction, webhook_id)
    return WebhookTest(reply.error is None, reply.error)


async def _take_in_hand(transaction: Transaction, delivery_id: str) -> Row | None:
    """Return the delivery if it is to be sent now, and None if it is never to be."""
    await transaction.run(_LOCK_WEBHOOK, delivery_id)
    delivery = await transaction.row(_PENDING, delivery_id)
    if delivery is None:
        return None
    if delivery["disabled_at"]:
        await _give_up_on(transaction, delivery["webhook_id"])
        return None
    apart = SECONDS_APART[delivery["format"]]
    if delivery["due_in"] > 0:
        # Each waits for its own second, so that a long backlog doesn't wake whole every second.
        ahead = await transaction.value(_AHEAD, delivery_id, delivery["webhook_id"]) if apart else 0
        raise RetryLaterError(delivery["due_in"] + ahead * apart)
    await transaction.run(
        """UPDATE webhook_deliveries SET next_attempt_at = now() + $3
           WHERE namespace = $1 AND id = $2""",
        *(delivery_id, _IN_HAND_FOR),
    )
    await _hold_back(transaction, delivery["webhook_id"], apart)
    return delivery


async def _record_attempt(transaction: Transaction, delivery: Row, reply: Reply) -> float | None:
    """Store how an attempt went, and return the seconds until the next, if there is to be one."""
    asked_seconds = min(reply.wait_seconds, LONGEST_WAIT_SECONDS)
    apart = SECONDS_APART[delivery["format"]]
    await transaction.run(_LOCK_WEBHOOK, delivery["id"])
    await _hold_back(transaction, delivery["webhook_id"], max(asked_seconds, apart))
    retry_seconds = None
    if reply.error and not reply.is_gone and delivery["attempts"] < len(RETRY_AFTER_SECONDS):
        retry_seconds = max(RETRY_AFTER_SECONDS[delivery["attempts"]], asked_seconds)
    status = "pending" if retry_seconds else "failed" if reply.error else "delivered"
    await transaction.run(
        """UPDATE webhook_deliveries
           SET status = $3, attempts = attempts + 1, last_attempt_at = now(), last_error = $4,
               next_attempt_at = now() + $5
           WHERE namespace = $1 AND id = $2 AND status <> 'delivered'""",
        *(delivery["id"], status, _DISABLED if reply.is_gone else reply.error),
        timedelta(seconds=retry_seconds or 0),
    )
    if reply.is_gone:
        await _give_up_on(transaction, delivery["webhook_id"])
    return retry_seconds


async def _hold_back(transaction: Transaction, webhook_id: str, seconds: float) -> None:
    """Let no delivery go to the webhook for this long."""
    if seconds:
        await transaction.run(
            """UPDATE webhooks SET not_before = greatest(not_before, clock_timestamp() + $3)
               WHERE namespace = $1 AND id = $2""",
            *(webhook_id, timedelta(seconds=seconds)),
        )


async def _give_up_on(transaction: Transaction, webhook_id: str) -> None:
    """Disable the webhook, and fail its pending deliveries, which can still be replayed."""
    await transaction.run(
        """UPDATE webhooks SET disabled_at = now()
           WHERE namespace = $1 AND id = $2 AND disabled_at IS NULL""",
        webhook_id,
    )
    await transaction.run(
        """UPDATE webhook_deliveries SET status = 'failed', last_error = $3
           WHERE namespace = $1 AND status = 'pending' AND webhook_id = $2""",
        *(webhook_id, _DISABLED),
    )
