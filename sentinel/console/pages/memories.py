from contextlib import suppress
from urllib.parse import quote

from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit
from sentinel.db.paging import Paging
from sentinel.errors import NotFoundError
from sentinel.memory import lifecycle
from sentinel.memory.entities import entity_timeline
from sentinel.memory.lifecycle import Reaffirmation, Retraction
from sentinel.memory.reader import MemoryQuery
from sentinel.reviews.decision_detail import decisions_citing, recent_versions
from sentinel.reviews.expiring import expiring_memories
from sentinel.reviews.overview import Period, missed_policies
from sentinel.schemas.fields import Page
from sentinel.schemas.memory import Memory
from sentinel.schemas.recall import RecallRequest
from sentinel.text.entities import entities_in

SEARCH_RESULTS = 25
NAMES_WITHIN_CHARACTERS = 4_000
MISSED_WITHIN = Period(days=365)


@page("GET", "/memories")
async def memories(visit: Visit) -> Html:
    query = visit.query.read(MemoryQuery)
    if "query" in visit.query:
        found = Page(await _search(visit, query))
    else:
        found = await visit.services.memories.page(visit.caller, query)
    return visit.page("memories.html", memories=found)


@page("GET", "/timeline")
async def timeline(visit: Visit) -> Html:
    name, paging = visit.query.get("name"), visit.query.read(Paging)
    found = await entity_timeline(visit.journal, visit.caller, name, paging) if name else Page([])
    return visit.page("timeline.html", mentions=found)


@page("GET", "/expiring")
async def expiring(visit: Visit) -> Html:
    missed = []
    if visit.caller.has_role("reviewer", "auditor"):
        missed = (await missed_policies(visit.journal, visit.caller, MISSED_WITHIN)).items
    found = await expiring_memories(visit.journal, visit.caller, visit.query.read(Paging))
    return visit.page("expiring.html", expiring=found, missed=missed)


@page("GET", "/memories/{memory_id}")
async def memory(visit: Visit, memory_id: str) -> Html:
    journal, caller = visit.journal, visit.caller
    found = await visit.services.memories.get(caller, memory_id)
    return visit.page(
        "memory.html",
        memory=found,
        entities=entities_in(found.text[:NAMES_WITHIN_CHARACTERS], found.tags),
        versions=await recent_versions(journal, caller, memory_id),
        citing=await decisions_citing(journal, caller, memory_id, visit.query.read(Paging)),
    )


@page("POST", "/memories/{memory_id}/reaffirm", form_page=memory)
async def reaffirm(visit: Visit, memory_id: str) -> Html:
    await lifecycle.reaffirm(visit.journal, visit.caller, memory_id, visit.form.read(Reaffirmation))
    back = "/console/expiring" if "from_list" in visit.form else _path(memory_id)
    return visit.redirect(back, done="reaffirmed")


@page("POST", "/memories/{memory_id}/retract", form_page=memory)
async def retract(visit: Visit, memory_id: str) -> Html:
    request = visit.form.read(Retraction, reason=visit.form.get("reason", ""))
    await lifecycle.retract(visit.journal, visit.caller, memory_id, request)
    return visit.redirect(_path(memory_id), done="retracted")


async def _search(visit: Visit, query: MemoryQuery) -> list[Memory]:
    """Recall finds only what is in force, so an exact id is looked up as well."""
    services, categories = visit.services, [query.category] if query.category else None
    request = visit.query.read(RecallRequest, top_k=SEARCH_RESULTS, categories=categories)
    found: list[Memory] = []
    with suppress(NotFoundError):
        found.append(await services.memories.get(visit.caller, request.query.strip()))
    recalled = await services.recall.search(visit.caller, request.query, request)
    return found + [one for one in recalled if not found or one.id != found[0].id]


def _path(memory_id: str) -> str:
    return f"/console/memories/{quote(memory_id, safe='')}"


PAGES = [memories, timeline, expiring, memory, reaffirm, retract]
