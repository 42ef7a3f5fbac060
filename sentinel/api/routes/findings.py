from sentinel.api.call import Call
from sentinel.api.endpoints import endpoint
from sentinel.audits.events import FindingEvent, record_event
from sentinel.schemas.memory import Memory


@endpoint(
    "POST",
    "/findings/events",
    status=201,
    idempotent=True,
    errors={409: "This event was erased."},
    example={
        "reference": "GY24-011",
        "title": "Shared admin accounts on the billing database",
        "kind": "risk_acceptance",
        "rationale": "The database is retired in June, and every session is recorded.",
        "who": "risk-lead",
        "control": "AC-2",
        "cycle": "2026-Q1",
        "occurred_at": "2026-03-04",
    },
)
async def record_finding_event(call: Call, body: FindingEvent) -> Memory:
    """Record a finding's status change, a risk acceptance or a policy exception, with its why.

    Takes the role `writer`. The answer is the memory that holds it.
    """
    services = call.services
    return await call.once(
        lambda receipt: record_event(
            services.journal, services.encoding, call.caller, body, receipt
        ),
        lambda result: services.memories.get(call.caller, result),
    )


ENDPOINTS = [record_finding_event]
