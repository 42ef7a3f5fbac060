"""Every page of the console."""

from litestar.handlers import HTTPRouteHandler

from sentinel.console.assets import serve_asset
from sentinel.console.pages import (
    audits,
    decisions,
    erasures,
    evidence,
    governance,
    imports,
    keys,
    memories,
    memory_forms,
    overview,
    reviews,
    settings,
    sign_in,
    webhooks,
)

PAGES = [
    *audits.PAGES,
    *decisions.PAGES,
    *erasures.PAGES,
    *evidence.PAGES,
    *governance.PAGES,
    *imports.PAGES,
    *keys.PAGES,
    *memories.PAGES,
    *memory_forms.PAGES,
    *overview.PAGES,
    *reviews.PAGES,
    *settings.PAGES,
    *sign_in.PAGES,
    *webhooks.PAGES,
]


def console_handlers() -> list[HTTPRouteHandler]:
    """Build Litestar's handlers for the pages and their assets."""
    return [serve_asset, *(one.handler() for one in PAGES)]
