"""The register of rulings, the gaps in policy, and what changed over a period."""

from datetime import timedelta

from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit
from sentinel.evidence.changes import ChangeQuery, read_changes
from sentinel.reviews.gaps import read_gaps
from sentinel.reviews.register import RulingQuery, rulings_page

USUAL_PERIOD = timedelta(days=30)


@page("GET", "/rulings")
async def rulings(visit: Visit) -> Html:
    found = await rulings_page(visit.journal, visit.caller, visit.query.read(RulingQuery))
    return visit.page("rulings.html", rulings=found)


@page("GET", "/gaps")
async def gaps(visit: Visit) -> Html:
    return visit.page("gaps.html", gaps=await read_gaps(visit.journal, visit.caller))


@page("GET", "/changes")
async def changes(visit: Visit) -> Html:
    since = visit.query.get("since") or str((visit.services.clock() - USUAL_PERIOD).date())
    query = visit.query.read(ChangeQuery, since=since)
    found = await read_changes(visit.journal, visit.caller, query)
    reopened = [decision_id for change in found.items for decision_id in change.reopened]
    return visit.page(
        "changes.html", changes=found, since=since, decisions=await visit.decisions(reopened)
    )


PAGES = [rulings, gaps, changes]
