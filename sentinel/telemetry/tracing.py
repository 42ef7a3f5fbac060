"""Exports spans when the standard OTEL_* variables ask for it. No span carries a record's text."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.metadata import entry_points
from typing import Any

from opentelemetry import propagate, trace

from sentinel.errors import SetupError
from sentinel.settings import comma_separated

_tracer = trace.get_tracer("sentinel")


def wanted_exporters() -> list[Any]:
    """Return the classes of the exporters asked for. A collector's address alone asks for OTLP."""
    default = "otlp" if _otlp_variable("ENDPOINT") else "none"
    names = comma_separated(os.environ.get("OTEL_TRACES_EXPORTER") or default)
    return [_exporter(name) for name in names if name != "none"]


@contextmanager
def exporting_spans() -> Iterator[None]:
    if not (exporters := wanted_exporters()):
        yield
        return
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    resource = Resource.create()
    if str(resource.attributes["service.name"]).startswith("unknown_service"):
        resource = resource.merge(Resource({"service.name": "sentinel"}))
    provider = TracerProvider(resource=resource)
    for exporter in exporters:
        provider.add_span_processor(BatchSpanProcessor(exporter()))
    trace.set_tracer_provider(provider)
    try:
        yield
    finally:
        provider.shutdown()


def span(name: str, **options: Any) -> AbstractContextManager[trace.Span]:
    """Start a span that records no exception, whose message may quote a record."""
    if not _is_exporting():
        return nullcontext(trace.INVALID_SPAN)
    return _tracer.start_as_current_span(
        name, record_exception=False, set_status_on_exception=False, **options
    )


def request_span(headers: Mapping[bytes, bytes]) -> AbstractContextManager[trace.Span]:
    """Start a request's span, within the caller's trace if the request names one."""
    if not _is_exporting():
        return nullcontext(trace.INVALID_SPAN)
    sent = {name.decode("latin-1"): value.decode("latin-1") for name, value in headers.items()}
    return span("request", context=propagate.extract(sent), kind=trace.SpanKind.SERVER)


def _is_exporting() -> bool:
    """Say whether spans go anywhere, since even one that doesn't takes time."""
    return not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)


def _otlp_variable(name: str) -> str | None:
    variable = os.environ.get
    return variable(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or variable(f"OTEL_EXPORTER_OTLP_{name}")


def _exporter(name: str) -> Any:
    if name == "otlp":
        name = "otlp_proto_grpc" if _otlp_variable("PROTOCOL") == "grpc" else "otlp_proto_http"
    for installed in entry_points(group="opentelemetry_traces_exporter", name=name):
        return installed.load()
    raise SetupError(
        f"The trace exporter {name!r} is not installed. For OTLP over HTTP, install "
        "sentinel-decisions[otel]; to export nothing, set OTEL_TRACES_EXPORTER=none."
    )
