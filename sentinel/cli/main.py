"""The `sentinel` command. Commands import what they need when they run, so help is instant."""

import sys

import click

from sentinel.cli.commands import (
    ask,
    audit,
    backup,
    checkpoint,
    client,
    demo,
    doctor,
    erase,
    eval,
    import_,
    import_bank,
    keys,
    purge,
    reflect,
    reindex,
    restore,
    serve,
    sign_in,
    sweep,
    timeline,
    verify,
    worker,
)
from sentinel.cli.terminal import inert
from sentinel.errors import SentinelError

COMMANDS = [
    ask.command,
    audit.command,
    backup.command,
    checkpoint.command,
    client.command,
    demo.command,
    doctor.command,
    erase.command,
    eval.command,
    import_.command,
    import_bank.command,
    keys.command,
    purge.command,
    reflect.command,
    reindex.command,
    restore.command,
    serve.command,
    sign_in.command,
    sweep.command,
    timeline.command,
    verify.command,
    worker.command,
]


@click.group(commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sentinel-decisions")
def sentinel() -> None:
    """Answer "should we...?" from an organisation's own history, with proof for what is cited."""


def main() -> None:
    try:
        sys.exit(sentinel(prog_name="sentinel", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("Interrupted.", 130)
    except SentinelError as error:
        _fail(error.detail)
    except Exception as error:
        _fail(f"{type(error).__name__}: {error}")


def _fail(message: str, status: int = 1) -> None:
    click.echo(f"sentinel: {' '.join(inert(message).split())}", err=True)
    sys.exit(status)
