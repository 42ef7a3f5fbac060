"""A namespace's webhooks. Only an admin sees them, since a URL is often a secret itself."""

import base64
import secrets
from datetime import datetime
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from sentinel.db.database import Row, Transaction
from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.db.paging import Pager, Paging
from sentinel.errors import ConflictError, NotFoundError
from sentinel.ledger.journal import Journal
from sentinel.schemas.caller import Caller
from sentinel.schemas.clock import timed_id
from sentinel.schemas.fields import Input, Line, Page
from sentinel.settings import Settings
from sentinel.webhooks.addresses import checked_url

MOST_WEBHOOKS = 20

Topic = Literal[
    "decision.flagged",
    "decision.reviewed",
    "decision.reopened",
    "memory.expiring",
    "memory.expired",
]
TOPICS: tuple[Topic, ...] = get_args(Topic)
Format = Literal["standard", "slack"]


class WebhookRequest(Input, kw_only=True):
    """A URL to send `events` to, by default all. `slack` sends a line of text and no data."""

    url: Line
    events: Annotated[list[Topic], Meta(min_length=1, max_length=len(TOPICS))] | None = None
    format: Format = "standard"


class Webhook(Struct, kw_only=True):
    """A receiver of events. A 410 from it sets `disabled_at`; a passed test or replay clears it."""

    id: str
    url: str
    events: list[Topic]
    format: Format
    created_at: datetime
    disabled_at: datetime | None


class NewWebhook(Webhook, kw_only=True):
    """A webhook with the `secret` that verifies the Standard Webhooks signature on each message."""

    secret: str


_COLUMNS = ", ".join(Webhook.__struct_fields__)


async def create_webhook(
    journal: Journal,
    settings: Settings,
    caller: Caller,
    request: WebhookRequest,
    receipt: IdempotencyReceipt = UNKEYED,
) -> NewWebhook:
    caller.require("admin")
    url = str(checked_url(request.url, settings))
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    async with journal.change(caller.namespace, caller.name) as change:
        if (
            await change.value("SELECT count(*) FROM webhooks WHERE namespace = $1")
            >= MOST_WEBHOOKS
        ):
            raise ConflictError(f"A namespace has at most {MOST_WEBHOOKS} webhooks.")
        webhook_id, events = timed_id(change.now), sorted(set(request.events or TOPICS))
        await change.run(
            "INSERT INTO webhooks VALUES ($1, $2, $3, $4, $5, $6, $7)",
            *(webhook_id, url, events, request.format, secret, change.now),
        )
        change.record("webhook.created", webhook_id, events=events)
        await receipt.record(change, webhook_id)
        return NewWebhook(**await _row(change, webhook_id, f"{_COLUMNS}, secret"))


async def webhook_with_secret(journal: Journal, caller: Caller, webhook_id: str) -> NewWebhook:
    caller.require("admin")
    async with journal.database.transaction(caller.namespace) as transaction:
        return NewWebhook(**await _row(transaction, webhook_id, f"{_COLUMNS}, secret"))


async def webhooks_page(journal: Journal, caller: Caller, paging: Paging) -> Page[Webhook]:
    caller.require("admin")
    pager = Pager(paging, f"{caller.namespace} webhooks")
    async with journal.database.transaction(caller.namespace) as transaction:
        rows = await transaction.rows(
            f"""SELECT {_COLUMNS} FROM webhooks WHERE namespace = $1 AND id > $2
                ORDER BY id LIMIT $3""",
            *(pager.after or "", pager.fetch),
        )
    return pager.page([Webhook(**row) for row in rows], lambda webhook: webhook.id)


async def delete_webhook(journal: Journal, caller: Caller, webhook_id: str) -> Webhook:
    caller.require("admin")
    async with journal.change(caller.namespace, caller.name) as change:
        webhook = Webhook(**await _row(change, webhook_id, _COLUMNS))
        await change.run("DELETE FROM webhooks WHERE namespace = $1 AND id = $2", webhook_id)
        change.record("webhook.deleted", webhook_id)
    return webhook


async def enable_webhook(transaction: Transaction, webhook_id: str) -> None:
    """Let deliveries go to the webhook at once, whatever its receiver said before."""
    await transaction.run(
        """UPDATE webhooks SET disabled_at = NULL, not_before = NULL
           WHERE namespace = $1 AND id = $2""",
        webhook_id,
    )


async def _row(transaction: Transaction, webhook_id: str, columns: str) -> Row:
    sql = f"SELECT {columns} FROM webhooks WHERE namespace = $1 AND id = $2"
    if row := await transaction.row(sql, webhook_id):
        return row
    raise NotFoundError(f"There is no webhook with the id {webhook_id!r}.")
