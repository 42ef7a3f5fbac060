"""Downloads for auditors: a decision's evidence, the log as CSV, and a period's pack."""

from litestar import Response
from litestar.response import Stream

from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit, saved_as
from sentinel.decisions.log import DecisionQuery
from sentinel.evidence.export import decision_evidence
from sentinel.evidence.pack import Period, evidence_pack
from sentinel.evidence.page import PAGE_POLICY, printable_page
from sentinel.evidence.spreadsheet import decisions_csv
from sentinel.schemas import codec


@page("GET", "/decisions/{decision_id}/evidence.json")
async def evidence_file(visit: Visit, decision_id: str) -> Html:
    evidence = await decision_evidence(visit.journal, visit.caller, decision_id)
    headers = saved_as(f"evidence-{evidence.decision.id}.json")
    return Response(codec.encode(evidence), media_type="application/json", headers=headers)


@page("GET", "/decisions/{decision_id}/evidence.html")
async def evidence_page(visit: Visit, decision_id: str) -> Html:
    """Show the printable page. It carries its own styles and policy, to stand alone once saved."""
    evidence = await decision_evidence(visit.journal, visit.caller, decision_id)
    headers = {"Content-Security-Policy": f"{PAGE_POLICY}; frame-ancestors 'none'"}
    return Response(printable_page(evidence), media_type="text/html", headers=headers)


@page("GET", "/decisions.csv")
async def spreadsheet(visit: Visit) -> Html:
    query = visit.query.read(DecisionQuery, cursor=None)
    chunks = await decisions_csv(visit.services.decisions, visit.caller, query)
    return Stream(chunks, media_type="text/csv", headers=saved_as("decisions.csv"))


@page("GET", "/evidence.zip")
async def pack(visit: Visit) -> Html:
    period = visit.query.read(Period)
    chunks = await evidence_pack(visit.journal, visit.services.decisions, visit.caller, period)
    return Stream(chunks, media_type="application/zip", headers=saved_as("evidence.zip"))


PAGES = [evidence_file, evidence_page, spreadsheet, pack]
