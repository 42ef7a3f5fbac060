from typing import TYPE_CHECKING

import click

from sentinel.cli.commands.keys import ROLES
from sentinel.cli.running import namespace_option, with_journal

if TYPE_CHECKING:
    from sentinel.ledger.journal import Journal


@click.command("sign-in")
@namespace_option
@click.option("--name", required=True, metavar="WHO", help="Who its actions are recorded as.")
@click.option("--role", "roles", type=ROLES, required=True, multiple=True)
@click.option("--scope", "scopes", multiple=True, help="A scope that it holds; * holds them all.")
@click.option("--url", help="The server. Default: SENTINEL_PUBLIC_URL, or http://127.0.0.1:8000.")
def command(namespace: str, url: str | None, **fields: object) -> None:
    """Print a link that signs one person in to the console, once, within 15 minutes."""
    from sentinel.access.keys import KeyRequest
    from sentinel.console.sessions import create_link
    from sentinel.schemas import codec

    person = codec.convert(fields, KeyRequest)

    async def work(journal: "Journal") -> str:
        server = url or journal.settings.public_url or "http://127.0.0.1:8000"
        return server.rstrip("/") + await create_link(journal, namespace, person)

    click.echo(with_journal(work))
