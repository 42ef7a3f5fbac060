"""A span and a timing for each stage of a decision. Neither carries a record's text."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from prometheus_client import Histogram

from sentinel.telemetry.tracing import span

Stage = Literal["recall", "prompt", "model", "citations", "commit"]

LATENCY_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)

_seconds = Histogram(
    "sentinel_stage_seconds", "Time in each stage.", ["stage"], buckets=LATENCY_BUCKETS
)


@contextmanager
def stage(name: Stage) -> Iterator[None]:
    with span(name), _seconds.labels(name).time():
        yield
