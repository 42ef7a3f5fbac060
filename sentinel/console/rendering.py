"""The templates, and the ways in which they write values."""

from collections.abc import Mapping
from datetime import date, datetime, timedelta
from functools import cache
from typing import get_args
from urllib.parse import quote, urlencode

import msgspec
from jinja2 import Environment

from sentinel.console import charts, document, passages
from sentinel.console.assets import asset_url
from sentinel.console.fields import fingerprint
from sentinel.schemas import codec
from sentinel.schemas.caller import Role
from sentinel.schemas.fields import RISK_RANK, Category, Outcome
from sentinel.text.markup import VisibleText
from sentinel.text.templates import templates_of
from sentinel.webhooks.subscriptions import Topic

_UNITS = {"day": timedelta(days=1), "hour": timedelta(hours=1), "minute": timedelta(minutes=1)}
_OUTCOMES: dict[Outcome, str] = {
    "proceed": "Go ahead",
    "do_not_proceed": "Don't go ahead",
    "needs_approval": "Needs approval",
    "undetermined": "Not decided",
}


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def address(path: str, query: Mapping[str, object] | None = None, **more: object) -> str:
    given = {name: value for name, value in {**(query or {}), **more}.items() if value is not None}
    return f"{path}?{urlencode(given)}" if given else path


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def span(length: timedelta) -> str:
    for unit, size in _UNITS.items():
        if abs(length) >= size:
            return counted(abs(length) // size, unit)
    return "under a minute"


def day(moment: date | None) -> str:
    return f"{moment.day} {moment:%b %Y}" if moment else "undated"


def minute(moment: datetime) -> str:
    return f"{day(moment)}, {moment:%H:%M} UTC"


def percent(rate: float | None) -> str:
    """Never rounds to none or all when it is neither."""
    if rate is None:
        return "No data"
    if 0 < rate < 0.01:
        return "<1%"
    return ">99%" if 0.99 < rate < 1 else f"{rate:.0%}"


def words(code: str) -> str:
    return code.replace("_", " ").capitalize()


def titled(text: str, titles: Mapping[str, str]) -> str:
    """Put each memory's title in place of its id."""
    return " ".join(f"“{titles[word]}”" if word in titles else word for word in text.split())


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most].rstrip()}…"


@cache
def _templates() -> Environment:
    templates = templates_of(
        "sentinel.console",
        **{one.__name__: one for one in (counted, span, day, minute, percent, words, titled, clip)},
        number="{:,}".format,
        segment=lambda text: quote(text, safe=""),
        as_json=lambda value: msgspec.json.format(codec.encode(value)).decode(),
        fingerprint=fingerprint,
        unmarked=lambda stored: VisibleText(stored).text,
    )
    templates.globals.update(
        address=address,
        asset_url=asset_url,
        around_quote=passages.around_quote,
        differences=passages.differences,
        opening=document.opening,
        risk_columns=charts.risk_columns,
        RISKS=sorted(RISK_RANK, key=lambda risk: -RISK_RANK[risk]),
        CATEGORIES=get_args(Category),
        OUTCOMES=_OUTCOMES,
        ROLES=get_args(Role),
        TOPICS=get_args(Topic),
    )
    return templates
