"""The web application."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from litestar import Litestar
from litestar.config.cors import CORSConfig

from sentinel.api.admission import Admission
from sentinel.api.endpoints import all_handlers
from sentinel.api.observing import observed
from sentinel.background import running_in_background
from sentinel.console.routing import console_handlers, page_or_problem
from sentinel.models.fields import MAX_BODY_BYTES
from sentinel.settings import Settings, comma_separated
from sentinel.telemetry.logs import configure_logs
from sentinel.wiring import open_services


def build_app(
    settings: Settings, lifespan: Callable[[Litestar], AbstractAsyncContextManager[None]]
) -> Litestar:
    """`lifespan` sets `state.services`."""
    app = Litestar(
        route_handlers=[*all_handlers(), *console_handlers(settings)],
        exception_handlers={Exception: page_or_problem},
        cors_config=_cors(settings),
        request_max_body_size=MAX_BODY_BYTES,
        lifespan=[lifespan],
        openapi_config=None,
        logging_config=None,
    )
    app.state.admission = Admission(settings.max_requests_in_flight)
    app.asgi_handler = observed(app.asgi_handler)
    return app


def serving_app() -> Litestar:
    """What each server process runs."""
    settings = Settings.from_environment()
    configure_logs(settings.log_level)

    @asynccontextmanager
    async def lifespan(app: Litestar) -> AsyncIterator[None]:
        async with open_services(settings) as services:
            await asyncio.to_thread(services.encoding.encoder.load)
            app.state.services = services
            async with running_in_background(services):
                yield
                await app.state.admission.drain()

    return build_app(settings, lifespan)


def _cors(settings: Settings) -> CORSConfig | None:
    if not (origins := comma_separated(settings.cors_origins)):
        return None
    return CORSConfig(
        allow_origins=[origin.rstrip("/").lower() for origin in origins],
        allow_methods=["GET", "POST", "PATCH", "DELETE"],
        allow_headers=["Authorization", "Content-Type", "Idempotency-Key", "X-Request-Id"],
        expose_headers=["Retry-After", "X-Request-Id"],
    )
