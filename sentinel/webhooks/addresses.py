"""Where a webhook may be sent: to public addresses, and to private ones that the operator lists."""

import asyncio
import re
import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from sentinel.errors import InvalidInputError
from sentinel.settings import Settings, comma_separated

Address = IPv4Address | IPv6Address
_HOST = re.compile(r"[\w.:-]+")


def checked_url(written: str, settings: Settings) -> httpx.URL:
    """Parse a URL and refuse what needs no look-up. `resolve` checks a name at each use."""
    try:
        url = httpx.URL(written)
        host = url.raw_host.decode()
    except (httpx.InvalidURL, UnicodeError) as error:
        raise InvalidInputError(f"url: {error}") from error
    if (
        url.scheme not in ("http", "https")
        or not _HOST.fullmatch(host)
        or not 0 < (url.port or 1) < 2**16
    ):
        raise InvalidInputError("url: Must be an http or https address")
    if url.userinfo:
        raise InvalidInputError("url: Must not hold a user name or password")
    is_localhost = f".{host.rstrip('.')}".endswith(".localhost")
    with suppress(OSError, UnicodeError):
        # The resolver, unlike `ip_address`, also reads spellings such as 2130706433 and 0x7f.1.
        literal = "127.0.0.1" if is_localhost else host
        found = socket.getaddrinfo(literal, None, flags=socket.AI_NUMERICHOST)
        _refuse_private(host, [ip_address(entry[4][0]) for entry in found], settings)
    return url


async def resolve(url: httpx.URL, settings: Settings) -> list[Address]:
    """Return the checked addresses to connect to: the name could give others next time."""
    host = url.raw_host.decode()
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))
    _refuse_private(host, addresses, settings)
    return addresses


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address) and (address.sixtofour or address.is_site_local):
        return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


def _refuse_private(host: str, addresses: list[Address], settings: Settings) -> None:
    allowed = comma_separated(settings.webhook_private_hosts.lower())
    for address in addresses:
        if not (is_public(address) or any(_covers(entry, host, address) for entry in allowed)):
            raise InvalidInputError(
                "url: That is a private address. The operator can allow it with "
                "SENTINEL_WEBHOOK_PRIVATE_HOSTS."
            )


def _covers(entry: str, host: str, address: Address) -> bool:
    try:
        return address in ip_network(entry, strict=False)
    except ValueError:
        return entry == host
