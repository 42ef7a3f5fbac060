from typing import TYPE_CHECKING, BinaryIO

import click

from sentinel.cli.running import any_namespace_option, json_option, print_json, with_journal
from sentinel.cli.terminal import inert
from sentinel.errors import InvalidInputError

if TYPE_CHECKING:
    from sentinel.evidence.checkpoints import Checkpoint
    from sentinel.evidence.findings import Verification


@click.command("verify")
@any_namespace_option
@click.option(
    "--checkpoint",
    "file",
    type=click.File("rb"),
    metavar="FILE",
    help="What `sentinel checkpoint` printed earlier. Each chain must still lead through it.",
)
@json_option
def command(namespace: str | None, file: BinaryIO | None, as_json: bool) -> None:
    """Check that no record was altered, removed, inserted or reordered."""
    from sentinel.evidence.verification import verify_installation

    kept = _read_checkpoint(file) if file else None
    reports = with_journal(lambda journal: verify_installation(journal, namespace, kept))
    failed = [report for report in reports if not report.ok]
    if as_json:
        print_json({"ok": not failed, "namespaces": reports})
    else:
        click.echo("\n".join(map(_described, reports)) or "There are no namespaces.")
    if failed:
        raise click.ClickException(f"In {failed[0].namespace}, {failed[0].problems[0]}")


def _read_checkpoint(file: BinaryIO) -> "Checkpoint":
    from sentinel.evidence.checkpoints import Checkpoint
    from sentinel.schemas import codec

    try:
        return codec.decode(file.read(), Checkpoint)
    except InvalidInputError as error:
        raise InvalidInputError(f"{file.name} is not a checkpoint. {error.detail}") from error


def _described(report: "Verification") -> str:
    if report.ok:
        return f"{report.namespace}: verified. Events: {report.event_count}"
    lines = [f"{report.namespace}: FAILED. Problems: {report.problem_count}", *report.problems]
    return "\n  ".join(" ".join(inert(str(line)).split()) for line in lines)
