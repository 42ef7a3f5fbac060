"""Gives each request an id, a log line, a timing and a span."""

import re
import secrets
import time
from http import HTTPStatus

import structlog
from litestar.enums import ScopeType
from litestar.types import ASGIApp, HTTPScope, Message, Receive, Scope, Send
from opentelemetry.trace import Span, StatusCode
from prometheus_client import Histogram

from sentinel.telemetry.metrics import requests_in_flight
from sentinel.telemetry.stages import LATENCY_BUCKETS
from sentinel.telemetry.tracing import request_span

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
        headers = dict(scope["headers"])
        sent_id = headers.get(b"x-request-id", b"")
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

        with request_span(headers) as span:
            requests_in_flight.inc()
            try:
                return await app(scope, receive, send_with_id)
            finally:
                requests_in_flight.dec()
                _record(scope, span, request_id.decode(), status, time.perf_counter() - started)

    return observe


def _record(scope: HTTPScope, span: Span, request_id: str, status: int, seconds: float) -> None:
    # The template, never the path: a path may hold a sign-in secret or a record's id.
    route = scope.get("path_template") or "unmatched"
    method = scope["method"] if route != "unmatched" else "any"
    _seconds.labels(method, route, status).observe(seconds)
    _log.info("request", method=method, route=route, status=status, ms=round(seconds * 1e3, 1))
    if span.is_recording():
        span.update_name(f"{method} {route}")
        span.set_attribute("http.request.method", method)
        span.set_attribute("http.route", route)
        span.set_attribute("http.response.status_code", status)
        span.set_attribute("sentinel.request_id", request_id)
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            span.set_status(StatusCode.ERROR)
