from tests.support.harness import ok
from tests.support.model import assessment, citation

INCIDENT = {
    "id": "INC-2041",
    "text": "Acme stored EU customer records in us-east-1 for 11 days. We told the regulator.",
    "category": "incident",
    "occurred_at": "2026-03-04T09:30:00Z",
    "risk_level": "HIGH",
}
QUOTE = "Acme stored EU customer records in us-east-1 for 11 days."


async def test_a_question_is_answered_cited_logged_retained_and_reviewed(
    model, admin, asker, reviewer
):
    await admin.write(INCIDENT)
    model.says(assessment(risk_level="HIGH", citations=[citation("INC-2041", QUOTE)]))

    decision = await asker.ask("Should we let Acme store EU customer records?")

    assert "2026-03-04T09:30:00Z" in model.system_prompt
    (cited,) = decision["citations"]
    assert (cited["memory_id"], cited["version"], cited["start"], cited["end"]) == (
        "INC-2041",
        1,
        0,
        57,
    )
    assert (decision["engine"], decision["asked_by"]) == ("model", "web-app")
    assert decision["retention"]["reason"] == "high_risk"
    assert await asker.decision(decision["id"]) == decision
    assert await reviewer.items("/decisions", review="pending") == [decision]

    approved = await reviewer.review(decision["id"], "approve", "Acme has moved the data.")

    memory = await asker.memory(approved["retention"]["memory_id"])
    assert memory["review_status"] == "approved"
    assert "Approved by risk-lead" in memory["text"]
    assert "Acme has moved the data." in memory["text"]


async def test_probes_need_no_key(sentinel):
    assert ok(await sentinel.anonymous.get("/healthz"))["status"] == "ok"
    assert ok(await sentinel.anonymous.get("/readyz"))["checks"]["database"] == "ok"
