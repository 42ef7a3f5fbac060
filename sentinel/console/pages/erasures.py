"""Erasing a memory or a decision, and the reports of erasures."""

from litestar import Response

from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit, saved_as
from sentinel.erasure.report import Erasure
from sentinel.erasure.store import ErasureQuery, erasures_page, get_erasure
from sentinel.errors import InvalidInputError
from sentinel.schemas import codec


@page("GET", "/memories/{memory_id}/erase")
async def preview_memory(visit: Visit, memory_id: str) -> Html:
    dry_run = await visit.services.eraser.memory(visit.caller, memory_id, dry_run=True)
    return await _report_page(visit, dry_run)


@page("POST", "/memories/{memory_id}/erase", form_page=preview_memory)
async def erase_memory(visit: Visit, memory_id: str) -> Html:
    _check_confirmed(visit, memory_id)
    done = await visit.services.eraser.memory(visit.caller, memory_id, dry_run=False)
    return visit.redirect(f"/console/erasures/{done.id}")


@page("GET", "/decisions/{decision_id}/erase")
async def preview_decision(visit: Visit, decision_id: str) -> Html:
    dry_run = await visit.services.eraser.decision(visit.caller, decision_id, dry_run=True)
    return await _report_page(visit, dry_run)


@page("POST", "/decisions/{decision_id}/erase", form_page=preview_decision)
async def erase_decision(visit: Visit, decision_id: str) -> Html:
    _check_confirmed(visit, decision_id)
    done = await visit.services.eraser.decision(visit.caller, decision_id, dry_run=False)
    return visit.redirect(f"/console/erasures/{done.id}")


@page("GET", "/erasures")
async def erasures(visit: Visit) -> Html:
    found = await erasures_page(visit.journal, visit.caller, visit.query.read(ErasureQuery))
    return visit.page("erasures.html", erasures=found)


@page("GET", "/erasures/{erasure_id}")
async def report(visit: Visit, erasure_id: str) -> Html:
    return await _report_page(visit, await get_erasure(visit.journal, visit.caller, erasure_id))


@page("GET", "/erasures/{erasure_id}/report.json")
async def report_file(visit: Visit, erasure_id: str) -> Html:
    found = await get_erasure(visit.journal, visit.caller, erasure_id)
    headers = saved_as(f"erasure-{found.id}.json")
    return Response(codec.encode(found), media_type="application/json", headers=headers)


def _check_confirmed(visit: Visit, record_id: str) -> None:
    if visit.form.get("confirm", "").strip() != record_id:
        raise InvalidInputError("Type the id exactly, to confirm.")


async def _report_page(visit: Visit, erasure: Erasure) -> Html:
    named = [one.id for one in erasure.decisions]
    named += [*erasure.reopened, *erasure.mentioned_in, *erasure.masked_decisions]
    decisions = await visit.decisions([*named, *erasure.other_decisions])
    return visit.page("erase.html", report=erasure, decisions=decisions)


PAGES = [
    preview_memory,
    erase_memory,
    preview_decision,
    erase_decision,
    erasures,
    report,
    report_file,
]
