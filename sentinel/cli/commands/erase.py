from typing import TYPE_CHECKING

import click

from sentinel.cli.running import json_option, namespace_option, print_json, with_services

if TYPE_CHECKING:
    from sentinel.erasure.namespace import NamespaceErasure
    from sentinel.erasure.report import Erasure
    from sentinel.wiring import Services


@click.command("erase")
@namespace_option
@click.option("--memory", "memory_ids", multiple=True, metavar="ID", help="Erase this memory.")
@click.option(
    "--decision", "decision_ids", multiple=True, metavar="ID", help="Erase this decision."
)
@click.option("--everything", is_flag=True, help="Erase the namespace, its keys and its ledger.")
@click.option("--confirm", metavar="NS", help="The namespace's name again, for --everything.")
@click.option("--dry-run", is_flag=True, help="List what would go, and change nothing.")
@click.option("--report", "erasure_id", metavar="ID", help="Show an earlier erasure's report.")
@json_option
def command(
    *,
    namespace: str,
    memory_ids: tuple[str, ...],
    decision_ids: tuple[str, ...],
    everything: bool,
    confirm: str | None,
    dry_run: bool,
    erasure_id: str | None,
    as_json: bool,
) -> None:
    """Erase a memory, a decision or a whole namespace, for good."""
    if len(memory_ids) + len(decision_ids) + everything + bool(erasure_id) != 1:
        raise click.UsageError(
            "Give exactly one of --memory, --decision, --everything and --report."
        )
    if everything and not dry_run and confirm != namespace:
        raise click.UsageError(f"This can't be undone. To go ahead, add --confirm {namespace}")

    from sentinel.erasure.namespace import erase_namespace
    from sentinel.erasure.store import get_erasure
    from sentinel.schemas.caller import Caller
    from sentinel.settings import Settings

    async def work(services: "Services") -> "Erasure | NamespaceErasure":
        journal, caller = services.journal, Caller.operator(namespace)
        if erasure_id:
            return await get_erasure(journal, caller, erasure_id)
        if memory_ids:
            return await services.eraser.memory(caller, memory_ids[0], dry_run=dry_run)
        if decision_ids:
            return await services.eraser.decision(caller, decision_ids[0], dry_run=dry_run)
        return await erase_namespace(
            journal, services.engine, services.indexes, caller, dry_run=dry_run
        )

    report = with_services(work, with_model=False)
    for warning in report.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if as_json:
        print_json(report)
        return
    click.echo("Dry run: nothing was changed. This would go:" if report.dry_run else "Erased:")
    for name, value in _lines(report).items():
        click.echo(f"  {name}: {', '.join(value) or 'none' if isinstance(value, list) else value}")
    if report.legal_hold:
        click.echo("A legal hold blocks this erasure.")
    if not (dry_run or erasure_id or Settings.from_environment().database_url):
        click.echo("Run `sentinel purge` to drop the old rows from the database's files too.")


def _lines(report: "Erasure | NamespaceErasure") -> dict[str, object]:
    from sentinel.erasure.namespace import NamespaceErasure

    if isinstance(report, NamespaceErasure):
        return {
            "Namespace": report.namespace,
            "Memories": report.memories,
            "Decisions": report.decisions,
            "Events": report.event_count,
            "Last head": report.head_hash,
        }
    return {
        **(
            {"Report": report.id + ("" if report.finished else " (not finished)")}
            if report.id
            else {}
        ),
        "Memories": [memory.id for memory in report.memories],
        "Decisions": [f"{decision.id} ({decision.because})" for decision in report.decisions],
        "Decisions that lose only its words": report.masked_decisions,
        "Memories that lose only its words": report.restated_memories,
        "Audit runs": report.audit_runs,
        "Stored model calls": report.model_attempts,
        "Other decisions that saw it, whose answers stay": report.other_decisions,
        "Approvals that reopen": report.reopened,
        "Previewed uploads discarded": report.discarded_uploads,
        "Kept, but sharing a passage or a name with it": report.similar_memories,
        "Kept, but using a word that only it had": report.mentioned_in,
        "Imports whose file is kept until they end": report.unfinished_imports,
    }
