"""A user's program on the generated client. It runs in the generator's own environment."""

import sys
from datetime import UTC, datetime
from io import BytesIO

from sentinel_client import AuthenticatedClient
from sentinel_client.api.decisions import ask, get_decision, list_decisions, review_decision
from sentinel_client.api.evidence import export_decisions, export_evidence
from sentinel_client.api.imports import create_import
from sentinel_client.api.memories import recall, write_memories
from sentinel_client.models import (
    BatchResult,
    Decision,
    MemoryBatch,
    PageDecision,
    Problem,
    Question,
    QuestionFactsType0,
    RecallRequest,
    RecallResults,
    ReviewRequest,
    ReviewRequestVerdict,
    Upload,
)
from sentinel_client.types import File

url, admin_key, asker_key = sys.argv[1:]
admin, asker, stranger = (
    AuthenticatedClient(url, token=key) for key in (admin_key, asker_key, "x")
)
incident = {"id": "INC-1", "text": "Acme lost customer records.", "risk_level": "HIGH"}

batch = MemoryBatch.from_dict({"memories": [incident | {"category": "incident"}]})
assert isinstance(write_memories.sync("acme", client=admin, body=batch), BatchResult)

search = RecallRequest(query="Acme records", as_of=datetime(2100, 1, 1, tzinfo=UTC))
found = recall.sync("acme", client=asker, body=search)
assert isinstance(found, RecallResults) and found.results[0].id == "INC-1"

facts = QuestionFactsType0.from_dict({"region": "eu"})
question = Question(question="Should Acme keep customer records?", facts=facts)
decision = ask.sync("acme", client=asker, body=question, idempotency_key="one")
assert isinstance(decision, Decision) and isinstance(decision.asked_at, datetime)
assert (decision.standing.outcome, decision.citations[0].memory_id) == ("undetermined", "INC-1")

verdict = ReviewRequest(verdict=ReviewRequestVerdict.APPROVE, rationale="It is right.")
reviewed = review_decision.sync("acme", decision.id, client=admin, body=verdict)
assert isinstance(reviewed, Decision) and reviewed.review.status == "approved"

page = list_decisions.sync("acme", client=asker, limit=1)
assert isinstance(page, PageDecision) and [one.id for one in page.items] == [decision.id]
spreadsheet = export_decisions.sync("acme", client=admin)
assert isinstance(spreadsheet, str) and decision.id in spreadsheet
pack = export_evidence.sync("acme", client=admin, since="2026-01-01")
assert isinstance(pack, File) and pack.payload.read(2) == b"PK"
file = File(BytesIO(b"# Travel\n\nBook by rail."))
assert isinstance(create_import.sync("acme", client=admin, body=file, name="travel.md"), Upload)

for problem, code in [
    (ask.sync("acme", client=stranger, body=question), "unauthenticated"),
    (write_memories.sync("acme", client=asker, body=batch), "forbidden"),
    (get_decision.sync("acme", "none", client=asker), "not_found"),
    (review_decision.sync("acme", decision.id, client=admin, body=verdict), "conflict"),
    (ask.sync("acme", client=asker, body=Question(question=" ")), "invalid_input"),
]:
    assert isinstance(problem, Problem) and problem.code == code, problem
print("Done.")
