from typing import TYPE_CHECKING

import click

from sentinel.cli.running import (
    any_namespace_option,
    json_option,
    namespace_option,
    print_json,
    with_journal,
)
from sentinel.cli.terminal import inert
from sentinel.errors import NotFoundError

if TYPE_CHECKING:
    from sentinel.access.keys import Key, NewKey
    from sentinel.ledger.journal import Journal

ROLES = click.Choice(["asker", "writer", "reviewer", "auditor", "admin"], case_sensitive=False)


@click.group("keys")
def command() -> None:
    """Create, list and revoke API keys."""


@command.command()
@namespace_option
@click.option("--name", required=True, metavar="WHO", help="Who its actions are recorded as.")
@click.option("--role", "roles", type=ROLES, required=True, multiple=True)
@click.option("--scope", "scopes", multiple=True, help="A scope that it holds; * holds them all.")
def create(namespace: str, **fields: object) -> None:
    """Print a new key, which is shown this once. Makes the namespace if it is new."""
    from sentinel.access.keys import KeyRequest, Keys
    from sentinel.schemas import codec
    from sentinel.schemas.caller import Caller

    request = codec.convert(fields, KeyRequest)

    async def work(journal: "Journal") -> "NewKey":
        await journal.create_namespace(namespace)
        return await Keys(journal).create(Caller.operator(namespace), request)

    click.echo(with_journal(work).key)


@command.command("list")
@any_namespace_option
@json_option
def list_keys(namespace: str | None, as_json: bool) -> None:
    """List keys, without their secrets."""
    import msgspec

    keys = with_journal(lambda journal: _keys(journal, namespace))
    if as_json:
        print_json([{"namespace": owner, **msgspec.structs.asdict(key)} for owner, key in keys])
        return
    for owner, key in keys:
        state = f"revoked {key.revoked_at.date()}" if key.revoked_at else "active"
        columns = [key.id, owner, key.name, ",".join(key.roles), ",".join(key.scopes) or "-", state]
        click.echo("\t".join(" ".join(inert(column).split()) for column in columns))


@command.command()
@click.argument("key_id")
@any_namespace_option
def revoke(key_id: str, namespace: str | None) -> None:
    """Revoke the key with this id, as `keys list` shows it."""
    from sentinel.access.keys import Keys
    from sentinel.schemas.caller import Caller

    async def work(journal: "Journal") -> "Key":
        for owner, key in await _keys(journal, namespace):
            if key.id == key_id:
                return await Keys(journal).revoke(Caller.operator(owner), key_id)
        raise NotFoundError("No key has that id. `sentinel keys list` shows the ids.")

    click.echo(inert(f"Revoked {with_journal(work).name}'s key {key_id}."))


async def _keys(journal: "Journal", namespace: str | None) -> "list[tuple[str, Key]]":
    from functools import partial

    from sentinel.access.keys import Keys
    from sentinel.db.paging import Paging, every_item
    from sentinel.schemas.caller import Caller

    return [
        (owner, key)
        for owner in await journal.namespaces(namespace)
        async for key in every_item(partial(Keys(journal).page, Caller.operator(owner)), Paging())
    ]
