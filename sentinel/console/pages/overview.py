"""The overview's numbers and chart."""

from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit
from sentinel.reviews.overview import Period, read_overview


@page("GET", "/overview")
async def overview(visit: Visit) -> Html:
    period = visit.query.read(Period)
    found = await read_overview(visit.journal, visit.caller, period)
    return visit.page(
        "overview.html",
        overview=found,
        days=period.days,
        first_day=period.first_day(visit.services.clock()),
    )


PAGES = [overview]
