from pathlib import Path

import click

from sentinel.cli.running import any_namespace_option, with_journal
from sentinel.errors import ConflictError


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@any_namespace_option
def command(file: Path, namespace: str | None) -> None:
    """Write everything to one new file. Servers can keep running."""
    from sentinel.operations.backup import back_up

    if file.exists():
        raise ConflictError(f"{file} already exists. Choose another name.")
    manifest = with_journal(lambda journal: back_up(journal, file, namespace), upgrade=False)
    click.echo(f"Backed up {manifest.contents()} to {file}.")
