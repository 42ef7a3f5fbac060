from typing import Any

import click

from sentinel.cli.running import json_option, namespace_option, with_services


@click.command("import-bank")
@click.argument("bank")
@namespace_option
@click.option("--url", help="The Hindsight server. Default: SENTINEL_HINDSIGHT_URL.")
@click.option("--category", help="incident, policy, decision, finding or note (the default).")
@click.option("--scope", "scopes", multiple=True, help="A scope for every document.")
@click.option("--tag", "tags", multiple=True, help="A tag for every document.")
@click.option("--dry-run", is_flag=True, help="Show what would be imported, and write nothing.")
@json_option
def command(
    bank: str, namespace: str, url: str | None, dry_run: bool, as_json: bool, **fields: Any
) -> None:
    """Import the documents of a Hindsight bank as memories. The bank is only read."""
    from sentinel.cli.importing import import_listing, report
    from sentinel.imports.hindsight_bank import read_bank
    from sentinel.imports.options import ImportOptions
    from sentinel.imports.report import ImportResult
    from sentinel.schemas import codec
    from sentinel.wiring import Services

    options = codec.convert({name: value for name, value in fields.items() if value}, ImportOptions)

    async def run(services: Services) -> ImportResult:
        settings = services.settings
        listing = await read_bank(url or settings.hindsight_url, settings.hindsight_api_key, bank)
        return await import_listing(services, namespace, listing, options, dry_run=dry_run)

    report(with_services(run, with_model=False), as_json=as_json)
