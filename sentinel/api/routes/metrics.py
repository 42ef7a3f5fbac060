"""Prometheus metrics, for whoever holds SENTINEL_METRICS_TOKEN. Without one there are none."""

import asyncio
import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from litestar import Request, Response, get
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge

from sentinel.api.endpoints import PRIVATE
from sentinel.api.routes.health import database_checks
from sentinel.db.jobs import backlog, parked_jobs
from sentinel.errors import NotFoundError, UnauthenticatedError, UnavailableError
from sentinel.telemetry.metrics import exposition
from sentinel.wiring import Services


@dataclass
class _Readings:
    gauges: list[Gauge]

    def collect(self) -> Iterator[Gauge]:
        return iter(self.gauges)


@get("/metrics")
async def metrics(request: Request[Any, Any, Any]) -> Response[bytes]:
    services: Services = request.app.state.services
    if not (token := services.settings.metrics_token):
        raise NotFoundError("Metrics are off. Set SENTINEL_METRICS_TOKEN to turn them on.")
    scheme, _, sent = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secrets.compare_digest(sent.encode(), token.encode()):
        raise UnauthenticatedError("Send the metrics token in `Authorization: Bearer TOKEN`.")
    body = await asyncio.to_thread(exposition) + generate_latest(await _read_now(services))
    return Response(body, media_type="text/plain; version=0.0.4", headers=PRIVATE)


async def _read_now(services: Services) -> _Readings:
    checks = await database_checks(services)
    is_up = checks.get("database") != "down"
    is_shared = await services.limits.health() == "shared"
    jobs = Gauge("sentinel_jobs", "Jobs queued or running.", labels=["job"])
    late = Gauge("sentinel_job_wait_seconds", "Longest wait of a job that is due.", labels=["job"])
    parked = Gauge("sentinel_jobs_parked", "Jobs set aside after many failures.", labels=["job"])
    if is_up:
        with suppress(UnavailableError):
            async with services.database.connection() as connection:
                for name, count, wait_seconds in await backlog(connection):
                    jobs.add_metric([name], count)
                    late.add_metric([name], wait_seconds)
                for name, count in (await parked_jobs(connection)).items():
                    parked.add_metric([name], count)
    database = Gauge("sentinel_database_up", "Whether PostgreSQL answers.", is_up)
    limits = Gauge("sentinel_limits_shared", "Whether Redis holds the rate limits.", is_shared)
    storage = Gauge(
        "sentinel_storage_ok", "Whether there is room to write.", "storage" not in checks
    )
    return _Readings([database, storage, limits, jobs, late, parked])
