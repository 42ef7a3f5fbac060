"""What commands share: the services, common options and JSON output."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import click

if TYPE_CHECKING:
    from sentinel.ledger.journal import Journal
    from sentinel.settings import Settings
    from sentinel.wiring import Services

T = TypeVar("T")
Part = TypeVar("Part")

namespace_option = click.option(
    "--namespace", "-n", required=True, metavar="NS", help="The organisation's namespace."
)
any_namespace_option = click.option(
    "--namespace", "-n", metavar="NS", help="Only this namespace. Default: every one."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def with_services(work: "Callable[[Services], Awaitable[T]]", *, with_model: bool = True) -> T:
    """Run work that searches or embeds. With `with_model`, it may also ask the model."""
    from sentinel.wiring import open_services

    return _run(partial(open_services, with_model=with_model), work)


def with_journal(work: "Callable[[Journal], Awaitable[T]]", *, upgrade: bool = True) -> T:
    """Run work that needs only the database."""
    from sentinel.wiring import open_journal

    return _run(partial(open_journal, upgrade=upgrade), work)


def _run(
    open_part: "Callable[[Settings], AbstractAsyncContextManager[Part]]",
    work: Callable[[Part], Awaitable[T]],
) -> T:
    import uvloop

    from sentinel.settings import Settings
    from sentinel.telemetry.logs import configure_logs

    async def run() -> T:
        async with open_part(Settings.from_environment()) as part:
            return await work(part)

    configure_logs("CRITICAL")
    return uvloop.run(run())


def print_json(value: object) -> None:
    import msgspec

    from sentinel.schemas import codec

    click.echo(msgspec.json.format(codec.encode(value)))
