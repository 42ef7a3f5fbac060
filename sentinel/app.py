"""The web application."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from litestar import Litestar

from sentinel.access.groups import check_oidc_settings
from sentinel.api.admission import Admission
from sentinel.api.bodies import within_body_limits
from sentinel.api.cors import cors_config
from sentinel.api.handlers import all_handlers
from sentinel.api.observing import observed
from sentinel.background import running_in_background
from sentinel.console.router import console_handlers
from sentinel.console.routing import page_or_problem
from sentinel.event_loop import share_the_interpreter
from sentinel.mcp.server import mcp_handler
from sentinel.settings import Settings
from sentinel.telemetry.logs import configure_logs
from sentinel.wiring import open_services


def build_app(
    settings: Settings, lifespan: Callable[[Litestar], AbstractAsyncContextManager[None]]
) -> Litestar:
    """`lifespan` sets `state.services`."""
    check_oidc_settings(settings)
    app = Litestar(
        route_handlers=[*all_handlers(), *console_handlers(), mcp_handler()],
        exception_handlers={Exception: page_or_problem},
        cors_config=cors_config(settings),
        request_max_body_size=None,  # See `within_body_limits`.
        lifespan=[lifespan],
        openapi_config=None,
        logging_config=None,
    )
    app.state.admission = Admission(settings.max_requests_in_flight)
    app.asgi_handler = observed(within_body_limits(app.asgi_handler))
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
            share_the_interpreter()
            async with running_in_background(services):
                yield
                await app.state.admission.drain()

    return build_app(settings, lifespan)
