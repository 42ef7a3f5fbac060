"""An import's progress bar and its report."""

from collections.abc import Sequence
from pathlib import Path

import click
from msgspec import structs

from sentinel.cli.progress import progress_bar
from sentinel.cli.running import print_json
from sentinel.cli.terminal import inert
from sentinel.errors import InvalidInputError
from sentinel.imports.options import ImportOptions
from sentinel.imports.reading import read_paths
from sentinel.imports.run import Import, ImportPreview, ImportResult, SourcePreview
from sentinel.schemas.caller import Caller
from sentinel.wiring import Services

MOST_SOURCES_SHOWN = 20


async def import_paths(
    services: Services,
    namespace: str,
    paths: Sequence[Path],
    options: ImportOptions,
    *,
    dry_run: bool,
) -> ImportResult:
    if not dry_run:
        await services.journal.create_namespace(namespace)
    run = Import(services.database, services.writer, Caller.operator(namespace), dry_run=dry_run)
    sources = read_paths(paths, options)
    with progress_bar() as show:
        async for source in run.of(sources):
            show(f"{source.name[-40:]}: {run.result.records:,} records", source.fraction_read(), 1)
    return run.result


def report(result: ImportResult, *, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        _print(result)
    if result.skipped and result.records == len(result.skipped):
        first = result.skipped[0]
        raise InvalidInputError(f"Nothing could be imported. {first.where}: {first.reason}")


def _print(result: ImportResult) -> None:
    heading = ""
    if isinstance(result, ImportPreview):
        heading = "Dry run: nothing was written. "
        for source in result.sources[:MOST_SOURCES_SHOWN]:
            click.echo(inert(_described(source)))
        if len(result.sources) > MOST_SOURCES_SHOWN:
            click.echo(f"...and {len(result.sources) - MOST_SOURCES_SHOWN} more; --json has all.")
    for skipped in result.skipped:
        click.echo(inert(f"Skipped {skipped.where}: {skipped.reason}"))
    click.echo(
        f"{heading}Created: {result.created}  Updated: {result.updated}  "
        f"Unchanged: {result.unchanged}  Skipped: {len(result.skipped)}"
    )


def _described(source: SourcePreview) -> str:
    lines = [source.name]
    for name, value in structs.asdict(source.mapping).items():
        if isinstance(value, dict):
            value = [f"{role} = {column}" for role, column in value.items()]
        if value:
            shown = "; ".join(value) if isinstance(value, list) else value
            lines.append(f"  {name.replace('_', ' ')}: {shown}")
    for sample in source.samples:
        when = sample.occurred_at.date() if sample.occurred_at else "undated"
        labels = ", ".join(filter(None, [str(when), sample.category, sample.risk_level]))
        lines.append(f"  > {sample.id} ({labels}): {' '.join(sample.text.split())[:400]}")
    return "\n".join([*lines, ""])
