from pathlib import Path

import click


@click.command("client")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
@click.option("--force", is_flag=True, help="Replace files of the same names that aren't ours.")
def command(folder: Path, force: bool) -> None:
    """Write the JavaScript client, the web component and their types into FOLDER."""
    from sentinel.api.browser.files import browser_files

    files = {folder / name: text.encode() for name, text in browser_files().items()}
    for path, content in files.items():
        # Each file's first line marks it as ours, so an earlier version is replaced.
        if (
            not force
            and path.exists()
            and not path.read_bytes().startswith(content.splitlines()[0])
        ):
            raise click.ClickException(
                f"{path} exists and isn't Sentinel's. Choose another folder, or give --force."
            )
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        path.write_bytes(content)
        click.echo(path)
