"""Gives each request an id, a log line and a timing."""

import re
import secrets
import time

import structlog
from litestar.enums import ScopeType
from litestar.types import ASGIApp, Message, Receive, Scope, Send
from prometheus_client import Histogram

from sentinel.telemetry.stages import LATENCY_BUCKETS

_is_request_id = re.compile(rb"[\w.-]{1,64}").fullmatch
_log = structlog.get_logger()
_seconds = Histogram(
    "sentinel_request_seconds",
    "Time to answer a request.",
    ["method", "route", "status"],
    buckets=LATENCY_BUCKETS,
)


def observed(app: ASGIApp) -> ASGIApp:
    async def observe(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != ScopeType.HTTP:
            return await app(scope, receive, send)
        sent_id = dict(scope["headers"]).get(b"x-request-id", b"")
        request_id = sent_id if _is_request_id(sent_id) else secrets.token_hex(8).encode()
        structlog.contextvars.bind_contextvars(request_id=request_id.decode())
        started, status = time.perf_counter(), 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *message["headers"],
                    (b"x-request-id", request_id),
                    (b"x-content-type-options", b"nosniff"),
                ]
            await send(message)

        try:
            return await app(scope, receive, send_with_id)
        finally:
            seconds = time.perf_counter() - started
            # The template, never the path: a path may hold a sign-in secret or a record's id.
            route = scope.get("path_template") or "unmatched"
            method = scope["method"] if route != "unmatched" else "any"
            _seconds.labels(method, route, status).observe(seconds)
            _log.info(
                "request", method=method, route=route, status=status, ms=round(seconds * 1e3, 1)
            )

    return observe
