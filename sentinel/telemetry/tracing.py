"""Exports spans when the standard OTEL_* variables ask for it. No span carries a record's text."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import entry_points
from typing import Any

from opentelemetry import propagate, trace

from sentinel.errors import SetupError
from sentinel.settings import comma_separated

tracer = trace.get_tracer("sentinel")


def wanted_exporters() -> list[Any]:
    """Their classes. Naming a collector's address is enough to turn OTLP on."""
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


@contextmanager
def request_span(headers: Mapping[bytes, bytes]) -> Iterator[trace.Span]:
    """It joins the caller's trace, if the request names one."""
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        yield trace.INVALID_SPAN
        return
    sent = {name.decode("latin-1"): value.decode("latin-1") for name, value in headers.items()}
    with tracer.start_as_current_span(
        "request",
        context=propagate.extract(sent),
        kind=trace.SpanKind.SERVER,
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        yield span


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
