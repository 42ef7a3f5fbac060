import signal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sentinel.cli.running import any_namespace_option, with_journal
from sentinel.errors import ConflictError

if TYPE_CHECKING:
    from sentinel.ledger.journal import Journal
    from sentinel.operations.archive import Manifest


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@any_namespace_option
def command(file: Path, namespace: str | None) -> None:
    """Write everything to one new file. Servers can keep running."""
    import asyncio

    from sentinel.operations.backup import back_up

    async def work(journal: "Journal") -> "Manifest":
        backup = asyncio.create_task(back_up(journal, file, namespace))
        for stop in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(stop) != signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(stop, backup.cancel)
        try:
            return await backup
        except asyncio.CancelledError:
            raise click.Abort from None

    if file.exists():
        raise ConflictError(f"{file} already exists. Choose another name.")
    manifest = with_journal(work, upgrade=False)
    click.echo(f"Backed up {manifest.contents()} to {file}.")
