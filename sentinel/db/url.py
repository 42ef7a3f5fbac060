"""Read a PostgreSQL URL as hosted services give it, with options that asyncpg doesn't know."""

import ssl
from typing import Any
from urllib.parse import parse_qsl, urlencode

CONNECT_TIMEOUT_SECONDS = 10

# These tune libpq or a provider's own client. asyncpg would send them to the server as settings.
_FOR_OTHER_CLIENTS = {
    "channel_binding",
    "connect_timeout",
    "fallback_application_name",
    "gssencmode",
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "load_balance_hosts",
    "pgbouncer",
    "sslcompression",
    "sslsni",
    "supa",
    "tcp_user_timeout",
}


def connect_arguments(url: str) -> dict[str, Any]:
    """Return what `asyncpg.connect` takes for the URL. A bad value raises `ValueError`."""
    address, _, query = url.partition("?")
    given = dict(parse_qsl(query))
    kept = {name: value for name, value in given.items() if name not in _FOR_OTHER_CLIENTS}
    if not (seconds := given.get("connect_timeout", "0")).isdecimal():
        raise ValueError("connect_timeout must be a whole number of seconds")
    if given.get("gssencmode") == "require":
        raise ValueError("gssencmode=require isn't supported; use sslmode=verify-full")
    arguments: dict[str, Any] = {"timeout": int(seconds) or CONNECT_TIMEOUT_SECONDS}
    # asyncpg can't bind the channel. Checking the certificate keeps out the same impostor.
    mode = given.get("sslmode", "prefer")
    must_bind = given.get("channel_binding") == "require" and not mode.startswith("verify")
    if must_bind and mode == "disable":
        raise ValueError("channel_binding=require needs TLS, which sslmode=disable turns off")
    if must_bind:
        kept["sslmode"] = "require"
    if kept.get("sslrootcert") == "system" or (must_bind and "sslrootcert" not in kept):
        kept.pop("sslrootcert", None)
        arguments["ssl"] = trusting_the_system = ssl.create_default_context()
        if "sslcert" in kept:
            trusting_the_system.load_cert_chain(
                kept["sslcert"], kept.get("sslkey"), kept.get("sslpassword")
            )
    return arguments | {"dsn": f"{address}?{urlencode(kept)}" if kept else address}
