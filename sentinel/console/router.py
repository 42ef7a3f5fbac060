"""Every page of the console."""

from litestar.handlers import HTTPRouteHandler

from sentinel.console.assets import serve_asset
from sentinel.console.pages import (
    asking,
    audits,
    erasing,
    evidence,
    imports,
    memories,
    overview,
    reviewing,
    settings,
    sign_in,
    webhooks,
)

PAGES = [
    *asking.PAGES,
    *audits.PAGES,
    *erasing.PAGES,
    *evidence.PAGES,
    *imports.PAGES,
    *memories.PAGES,
    *overview.PAGES,
    *reviewing.PAGES,
    *settings.PAGES,
    *sign_in.PAGES,
    *webhooks.PAGES,
]


def console_handlers() -> list[HTTPRouteHandler]:
    """Build Litestar's handlers for the pages and their assets."""
    return [serve_asset, *(one.handler() for one in PAGES)]
