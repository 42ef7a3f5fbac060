from typing import TYPE_CHECKING

import click

from sentinel.cli.running import json_option, namespace_option, print_json, with_journal

if TYPE_CHECKING:
    from sentinel.ledger.journal import Journal
    from sentinel.memory.entities import Mention


@click.command("timeline")
@click.argument("name")
@namespace_option
@json_option
def command(name: str, namespace: str, as_json: bool) -> None:
    """List the memories that name a reference, control, vendor, team or site, oldest first."""
    from sentinel.cli.timeline_view import print_entry

    mentions = with_journal(lambda journal: _every_mention(journal, namespace, name))
    if as_json:
        print_json({"items": mentions})
        return
    for mention in mentions:
        print_entry(mention, mention.status)
    if not mentions:
        click.echo(f"No memory names {name!r}.")


async def _every_mention(journal: "Journal", namespace: str, name: str) -> "list[Mention]":
    from functools import partial

    from sentinel.db.paging import Paging, every_item
    from sentinel.memory.entities import entity_timeline
    from sentinel.schemas import codec
    from sentinel.schemas.caller import Caller

    await journal.namespaces(only=namespace)
    caller, name = Caller.operator(namespace), codec.convert({"name": name}, dict[str, str])["name"]
    read_page = partial(entity_timeline, journal, caller, name)
    return [mention async for mention in every_item(read_page, Paging())]
