"""The requests that make up an operation's example: those that make its records, then its own."""

from typing import NamedTuple

from sentinel.api.browser.operations import Operation
from sentinel.api.endpoints import JSON

# Stands for a new number on each run, so that an example can be run again.
FRESH = "<fresh>"


class Step(NamedTuple):
    """One request. `gives` names the path parameter that is read from its answer, at `path`."""

    operation_id: str
    body: object = None
    query: dict[str, object] = {}
    gives: str | None = None
    path: str = ".id"
    as_asker: bool = False


_FILE = "id,date,title\nINC-7,20/01/2026,The nightly backup failed"
_INCIDENT = {
    "id": f"INC-{FRESH}",
    "text": "Acme stored EU customer records in us-east-1 for 11 days.",
    "category": "incident",
    "risk_level": "HIGH",
}
_QUESTION = {"question": "Should Acme store EU customer records?", "facts": {"ticket": FRESH}}
_AUDIT = {"target": "payments-prod", "findings": [{"check_id": "mfa", "claim": "No MFA."}]}

_MEMORY = Step("write_memories", {"memories": [_INCIDENT]}, gives="memory_id", path=".ids[0]")
# Another key asks, since nobody may review their own question.
_DECISION = [
    _MEMORY._replace(gives=None),
    Step("ask", _QUESTION, gives="decision_id", as_asker=True),
]
_WEBHOOK = Step("create_webhook", {"url": "https://hooks.example/sentinel"}, gives="webhook_id")
_AUDIT_RUN = Step("record_audit", _AUDIT, gives="audit_id")

STEPS_TO_HAVE = {
    "audit_id": [_AUDIT_RUN._replace(gives=None), _AUDIT_RUN],
    "decision_id": _DECISION,
    "delivery_id": [
        _WEBHOOK._replace(gives=None),
        *(step._replace(gives=None) for step in _DECISION),
        Step("list_deliveries", gives="delivery_id", path=".items[0].id"),
    ],
    "erasure_id": [
        _MEMORY._replace(
            body={"memories": [{"text": f"A note made to be erased, number {FRESH}"}]}
        ),
        Step("erase_memory", gives="erasure_id"),
    ],
    "import_id": [Step("create_import", _FILE, {"name": "log.csv", "hold": True}, "import_id")],
    "key_id": [Step("create_key", {"name": "old-app", "roles": ["asker"]}, gives="key_id")],
    "memory_id": [_MEMORY],
    "name": [_MEMORY._replace(gives=None)],
    "webhook_id": [_WEBHOOK],
}
_JUST_BEFORE = {"restore_memory": [Step("withdraw_memory", {})]}
_QUERIES: dict[str, dict[str, object]] = {
    "create_import": {"name": "log.csv"},
    "export_evidence": {"since": "2026-01-01"},
    "list_changes": {"since": "2026-01-01"},
}
PATH_VALUES = {"name": "Acme"}


def example_steps(one: Operation) -> list[Step]:
    name = one.spec["operationId"]
    earlier = [
        step for part in one.parameters("path") for step in STEPS_TO_HAVE.get(part["name"], [])
    ]
    # What is pasted from a page should erase nothing that it did not make.
    query: dict[str, object] = {
        part["name"]: True for part in one.parameters("query") if part["name"] == "dry_run"
    }
    query |= _QUERIES.get(name, {})
    body = one.body[JSON].get("example", {}) if JSON in one.body else _FILE if one.body else None
    return [*earlier, *_JUST_BEFORE.get(name, []), Step(name, body, query)]
