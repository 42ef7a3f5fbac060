import click

from sentinel.cli.running import json_option, print_json
from sentinel.cli.terminal import inert
from sentinel.errors import SetupError


@click.command("doctor")
@json_option
def command(as_json: bool) -> None:
    """Try the database, the models and each outside service, and say how to mend each."""
    import asyncio

    from sentinel.operations.doctor import Diagnosis, examine
    from sentinel.settings import Settings
    from sentinel.telemetry.logs import configure_logs

    async def show_each() -> list[Diagnosis]:
        diagnoses = []
        async for diagnosis in examine(Settings.from_environment()):
            diagnoses.append(diagnosis)
            if not as_json:
                click.echo(inert(f"{diagnosis.status:<8}{diagnosis.part:<17}{diagnosis.detail}"))
        return diagnoses

    configure_logs("CRITICAL")
    diagnoses = asyncio.run(show_each())
    if as_json:
        print_json(diagnoses)
    if failed := [diagnosis.part for diagnosis in diagnoses if diagnosis.status == "failed"]:
        raise SetupError(f"Not working: {', '.join(failed)}.")
