import json

import pytest

from tests.support.harness import ok
from tests.support.model import clauses_shown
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


CHAT_POLICY = {
    "category": "policy",
    "title": "Chat records",
    "text": "## Keeping messages\nChat messages are official records.\n\nUsers must not:\n"
    "- delete a chat message that they have **posted**\n- export a channel\n\n"
    "## Profiles\nWe put our location after our names.",
}
TYPO = "Can I delete a chat message I posted that has a typo in it?"


async def test_with_no_model_a_restricting_rule_is_quoted_first_and_reviewed(admin, asker):
    await admin.write(CHAT_POLICY)

    restricted = await asker.ask(TYPO)
    off_topic = await asker.ask("Can I bring my dog to the office?")
    ok(await admin.patch("/settings", json={"flag_policy_applies": False}))
    unflagged = await asker.ask(TYPO)

    first = restricted["citations"][0]
    assert CHAT_POLICY["text"][first["start"] : first["end"]] == first["quote"]
    assert (first["title"], first["heading"]) == ("Chat records", "Keeping messages")
    assert (first["lead_in"], first["quote"][:6]) == ("Users must not:", "delete")
    assert (restricted["outcome"], restricted["review"]["status"]) == ("undetermined", "pending")
    assert restricted["governance_flags"] == ["policy_applies"]
    for decision in (off_topic, unflagged):
        assert (decision["governance_flags"], decision["review"]["status"]) == ([], "not_required")
    assert off_topic["citations"] == []
    assert unflagged["citations"][0] == first


async def test_the_command_leads_with_the_standing_outcome_and_gates_on_it(command, admin):
    await admin.write(CHAT_POLICY)

    def gate():
        done = command.run("ask", TYPO, "-n", "acme", "--gate")
        return done.returncode, " ".join(done.stdout.split())

    status, shown = gate()
    (decision,) = await admin.items("/decisions")
    await admin.review(decision["id"], "correct", correction={"outcome": "do_not_proceed"})
    ruled_status, ruled = gate()

    rule = 'Chat records > Keeping messages Users must not: "delete a chat message that they have'
    assert shown.index("Undetermined") < shown.index(rule)
    assert shown.count("that they have posted") == 1
    assert (status, ruled_status) == (5, 3)
    assert "Outcome Do not proceed Ruling By admin" in ruled


DEADLINES = [("Critical", 1), ("High", 7), ("Medium", 30), ("Low", 90)]
AS_A_LIST = "Findings must be fixed within:\n" + "".join(
    f"- {severity} severity: {days} days\n" for severity, days in DEADLINES
)
AS_A_TABLE = "<table><tr><th>Severity of finding</th><th>Deadline to fix</th></tr>" + "".join(
    f"<tr><td>{severity}</td><td>{days} days</td></tr>" for severity, days in DEADLINES
)
OTHER_SECTIONS = "".join(
    f"## {subject}\n"
    + f"{subject} requests go through the staff portal to the team's manager. " * 12
    + "\n\n"
    for subject in ("Travel", "Parking", "Printing", "Catering", "Furniture")
)


@pytest.mark.parametrize("deadlines", [AS_A_LIST, AS_A_TABLE + "</table>"], ids=["list", "table"])
async def test_the_deadline_asked_about_is_the_one_quoted(admin, deadlines):
    await admin.write({"category": "policy", "text": f"# Remediation\n\n{deadlines}"})

    decision = await admin.ask("What is the deadline to fix a high-severity finding?")

    assert "High" in decision["citations"][0]["claim"]
    assert "7 days" in decision["summary"].partition("”")[0]
    assert "<td>" not in decision["summary"]


async def test_a_policy_that_names_the_tool_is_found_whatever_the_sign_off(admin):
    rule = "Never enter customer information into ChatGPT or similar tools."
    await admin.write({"category": "policy", "text": f"{OTHER_SECTIONS}## AI\n{rule}"}, CHAT_POLICY)
    question = "I have a long support ticket to summarise. Can I paste it into ChatGPT?"

    plain, polite = await admin.ask(question), await admin.ask(f"{question} Thanks.")

    assert plain["citations"][0]["quote"] == rule
    assert plain["citations"] == polite["citations"]


async def test_the_prompt_holds_the_rule_its_exception_and_its_term_and_no_whole_file(model, admin):
    rule = "Restricted Data must not be stored on laptops."
    exception = "Auditors may keep a copy for one week."
    term = "“Restricted Data” means payroll and health records."
    text = (
        f"# Handbook\n\n## Definitions\n{term}\n\n{OTHER_SECTIONS * 4}"
        f"## Storage\n{rule}\n\n### Exceptions\n{exception}\n"
    )
    await admin.write({"id": "HANDBOOK", "category": "policy", "text": text})

    await admin.ask("Can I store restricted data on my laptop?")

    shown = clauses_shown(model.requests[0])["HANDBOOK"]
    assert {rule, exception, term} <= set(shown)
    assert len(model.system_prompt.partition("## Relevant")[2]) < len(text) / 2


@pytest.mark.slow
async def test_a_real_handbook_answers_with_its_rule_first(command, admin):
    documents = shared_data("policies/tts-handbook/documents")
    command("import", documents, "--category", "policy", "-n", "acme")
    question = "Can I delete a Slack message I posted that has a typo in it?"

    decision, shown = await admin.ask(question), command("ask", question, "-n", "acme")

    rule = "Users are prohibited from deleting messages."
    assert rule in decision["citations"][0]["quote"]
    assert rule in " ".join(shown.split()).split("Verified quote")[1]
