import json
import shlex
from datetime import timedelta
from typing import TYPE_CHECKING

import click

from sentinel.cli.running import with_services
from sentinel.cli.serving import base_url, check_address, host_option, port_option, serve

if TYPE_CHECKING:
    from sentinel.wiring import Services

QUESTION = "Should contractors get remote access without multi-factor authentication?"
LINK_LIFE = timedelta(hours=12)
CONNECT_A_MODEL = """\
With no model, Sentinel quotes the rule and leaves the yes or no to a reviewer. For Ollama, set:

  SENTINEL_MODEL=qwen3:8b SENTINEL_MODEL_URL=http://localhost:11434/v1

and run `sentinel doctor`. docs/models.md has the settings for hosted models."""


@click.command("demo")
@host_option
@port_option
@click.option("--no-serve", is_flag=True, help="Stop after printing the decisions.")
def command(host: str, port: int, no_serve: bool) -> None:
    """Seed a namespace with a fictional history, ask about it, and serve it."""
    from sentinel.db.location import database_url
    from sentinel.demo.example import allow_origin, example_page
    from sentinel.settings import Settings

    if not no_serve:
        check_address(host, port)
    with database_url(Settings.from_environment()):
        url = base_url(host, port)
        namespace, key = with_services(lambda services: _show(services, url, no_serve))
        if no_serve:
            return
        with example_page(url, namespace, key) as origin:
            allow_origin(origin)
            click.echo(f"\nAsk from a browser: {origin}/\nAPI reference: {url}/docs")
            serve(host, port)


async def _show(services: "Services", url: str, no_serve: bool) -> tuple[str, str]:
    from sentinel.access.keys import KeyRequest
    from sentinel.cli.decision_view import print_decision
    from sentinel.console.sessions import create_link
    from sentinel.demo.tour import seed, tour
    from sentinel.schemas.caller import Caller

    namespace = await seed(services)
    click.echo(f"The namespace {namespace!r} now holds a fictional company's history.")
    async for stop, decision in tour(services, namespace):
        click.secho(f"\n{stop.title}", bold=True, underline=True)
        print_decision(decision)

    request = KeyRequest(name="demo-app", roles=["asker", "writer"])
    key = (await services.keys.create(Caller.operator(namespace), request)).key
    body = shlex.quote(json.dumps({"question": QUESTION}))
    click.secho("\nAsk your own", bold=True, underline=True)
    if no_serve:
        click.echo("Start `sentinel serve`, then:")
    click.echo(
        f"\n  curl {url}/v1/namespaces/{namespace}/decisions -H 'Authorization: Bearer {key}' "
        f"-H 'Content-Type: application/json' -d {body}\n"
    )
    if services.model is None:
        click.echo(CONNECT_A_MODEL)

    reviewer = KeyRequest(name="demo-reviewer", roles=["reviewer", "admin"])
    link = await create_link(services.journal, namespace, reviewer, LINK_LIFE)
    click.secho("\nReview them in the console", bold=True, underline=True)
    click.echo(f"\n  {url}{link}\n\nThe link signs you in once. `sentinel sign-in` makes another.")
    return namespace, key
