"""An import's progress bar and its report."""

import asyncio
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from msgspec import structs

from sentinel.cli.progress import progress_bar
from sentinel.cli.running import print_json
from sentinel.cli.terminal import inert
from sentinel.errors import InvalidInputError
from sentinel.imports.departures import ConfirmationNeededError
from sentinel.imports.listing import Listing, list_paths
from sentinel.imports.options import ImportOptions
from sentinel.imports.report import ImportPreview, ImportResult, SourcePreview
from sentinel.imports.run import Import, import_turn
from sentinel.schemas.caller import Caller
from sentinel.wiring import Services

MOST_SHOWN = 20


async def import_paths(
    services: Services,
    namespace: str,
    paths: Sequence[Path],
    options: ImportOptions,
    *,
    dry_run: bool,
) -> ImportResult:
    """Import files from disk."""
    return await import_listing(services, namespace, list_paths(paths), options, dry_run=dry_run)


async def import_listing(
    services: Services, namespace: str, listing: Listing, options: ImportOptions, *, dry_run: bool
) -> ImportResult:
    """Import what is listed. At a terminal, ask before withdrawing much of a folder."""
    caller = Caller.operator(namespace)
    if dry_run:
        return await _run(Import(services.writer, caller, options, dry_run=True), listing)
    await services.journal.create_namespace(namespace)
    while True:
        try:
            async with import_turn(services.database, namespace) as is_my_turn:
                if is_my_turn:
                    return await _run(Import(services.writer, caller, options), listing)
            await asyncio.sleep(1)
        except ConfirmationNeededError as question:
            if not (sys.stdin.isatty() and _is_confirmed(question)):
                raise
            options = structs.replace(options, missing="withdraw")


async def _run(run: Import, listing: Listing) -> ImportResult:
    with progress_bar() as show:
        async for name, fraction in run.of(listing, on_disk=True):
            show(f"{name[-40:]}: {run.result.records:,} records", fraction, 1)
    return run.result


def _is_confirmed(question: ConfirmationNeededError) -> bool:
    for line in _some("Gone", question.titles):
        click.echo(inert(line), err=True)
    return click.confirm(f"{question.finding} Withdraw them?", err=True)


def report(result: ImportResult, *, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        for line in _lines(result):
            click.echo(inert(line))
    if result.skipped and not (result.records or result.withdrawn or result.held_back):
        first = result.skipped[0]
        raise InvalidInputError(f"Nothing could be imported. {first.where}: {first.reason}")


def _lines(result: ImportResult) -> Iterator[str]:
    def named(memory_id: str) -> str:
        title = result.titles.get(memory_id)
        return f"{title[:80]} ({memory_id})" if title else memory_id

    if isinstance(result, ImportPreview):
        yield from map(_described, result.sources[:MOST_SHOWN])
        if (more := len(result.sources) - MOST_SHOWN) > 0:
            yield f"...and {more:,} more; --json has all."
    yield from (f"Note on {one.where}: {one.note}" for one in result.notes)
    yield from (f"Skipped {one.where}: {one.reason}" for one in result.skipped)
    yield from _some("Added", [*map(named, result.added)], result.created)
    yield from _some(
        "Changed", [*map(named, result.changed)], result.updated - len(result.restored)
    )
    for pair in result.replaced:
        start = result.starts.get(pair.new)
        when = f"To be replaced on {start.date()}" if start else "Replaced"
        yield f"{when}: {named(pair.old)} by {named(pair.new)}"
    yield from (f"Waits until {at.date()}: {named(one)}" for one, at in result.starts.items())
    yield from _some("Restricted", [*map(named, result.restricted)])
    yield from (f"Restored: {named(one)}" for one in result.restored)
    yield from (f"Withdrawn: {named(one)}" for one in result.withdrawn)
    yield from _some("Has left its source, and is kept", [*map(named, result.gone)])
    yield from (f"Reopens the ruling on decision {one}" for one in result.reopened)
    if result.categories:
        yield "Categories: " + ", ".join(f"{name} {n:,}" for name, n in result.categories.items())
    for one in result.readers[:MOST_SHOWN]:
        who = f"those who hold {' and '.join(one.scopes)}" if one.scopes else "everyone"
        yield f"Readable by {who}: {one.records:,}"
    if result.needs_confirmation:
        yield "So many policies have gone that the import will stop and ask. See --missing."
    yield (
        f"{'Dry run: nothing was written. ' if isinstance(result, ImportPreview) else ''}"
        f"Created: {result.created}  Updated: {result.updated}  "
        f"Unchanged: {result.unchanged}  Skipped: {len(result.skipped)}"
    )


def _some(label: str, names: list[str], count: int = 0) -> Iterator[str]:
    yield from (f"{label}: {name}" for name in names[:MOST_SHOWN])
    if (more := max(count, len(names)) - MOST_SHOWN) > 0:
        yield f"{label}: {more:,} more"


def _described(source: SourcePreview) -> str:
    lines = [source.name]
    for name, value in structs.asdict(source.mapping).items():
        if isinstance(value, dict):
            value = [f"{role} = {column}" for role, column in value.items()]
        if value and name != "notes":
            shown = "; ".join(value) if isinstance(value, list) else value
            lines.append(f"  {name.replace('_', ' ')}: {shown}")
    for sample in source.samples:
        when = sample.occurred_at.date() if sample.occurred_at else "undated"
        labels = ", ".join(filter(None, [str(when), sample.category, sample.risk_level]))
        lines.append(f"  > {sample.id} ({labels}): {' '.join(sample.text.split())[:400]}")
    return "\n".join([*lines, ""])
