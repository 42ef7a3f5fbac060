"""Audit targets and runs."""

from sentinel.audits import reader
from sentinel.audits.reader import TargetQuery
from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit


@page("GET", "/audits")
async def targets(visit: Visit) -> Html:
    found = await reader.targets_page(visit.journal, visit.caller, visit.query.read(TargetQuery))
    return visit.page("audits.html", targets=found)


@page("GET", "/audits/{run_id}")
async def run(visit: Visit, run_id: str) -> Html:
    journal, caller = visit.journal, visit.caller
    return visit.page(
        "audit.html",
        comparison=await reader.compare_runs(journal, caller, run_id, visit.query.get("since")),
        checks=await reader.run_checks(journal, caller, run_id),
        target=await reader.target_of_run(journal, caller, run_id),
    )


PAGES = [targets, run]
