from typing import TYPE_CHECKING

import click

from sentinel.cli.running import any_namespace_option, print_json, with_journal

if TYPE_CHECKING:
    from sentinel.ledger.journal import Journal


@click.command("checkpoint")
@any_namespace_option
def command(namespace: str | None) -> None:
    """Print each chain's head as JSON, to keep elsewhere for `verify --checkpoint`."""
    from sentinel.evidence.checkpoints import Checkpoint, take_checkpoint
    from sentinel.schemas.caller import Caller

    async def work(journal: "Journal") -> Checkpoint:
        names = await journal.namespaces(namespace)
        return await take_checkpoint(journal, *map(Caller.operator, names))

    print_json(with_journal(work))
