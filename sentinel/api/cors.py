"""Which other origins' pages may call the API."""

import re

from litestar.config.cors import CORSConfig

from sentinel.errors import SetupError
from sentinel.settings import Settings, comma_separated

_EVERY_ORIGIN = ["*"]
_MCP = ["MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"]
_is_origin = re.compile(r"[a-z][a-z0-9+.-]*://([a-z0-9._-]+|\[[0-9a-f:]+\])(:\d{1,5})?").fullmatch
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def cors_config(settings: Settings) -> CORSConfig | None:
    if not (listed := comma_separated(settings.cors_origins)):
        return None
    return CORSConfig(
        allow_origins=listed if listed == _EVERY_ORIGIN else [_origin(one) for one in listed],
        allow_methods=["GET", "POST", "PATCH", "DELETE"],
        allow_headers=["Authorization", "Content-Type", "Idempotency-Key", "X-Request-Id", *_MCP],
        expose_headers=["Content-Disposition", "Retry-After", "X-Request-Id"],
    )


def _origin(written: str) -> str:
    """Return the origin as a browser sends it.

    Litestar would read a `*` anywhere in it as a wildcard.
    """
    origin = written.lower().removesuffix("/")
    if not _is_origin(origin):
        raise SetupError(
            f"SENTINEL_CORS_ORIGINS is not valid. {written!r} is not an origin such as "
            "https://app.example. List each one in full; `*` may only stand alone."
        )
    return origin.removesuffix(_DEFAULT_PORTS.get(origin.partition(":")[0], ""))
