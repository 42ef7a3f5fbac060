from litestar import Response
from litestar.response import Stream

from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit
from sentinel.decisions.log import DecisionQuery
from sentinel.evidence.export import decision_evidence
from sentinel.evidence.page import PAGE_POLICY, printable_page
from sentinel.evidence.spreadsheet import decisions_csv
from sentinel.schemas import codec


@page("GET", "/decisions/{decision_id}/evidence.json")
async def evidence_file(visit: Visit, decision_id: str) -> Html:
    evidence = await decision_evidence(visit.journal, visit.caller, decision_id)
    headers = _saved_as(f"evidence-{evidence.decision.id}.json")
    return Response(codec.encode(evidence), media_type="application/json", headers=headers)


@page("GET", "/decisions/{decision_id}/evidence.html")
async def evidence_page(visit: Visit, decision_id: str) -> Html:
    """It carries its own styles and policy, since it must stand alone once saved."""
    evidence = await decision_evidence(visit.journal, visit.caller, decision_id)
    headers = {"Content-Security-Policy": f"{PAGE_POLICY}; frame-ancestors 'none'"}
    return Response(printable_page(evidence), media_type="text/html", headers=headers)


@page("GET", "/decisions.csv")
async def spreadsheet(visit: Visit) -> Html:
    query = visit.query.read(DecisionQuery, cursor=None)
    chunks = await decisions_csv(visit.services.decisions, visit.caller, query)
    return Stream(chunks, media_type="text/csv", headers=_saved_as("decisions.csv"))


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


PAGES = [evidence_file, evidence_page, spreadsheet]
