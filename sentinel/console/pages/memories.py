"""Reading and searching memories, and a reviewer's say on them."""

import asyncio
from urllib.parse import quote

from sentinel.console.document import paragraphs_of
from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit
from sentinel.db.paging import Paging
from sentinel.memory import lifecycle
from sentinel.memory.entities import entity_timeline
from sentinel.memory.lifecycle import Reaffirmation, Retraction
from sentinel.memory.reader import MemoryQuery
from sentinel.reviews.clause_use import decisions_by_clause
from sentinel.reviews.decision_detail import decisions_citing, recent_versions
from sentinel.reviews.expiring import expiring_memories
from sentinel.reviews.overview import Period, missed_policies
from sentinel.schemas.caller import Role
from sentinel.schemas.fields import Page
from sentinel.schemas.memory import Recalled
from sentinel.schemas.recall import RecallOptions
from sentinel.text.clauses import split_clauses
from sentinel.text.entities import entities_in

SEARCH_RESULTS = 25
_MAY_RECALL: tuple[Role, ...] = ("asker", "reviewer", "auditor")
NAMES_WITHIN_CHARACTERS = 4_000
MISSED_WITHIN = Period(days=365)


@page("GET", "/memories")
async def memories(visit: Visit) -> Html:
    """List memories, newest first. A search shows those with its words, then those like it."""
    words = visit.query.get("query", "").strip()
    query = visit.query.read(MemoryQuery, order="newest", total=True, search=words or None)
    found = await visit.services.memories.page(visit.caller, query)
    listed = {one.id for one in found.items}
    related = await _related(visit, words, query) if words and not query.cursor else []
    related = [one for one in related if one.id not in listed]
    return visit.page("memories.html", memories=found, related=related)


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
    clauses = await asyncio.to_thread(split_clauses, found.text, found.title)
    title = found.title or next((clause.title for clause in clauses), None)
    editions = found.supersedes, found.superseded_by
    may_see_decisions = caller.has_role("reviewer", "auditor")
    return visit.page(
        "memory.html",
        memory=found,
        title=title or found.id,
        titles=await visit.services.memories.titles(caller, editions),
        paragraphs=paragraphs_of(clauses, title),
        uses=await decisions_by_clause(journal, caller, memory_id) if may_see_decisions else {},
        entities=entities_in(found.text[:NAMES_WITHIN_CHARACTERS], found.tags),
        versions=await recent_versions(journal, caller, memory_id),
        citing=await decisions_citing(journal, caller, memory_id, visit.query.read(Paging)),
    )


@page("POST", "/memories/{memory_id}/reaffirm", form_page=memory)
async def reaffirm(visit: Visit, memory_id: str) -> Html:
    await lifecycle.reaffirm(visit.journal, visit.caller, memory_id, visit.form.read(Reaffirmation))
    back = "/console/expiring" if "from_list" in visit.form else memory_path(memory_id)
    return visit.redirect(back, done="reaffirmed")


@page("POST", "/memories/{memory_id}/retract", form_page=memory)
async def retract(visit: Visit, memory_id: str) -> Html:
    request = visit.form.read(Retraction, reason=visit.form.get("reason", ""))
    await lifecycle.retract(visit.journal, visit.caller, memory_id, request)
    return visit.redirect(memory_path(memory_id), done="retracted")


async def _related(visit: Visit, words: str, query: MemoryQuery) -> list[Recalled]:
    """Search by meaning, which finds only what is in force and takes a role that may ask."""
    if query.status not in (None, "active") or not visit.caller.has_role(*_MAY_RECALL):
        return []
    options = RecallOptions(
        top_k=SEARCH_RESULTS,
        categories=[query.category] if query.category else None,
        tags=[query.tag] if query.tag else None,
        tags_match="all_strict",
    )
    return await visit.services.recall.search(visit.caller, words, options, related_only=True)


def memory_path(memory_id: str) -> str:
    return f"/console/memories/{quote(memory_id, safe='')}"


PAGES = [memories, timeline, expiring, memory, reaffirm, retract]
