from collections.abc import Awaitable, Callable

from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit
from sentinel.erasure.eraser import Eraser
from sentinel.erasure.report import Erasure
from sentinel.errors import InvalidInputError


@page("GET", "/memories/{memory_id}/erase")
async def preview_memory(visit: Visit, memory_id: str) -> Html:
    return await _report(visit, Eraser.memory, "memories", memory_id)


@page("POST", "/memories/{memory_id}/erase", form_page=preview_memory)
async def erase_memory(visit: Visit, memory_id: str) -> Html:
    return await _report(visit, Eraser.memory, "memories", memory_id, dry_run=False)


@page("GET", "/decisions/{decision_id}/erase")
async def preview_decision(visit: Visit, decision_id: str) -> Html:
    return await _report(visit, Eraser.decision, "decisions", decision_id)


@page("POST", "/decisions/{decision_id}/erase", form_page=preview_decision)
async def erase_decision(visit: Visit, decision_id: str) -> Html:
    return await _report(visit, Eraser.decision, "decisions", decision_id, dry_run=False)


async def _report(
    visit: Visit,
    erase: Callable[..., Awaitable[Erasure]],
    section: str,
    record_id: str,
    *,
    dry_run: bool = True,
) -> Html:
    if not dry_run and visit.form.get("confirm", "").strip() != record_id:
        raise InvalidInputError("Type the id exactly, to confirm.")
    report = await erase(visit.services.eraser, visit.caller, record_id, dry_run=dry_run)
    return visit.page("erase.html", section=section, record_id=record_id, report=report)


PAGES = [preview_memory, erase_memory, preview_decision, erase_decision]
