import click

from sentinel.cli.running import json_option, print_json
from sentinel.cli.terminal import inert
from sentinel.errors import SetupError


@click.command("doctor")
@json_option
def command(as_json: bool) -> None:
    """Check the database, embedder, model, Hindsight and Redis, and say how to mend each."""
    import asyncio

    from sentinel.operations.doctor import Finding, examine
    from sentinel.settings import Settings
    from sentinel.telemetry.logs import configure_logs

    async def show_each() -> list[Finding]:
        findings = []
        async for finding in examine(Settings.from_environment()):
            findings.append(finding)
            if not as_json:
                click.echo(inert(f"{finding.status:<8}{finding.part:<17}{finding.detail}"))
        return findings

    configure_logs("CRITICAL")
    findings = asyncio.run(show_each())
    if as_json:
        print_json(findings)
    if failed := [finding.part for finding in findings if finding.status == "failed"]:
        raise SetupError(f"Not working: {', '.join(failed)}.")
