from pathlib import Path

import click

from sentinel.cli.running import any_namespace_option


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@any_namespace_option
def command(file: Path, namespace: str | None) -> None:
    """Load a backup. Its namespaces must not be here already."""
    import asyncio

    from sentinel.db.location import database_url
    from sentinel.operations.restore import restore
    from sentinel.settings import Settings

    with database_url(Settings.from_environment()) as url:
        manifest = asyncio.run(restore(url, file, namespace))
    click.echo(f"Restored {manifest.contents()}, as of {manifest.made_at:%Y-%m-%d %H:%M} UTC.")
