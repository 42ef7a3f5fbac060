import pytest

from tests.support.harness import ok
from tests.support.model import assessment, citation

POLICY = "Customer records must stay in the EU."


@pytest.fixture
async def decision(model, sentinel, admin, reviewer):
    """An approved decision, in a namespace that has one of every kind of record."""
    await admin.write({"id": "POL-0", "text": "Records may go anywhere.", "category": "policy"})
    policy = {"id": "POL-1", "category": "policy", "supersedes": "POL-0"}
    await admin.write(policy | {"text": "A draft."})
    await admin.write(policy | {"text": POLICY})
    await admin.write({"id": "HR-1", "text": "The lobby was repainted.", "scopes": ["hr"]})
    await admin.write({"id": "WRONG", "text": "The moon is cheese."})
    ok(await admin.post("/memories/POL-1/reaffirm", json={}))
    ok(await reviewer.post("/memories/WRONG/retract", json={"reason": "It is rock."}))
    ok(await admin.patch("/settings", json={"retain_min_risk": "MEDIUM"}))
    run = {"target": "lobby", "findings": [{"check_id": "paint", "claim": "The paint peels."}]}
    ok(await admin.post("/audits", json=run), 201)
    model.says(assessment(risk_level="HIGH", citations=[citation("POL-1", POLICY)]))
    asker = await sentinel.user("asker", name="web-app")
    asked = await asker.ask("Should we move customer records out of the EU?")
    ok(await asker.post(f"/decisions/{asked['id']}/feedback", json={"useful": True, "note": "Ta."}))
    return await reviewer.review(asked["id"], "approve", "It follows the policy.")
