"""The API's routes as Litestar handlers."""

from litestar.handlers import HTTPRouteHandler

from sentinel.api.endpoints import options_handler
from sentinel.api.router import all_endpoints
from sentinel.api.routes import browser, health, metrics


def all_handlers() -> list[HTTPRouteHandler]:
    """Build Litestar's handlers for the endpoints and for the routes outside any namespace."""
    plain = [browser.published_file, health.health, health.readiness, metrics.metrics]
    endpoints = all_endpoints()
    options = [
        options_handler(path, [one.method for one in endpoints if one.path == path])
        for path in dict.fromkeys(one.path for one in endpoints)
    ]
    return plain + options + [one.handler() for one in endpoints]
