import click

from sentinel.cli.running import any_namespace_option, json_option, print_json, with_services

_BANK_NOTES = {
    "none": "",
    "current": "  Hindsight: {synced} brought up to date, {refused} refused",
    "deleted": "  Hindsight: bank deleted",
    "left": "\n  Hindsight still holds a copy, which erasure can't reach from here. To delete it,"
    " set SENTINEL_HINDSIGHT_URL and run this with --delete-bank.",
}


@click.command("reindex")
@any_namespace_option
@click.option("--delete-bank", is_flag=True, help="Leave Hindsight: delete what it holds.")
@json_option
def command(namespace: str | None, delete_bank: bool, as_json: bool) -> None:
    """Move memories to the configured embedding model and recall engine."""
    from msgspec import structs

    from sentinel.cli.progress import progress_bar
    from sentinel.recall.reindex import reindex

    with progress_bar() as show:
        results = with_services(
            lambda services: reindex(
                *(services.journal, services.encoding, services.banks, namespace),
                delete_bank=delete_bank,
                on_progress=show,
            ),
            with_model=False,
        )
    if as_json:
        print_json(results)
        return
    for result in results:
        note = _BANK_NOTES[result.bank].format(**structs.asdict(result))
        click.echo(f"{result.namespace}  Encoded: {result.encoded}{note}")
