"""One POST to a receiver, signed in the Standard Webhooks format."""

import asyncio
import ssl
from functools import cache
from typing import NamedTuple

import httpx
from standardwebhooks import Webhook

from sentinel.errors import InvalidInputError
from sentinel.schemas.clock import utc_now
from sentinel.settings import Settings
from sentinel.text.retry_after import retry_after_seconds
from sentinel.webhooks.addresses import resolve

TIMEOUT_SECONDS = 10


class Reply(NamedTuple):
    """How a POST went. `error` is None if the receiver took it, and `is_gone` means a 410."""

    error: str | None
    wait_seconds: float = 0
    is_gone: bool = False


async def post_message(
    url: str, secret: str, message_id: str, body: str, settings: Settings
) -> Reply:
    now = utc_now()
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, now, body),
    }
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            response = await _post(httpx.URL(url), headers, body, settings)
    except InvalidInputError as refusal:
        return Reply(refusal.detail)
    except TimeoutError:
        return Reply(f"The receiver didn't answer within {TIMEOUT_SECONDS} s.")
    except (httpx.HTTPError, OSError, UnicodeError) as error:
        return Reply(f"The receiver can't be reached ({type(error).__name__}).")
    if response.is_success:
        return Reply(None)
    return Reply(
        f"The receiver answered {response.status_code}.",
        retry_after_seconds(response.headers.get("retry-after", "")) or 0,
        response.status_code == httpx.codes.GONE,
    )


async def _post(
    url: httpx.URL, headers: dict[str, str], body: str, settings: Settings
) -> httpx.Response:
    """Return the response with its body unread.

    No redirect is followed and no proxy used: either would get round the address check.
    """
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
                    return response
            except httpx.ConnectError:
                if not addresses:
                    raise


@cache
def _trusted() -> ssl.SSLContext:
    return ssl.create_default_context()
