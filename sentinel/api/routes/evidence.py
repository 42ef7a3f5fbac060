from litestar import Response
from litestar.response import Stream

from sentinel.api.call import Call
from sentinel.api.endpoints import PRIVATE, endpoint
from sentinel.decisions.log import DecisionQuery
from sentinel.evidence.checkpoints import Checkpoint, take_checkpoint
from sentinel.evidence.events import EventQuery, LedgerEvent, events_page
from sentinel.evidence.export import Evidence, decision_evidence
from sentinel.evidence.findings import Verification
from sentinel.evidence.pack import Period, evidence_pack
from sentinel.evidence.page import PAGE_POLICY, printable_page
from sentinel.evidence.spreadsheet import decisions_csv
from sentinel.evidence.verification import verify
from sentinel.schemas.fields import Input, Page


class VerifyRequest(Input, kw_only=True):
    checkpoint: Checkpoint | None = None


@endpoint("GET", "/events")
async def list_events(call: Call, query: EventQuery) -> Page[LedgerEvent]:
    """List the ledger's events, oldest first.

    Takes the role `auditor`. A key without the scope `*` gets the events of records that it may
    read, without their place in the chain.
    """
    return await events_page(call.services.journal, call.caller, query)


@endpoint("GET", "/checkpoint")
async def get_checkpoint(call: Call) -> Checkpoint:
    """Get the chain's head, to keep elsewhere.

    Takes the role `auditor` and the scope `*`.
    """
    return await take_checkpoint(call.services.journal, call.caller)


@endpoint("POST", "/verify", example={})
async def verify_ledger(call: Call, body: VerifyRequest) -> Verification:
    """Check the chain and every record, and against a checkpoint if one is given.

    Changes nothing. Takes the role `auditor` and the scope `*`.
    """
    return await verify(call.services.journal, call.caller, body.checkpoint)


@endpoint("GET", "/decisions/{decision_id}/evidence")
async def get_evidence(call: Call, decision_id: str) -> Evidence:
    """Export a decision with its reviews, feedback, model calls, memories and events.

    Takes the role `reviewer` or `auditor`.
    """
    return await decision_evidence(call.services.journal, call.caller, decision_id)


@endpoint(
    "GET",
    "/decisions/{decision_id}/evidence.html",
    other_media={"text/html": "A printable page that loads nothing else."},
)
async def get_evidence_page(call: Call, decision_id: str) -> Response[str]:
    """Export a decision's evidence as a printable page.

    Takes the role `reviewer` or `auditor`.
    """
    evidence = await decision_evidence(call.services.journal, call.caller, decision_id)
    headers = PRIVATE | {"Content-Security-Policy": PAGE_POLICY}
    return Response(printable_page(evidence), media_type="text/html", headers=headers)


@endpoint(
    "GET",
    "/decisions.csv",
    other_media={"text/csv": "One row for each decision, in UTF-8."},
)
async def export_decisions(call: Call, query: DecisionQuery) -> Stream:
    """Export every decision that matches as CSV, newest first.

    `limit` has no effect. Takes the role `reviewer` or `auditor`.
    """
    chunks = await decisions_csv(call.services.decisions, call.caller, query)
    headers = PRIVATE | {"Content-Disposition": 'attachment; filename="decisions.csv"'}
    return Stream(chunks, media_type="text/csv", headers=headers)


@endpoint(
    "GET",
    "/evidence.zip",
    other_media={"application/zip": "A page and the records of each decision, and an index."},
)
async def export_evidence(call: Call, query: Period) -> Stream:
    """Export the evidence for every decision that was asked or reviewed in a period.

    Takes the role `reviewer` or `auditor`. An auditor with the scope `*` also gets the ledger.
    """
    services = call.services
    chunks = await evidence_pack(services.journal, services.decisions, call.caller, query)
    headers = PRIVATE | {"Content-Disposition": 'attachment; filename="evidence.zip"'}
    return Stream(chunks, media_type="application/zip", headers=headers)


ENDPOINTS = [
    list_events,
    get_checkpoint,
    verify_ledger,
    get_evidence,
    get_evidence_page,
    export_decisions,
    export_evidence,
]
