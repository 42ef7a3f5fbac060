from sentinel.api.call import Call
from sentinel.api.endpoints import endpoint
from sentinel.audits import reader
from sentinel.audits.reader import RunQuery, TargetQuery
from sentinel.audits.recorder import RunRecorder
from sentinel.audits.shapes import AuditRequest, AuditRun, Comparison, RunChecks, RunSummary, Target
from sentinel.schemas.fields import Input, Label, Page


class Since(Input, kw_only=True):
    since: Label | None = None


@endpoint(
    "POST",
    "/audits",
    status=201,
    idempotent=True,
    large_body=True,
    errors={
        502: "For `output`: the model can't be reached, or gave no valid answer.",
        504: "For `output`: the model didn't answer in time.",
    },
    example={
        "target": "payments-prod",
        "checks_run": ["encryption-at-rest", "mfa"],
        "findings": [{"check_id": "mfa", "claim": "Two admins have no MFA.", "severity": "HIGH"}],
    },
)
async def record_audit(call: Call, body: AuditRequest) -> AuditRun:
    """Record an audit run, and say what changed since the target's last one.

    Takes the role `writer`. Its findings become memories that decisions can cite.
    """
    services = call.services
    recorder = RunRecorder(services.journal, services.encoding, services.model, services.limits)
    return await call.once(
        lambda receipt: recorder.record(call.caller, body, receipt),
        lambda result: reader.get_run(services.journal, call.caller, result),
    )


@endpoint("GET", "/audits")
async def list_audits(call: Call, query: RunQuery) -> Page[RunSummary]:
    """List audit runs, the last recorded first.

    Reading audits takes the role `writer`, `reviewer` or `auditor`.
    """
    return await reader.runs_page(call.services.journal, call.caller, query)


@endpoint("GET", "/audits/{audit_id}")
async def get_audit(call: Call, audit_id: str) -> AuditRun:
    """Read a run as it was recorded. Only erasure changes it."""
    return await reader.get_run(call.services.journal, call.caller, audit_id)


@endpoint("GET", "/audits/{audit_id}/changes")
async def compare_audits(call: Call, audit_id: str, query: Since) -> Comparison:
    """Compare a run with another, by default the one before it in time.

    Of two runs of one target, the earlier is the base, whichever is named first.
    """
    return await reader.compare_runs(call.services.journal, call.caller, audit_id, query.since)


@endpoint("GET", "/audits/{audit_id}/checks")
async def list_audit_checks(call: Call, audit_id: str) -> RunChecks:
    """Say where each of the target's checks stood after a run, worst first."""
    return await reader.run_checks(call.services.journal, call.caller, audit_id)


@endpoint("GET", "/audit-targets")
async def list_audit_targets(call: Call, query: TargetQuery) -> Page[Target]:
    """List audited targets, each with its compliance rate and trend."""
    return await reader.targets_page(call.services.journal, call.caller, query)


ENDPOINTS = [
    record_audit,
    list_audits,
    get_audit,
    compare_audits,
    list_audit_checks,
    list_audit_targets,
]
