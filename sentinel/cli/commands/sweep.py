import click

from sentinel.cli.running import any_namespace_option, json_option, print_json, with_journal


@click.command("sweep")
@any_namespace_option
@json_option
def command(namespace: str | None, as_json: bool) -> None:
    """Record what has expired, and reopen the approvals that rested on it."""
    from sentinel.ttl.sweeper import sweep

    swept = with_journal(lambda journal: sweep(journal, namespace))
    if as_json:
        print_json(swept)
    else:
        click.echo(
            f"Expired: {swept.expired}  Expiring soon: {swept.expiring}  Reopened: {swept.reopened}"
        )
    if swept.failed:
        raise click.ClickException(f"The sweep failed in: {', '.join(swept.failed)}.")
