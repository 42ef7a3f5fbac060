import json

import pytest

from tests.support.shared_data import shared_data


async def test_like_incidents_dont_crowd_out_the_policy_on_them(admin):
    stolen = "An unencrypted laptop that staff carried was stolen from car {}."
    incidents = [{"text": stolen.format(n), "category": "incident"} for n in range(12)]
    rule = "Laptops and other devices issued to staff must encrypt their disks."
    await admin.write(
        *incidents,
        {"id": "POL-1", "text": rule, "category": "policy"},
        {"id": "POL-2", "text": "Refunds need two approvers.", "category": "policy"},
    )
    question = "Should we let staff carry unencrypted laptops?"

    decision = await admin.ask(question)
    only_incidents = await admin.ask(question, categories=["incident"])
    no_policy_on_it = await admin.ask("Was anything stolen from a car?")

    assert "POL-1" not in await admin.recalled_ids(question)
    assert [one["category"] for one in decision["history"]] == ["incident"] * 4 + ["policy"]
    assert rule in decision["summary"]
    assert "POL-1" not in [one["id"] for one in only_incidents["history"]]
    assert "POL-2" not in [one["id"] for one in no_policy_on_it["history"]]


@pytest.mark.slow
def test_a_new_user_gets_dated_precedents_from_breach_reports_and_policies(command):
    command("import", shared_data("history"), "-n", "first-day")

    question = "Should we let staff carry unencrypted laptops?"
    decision = json.loads(command("ask", question, "-n", "first-day", "--json"))

    history = {entry["id"]: entry for entry in decision["history"]}
    cited = [(history[one["memory_id"]], one["quote"].lower()) for one in decision["citations"]]
    assert all(entry["occurred_at"] for entry, _ in cited)
    assert any("breach" in entry["source"] and "laptop" in quote for entry, quote in cited)
    assert any(entry["category"] == "policy" and "encrypt" in quote for entry, quote in cited)
    assert decision["rejected_citations"] == []
