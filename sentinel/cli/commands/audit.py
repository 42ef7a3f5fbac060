from typing import TYPE_CHECKING, Any, BinaryIO

import click

from sentinel.cli.running import json_option, namespace_option, print_json, with_services

if TYPE_CHECKING:
    from sentinel.schemas.caller import Caller
    from sentinel.wiring import Services


@click.command("audit")
@click.argument("target", required=False)
@namespace_option
@click.option("--run", "run_id", metavar="ID", help="Show this run, and not the target's latest.")
@click.option("--since", metavar="ID", help="Compare with this run, and not the one before.")
@click.option(
    "--post", "file", type=click.File("rb"), help="Record a run from JSON or SARIF. - is stdin."
)
@click.option("--raw", "is_raw", is_flag=True, help="The file is raw output, for the model.")
@click.option("--occurred-at", metavar="TIME", help="When the posted run happened.")
@click.option("--check", "checks_run", multiple=True, help="A check that the posted run ran.")
@click.option("--scope", "scopes", multiple=True, help="A scope for the posted run.")
@click.option("--tag", "tags", multiple=True, help="A tag for the posted run's findings.")
@json_option
def command(
    namespace: str,
    target: str | None,
    run_id: str | None,
    since: str | None,
    file: BinaryIO | None,
    is_raw: bool,
    as_json: bool,
    **fields: Any,
) -> None:
    """Show what audits found and what changed, or record a run.

    With no TARGET, every target's compliance and trend. With one, its latest run in detail.
    """
    from sentinel.audits.files import request_from_file
    from sentinel.audits.recorder import RunRecorder
    from sentinel.schemas.caller import Caller

    given = {name: value for name, value in fields.items() if value not in (None, ())}
    if file is None and (given or is_raw):
        raise click.UsageError("--raw, --occurred-at, --check, --scope and --tag go with --post.")
    if file and (run_id or since):
        raise click.UsageError("--run and --since don't go with --post.")
    if since and not (target or run_id):
        raise click.UsageError("--since takes a TARGET or --run to compare.")
    given |= {"target": target} if target else {}
    request = request_from_file(file, given, is_raw=is_raw) if file else None
    caller = Caller.operator(namespace)

    async def work(services: "Services") -> None:
        await services.journal.namespaces(namespace)
        if request:
            recorder = RunRecorder(
                services.journal, services.encoding, services.model, services.limits
            )
            run = await recorder.record(caller, request)
            if as_json:
                print_json(run)
            else:
                await _show_run(services, caller, run.id, None, as_json)
        elif run_id:
            await _show_run(services, caller, run_id, since, as_json)
        else:
            await _show_targets(services, caller, target, since, as_json)

    with_services(work, with_model=is_raw)


async def _show_targets(
    services: "Services", caller: "Caller", name: str | None, since: str | None, as_json: bool
) -> None:
    from functools import partial

    from sentinel.audits.reader import TargetQuery, targets_page
    from sentinel.cli.audit_view import target_lines
    from sentinel.db.paging import every_item
    from sentinel.errors import NotFoundError

    read_page = partial(targets_page, services.journal, caller)
    targets = [one async for one in every_item(read_page, TargetQuery(target=name))]
    if name and not targets:
        raise NotFoundError(f"There is no audit of {name!r}. Leave it out to list the targets.")
    if name and len(targets) == 1:
        await _show_run(services, caller, targets[0].latest.audit_id, since, as_json)
    elif since:
        raise click.UsageError(f"{name!r} is audited under several scopes. Choose with --run.")
    elif as_json:
        print_json(targets)
    else:
        shown = "\n\n".join("\n".join(target_lines(one)) for one in targets)
        click.echo(shown or "No audit runs yet. Record one with --post FILE.")


async def _show_run(
    services: "Services", caller: "Caller", run_id: str, since: str | None, as_json: bool
) -> None:
    from sentinel.audits.reader import compare_runs, run_checks, target_of_run
    from sentinel.cli.audit_view import run_lines

    comparison = await compare_runs(services.journal, caller, run_id, since)
    if as_json:
        print_json(comparison)
        return
    checks = await run_checks(services.journal, caller, comparison.id)
    target = await target_of_run(services.journal, caller, run_id)
    click.echo("\n".join(run_lines(comparison, checks, target)))
