from pathlib import Path
from typing import Any

import click

from sentinel.cli.running import json_option, namespace_option, with_services


def _pairs(_context: click.Context, _option: click.Parameter, given: tuple[str]) -> dict[str, str]:
    if any("=" not in pair for pair in given):
        raise click.BadParameter("Write it as NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in given)


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@namespace_option
@click.option("--category", help="incident, policy, decision, finding or note, for every record.")
@click.option("--scope", "scopes", multiple=True, help="A scope for every record.")
@click.option("--tag", "tags", multiple=True, help="A tag for every record.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    callback=_pairs,
    metavar="ROLE=NAME",
    help="The column that holds the id, date, title, body, severity, status, owner, rationale or "
    "link.",
)
@click.option(
    "--risk",
    "risk_levels",
    multiple=True,
    callback=_pairs,
    metavar="SEVERITY=LEVEL",
    help="The risk level that a severity stands for, such as P1=CRITICAL.",
)
@click.option("--sheet", help="The workbook's sheet to read.")
@click.option("--header-row", type=int, help="The header's row number, from 1.")
@click.option("--date-order", type=click.Choice(["day-first", "month-first", "year-first"]))
@click.option("--timezone", help="The zone of times that state none. Default: UTC.")
@click.option("--encoding", help="The file's text encoding, such as cp1250.")
@click.option("--source-name", help="Names the register or folder, whatever its path is.")
@click.option(
    "--missing",
    type=click.Choice(["withdraw", "keep"]),
    help="For policies whose files have gone. Default: withdraw, but ask first if many have.",
)
@click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")
@json_option
def command(
    paths: tuple[Path, ...], namespace: str, dry_run: bool, as_json: bool, **fields: Any
) -> None:
    """Import files, folders and zips as memories.

    Importing a folder again keeps it in step. Makes the namespace if it is new.
    """
    from sentinel.cli.importing import import_paths, report
    from sentinel.imports.options import ImportOptions
    from sentinel.schemas import codec

    options = codec.convert({name: value for name, value in fields.items() if value}, ImportOptions)
    result = with_services(
        lambda services: import_paths(services, namespace, paths, options, dry_run=dry_run),
        with_model=False,
    )
    report(result, as_json=as_json)
