"""One attempt at a delivery, signed in the Standard Webhooks format."""

import asyncio
import ssl
from functools import cache

import httpx
from standardwebhooks import Webhook

from sentinel.db.database import Database
from sentinel.db.jobs import RetryLaterError
from sentinel.errors import InvalidInputError
from sentinel.schemas.clock import utc_now
from sentinel.settings import Settings
from sentinel.webhooks.addresses import resolve
from sentinel.webhooks.messages import message_body

TIMEOUT_SECONDS = 10
RETRY_AFTER_SECONDS = (1, 5, 15, 60, 300, 1_800, 7_200, 21_600, 43_200)
DEFAULT_PUBLIC_URL = "http://127.0.0.1:8000"

_PENDING = """
    SELECT url, secret, format, kind, subject, at, detail, attempts
    FROM webhook_deliveries AS delivery
    JOIN webhooks ON webhooks.namespace = $1 AND webhooks.id = webhook_id
    JOIN events ON events.namespace = $1 AND number = event_number
    WHERE delivery.namespace = $1 AND delivery.id = $2 AND status = 'pending'
"""


async def deliver(database: Database, settings: Settings, namespace: str, delivery_id: str) -> None:
    async with database.transaction(namespace) as transaction:
        row = await transaction.row(_PENDING, delivery_id)
    if row is None:
        return
    event = (row["kind"], row["subject"], row["at"], row["detail"])
    body = message_body(row["format"], settings.public_url or DEFAULT_PUBLIC_URL, namespace, *event)
    now = utc_now()
    headers = {
        "content-type": "application/json",
        "webhook-id": delivery_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(row["secret"]).sign(delivery_id, now, body),
    }
    error = await _failure_of_post(httpx.URL(row["url"]), headers, body, settings)
    will_retry = error is not None and row["attempts"] < len(RETRY_AFTER_SECONDS)
    status = "pending" if will_retry else "failed" if error else "delivered"
    async with database.transaction(namespace) as transaction:
        await transaction.run(
            """UPDATE webhook_deliveries
               SET status = $3, attempts = attempts + 1, last_attempt_at = $4, last_error = $5
               WHERE namespace = $1 AND id = $2""",
            *(delivery_id, status, now, error),
        )
    if will_retry:
        raise RetryLaterError(RETRY_AFTER_SECONDS[row["attempts"]])


async def _failure_of_post(
    url: httpx.URL, headers: dict[str, str], body: str, settings: Settings
) -> str | None:
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            status = await _post(url, headers, body, settings)
    except InvalidInputError as refusal:
        return refusal.detail
    except TimeoutError:
        return f"The receiver didn't answer within {TIMEOUT_SECONDS} s."
    except (httpx.HTTPError, OSError, UnicodeError) as error:
        return f"The receiver can't be reached ({type(error).__name__})."
    return None if httpx.codes.is_success(status) else f"The receiver answered {status}."


async def _post(url: httpx.URL, headers: dict[str, str], body: str, settings: Settings) -> int:
    """No redirect is followed and no proxy used: either would get round the address check."""
    addresses = await resolve(url, settings)
    async with httpx.AsyncClient(verify=_trusted(), trust_env=False, timeout=None) as client:
        while True:
            try:
                async with client.stream(
                    "POST",
                    url.copy_with(host=str(addresses.pop(0))),
                    content=body,
                    headers=headers | {"host": url.netloc.decode()},
                    extensions={"sni_hostname": url.raw_host.decode()},
                ) as response:
                    return response.status_code
            except httpx.ConnectError:
                if not addresses:
                    raise


@cache
def _trusted() -> ssl.SSLContext:
    return ssl.create_default_context()
