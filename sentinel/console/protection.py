"""What keeps other sites out: headers, cookies, CSRF tokens and safe redirects."""

import hmac
import re
from datetime import timedelta
from typing import Any

from litestar import Request
from litestar.datastructures import Cookie

from sentinel.errors import ForbiddenError

HOME = "/console"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}

_is_loopback = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?").fullmatch
_is_console_path = re.compile(
    r"/console(/(?!\.\.?(?:[/?]|$))[\w.:()~%-]+)*(\?[\w.~%+&=*-]*)?", re.A
).fullmatch


class Cookies:
    """Cookies are `Secure` and bound to the host, except over plain HTTP to this machine, where
    some browsers would drop them."""

    def __init__(self, request: Request[Any, Any, Any]) -> None:
        public_url = request.app.state.services.settings.public_url or ""
        self._sent = request.cookies
        self._is_secure = (
            request.scope["scheme"] == "https"
            or public_url.lower().startswith("https:")
            or not _is_loopback(request.headers.get("host", ""))
        )
        self.changed: list[Cookie] = []

    def get(self, name: str) -> str:
        return self._sent.get(self._full(name), "")

    def set(self, name: str, value: str, life: timedelta) -> None:
        cookie = Cookie(
            key=self._full(name),
            value=value,
            max_age=int(life.total_seconds()),
            secure=self._is_secure,
            httponly=True,
            samesite="lax",
        )
        self.changed.append(cookie)

    def clear(self, name: str) -> None:
        self.set(name, "", timedelta())

    def _full(self, name: str) -> str:
        return f"{'__Host-' if self._is_secure else ''}sentinel-{name}"


def derived(secret: str, purpose: str) -> str:
    return hmac.new(secret.encode(errors="replace"), purpose.encode(), "sha256").hexdigest()


def is_derived(presented: str, secret: str, purpose: str) -> bool:
    expected = derived(secret, purpose).encode()
    return bool(secret) and hmac.compare_digest(presented.encode(errors="replace"), expected)


def check_csrf(request: Request[Any, Any, Any], token: str, secret: str) -> None:
    if not secret:
        raise ForbiddenError(
            "The browser sent no cookie. The console needs cookies, and HTTPS unless it is "
            "opened on 127.0.0.1."
        )
    is_ours = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    if not (is_ours and is_derived(token, secret, "csrf")):
        raise ForbiddenError("This form is out of date, or came from another site. Reload it.")


def local_path(wanted: str | None) -> str:
    """`wanted` if it is a console page, and otherwise the first page."""
    return wanted if wanted and len(wanted) < 2_000 and _is_console_path(wanted) else HOME
