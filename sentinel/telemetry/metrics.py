"""Prometheus metrics, added up over a server's worker processes."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from prometheus_client import REGISTRY, CollectorRegistry, Gauge, generate_latest, multiprocess

_SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"

requests_in_flight = Gauge(
    "sentinel_requests_in_flight", "Requests being answered.", multiprocess_mode="livesum"
)
index_bytes = Gauge(
    "sentinel_index_bytes", "Memory that search indexes hold.", multiprocess_mode="livesum"
)


@contextmanager
def shared_by_workers() -> Iterator[None]:
    """Have the processes started inside keep their metrics in files that all of them read."""
    with tempfile.TemporaryDirectory(prefix="sentinel-metrics-") as folder:
        os.environ[_SHARED_FOLDER] = folder
        try:
            yield
        finally:
            del os.environ[_SHARED_FOLDER]


def exposition() -> bytes:
    if not (folder := os.environ.get(_SHARED_FOLDER)):
        return generate_latest(REGISTRY)
    for file in Path(folder).glob("gauge_live*.db"):
        try:
            os.kill(int(file.stem.rpartition("_")[2]), 0)
        except ProcessLookupError:
            file.unlink(missing_ok=True)
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
