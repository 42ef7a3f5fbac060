"""What commands share: the services, common options and JSON output."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

import click

if TYPE_CHECKING:
    from sentinel.wiring import Services

T = TypeVar("T")

namespace_option = click.option(
    "--namespace", "-n", required=True, metavar="NS", help="The organisation's namespace."
)
any_namespace_option = click.option(
    "--namespace", "-n", metavar="NS", help="Only this namespace. Default: every one."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def with_services(work: "Callable[[Services], Awaitable[T]]") -> T:
    import uvloop

    from sentinel.settings import Settings
    from sentinel.telemetry.logs import configure_logs
    from sentinel.wiring import open_services

    async def run() -> T:
        async with open_services(Settings.from_environment()) as services:
            return await work(services)

    configure_logs("CRITICAL")
    return uvloop.run(run())


def print_json(value: object) -> None:
    import msgspec

    from sentinel.schemas import codec

    click.echo(msgspec.json.format(codec.encode(value)))
