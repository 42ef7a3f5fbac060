import asyncio
import hashlib

import pytest

from tests.support.audits import changes, counts, finding, post_run
from tests.support.harness import ok, refused

MFA = finding("mfa", "Two admins have no MFA.", severity="HIGH", evidence="iam report, row 4")
BUCKET = finding("s3", "Bucket invoices is public.", severity="medium")


async def test_a_run_has_the_contracts_shape_and_never_changes(admin):
    first = await post_run(admin, finding("mfa", " Two  ＡDMINS have\nno MFA. "), BUCKET)
    second = await post_run(admin, MFA)

    expected = hashlib.sha1(b"mfa|two admins have no mfa.").hexdigest()[:16]
    assert first["findings"][0]["finding_id"] == second["findings"][0]["finding_id"] == expected
    assert second["findings"][0]["first_seen_audit"] == first["id"]
    assert second["findings"][0]["supersedes"] is None
    assert second["changes"] == {"resolved": 1, "changed": 0, "new": 0, "persistent": 1}
    assert ok(await admin.get(f"/audits/{first['id']}")) == first


async def test_two_new_findings_on_a_check_that_had_one_are_one_changed_and_one_new(admin):
    first = await post_run(admin, MFA)
    second = await post_run(
        admin, finding("mfa", "The root key is old."), finding("mfa", "Three admins have no MFA.")
    )

    assert counts(second) == {"changed": 1, "new": 1}
    parent = first["findings"][0]
    assert [one["supersedes"] for one in second["findings"]] == [None, parent["finding_id"]]
    assert (await admin.memory(parent["memory_id"]))["text"].startswith("Superseded")


async def test_a_check_that_did_not_run_resolves_nothing_and_breaks_no_lineage(admin):
    first = await post_run(admin, MFA, BUCKET)
    for _ in range(3):
        partial = await post_run(admin, checks_run=["tls"])
        assert counts(partial) == {}
    assert len((await changes(admin, partial))["not_checked"]) == 2

    last = await post_run(admin, MFA, checks_run=["mfa", "s3"])

    assert counts(last) == counts(await changes(admin, last)) == {"persistent": 1, "resolved": 1}
    assert last["findings"][0]["first_seen_audit"] == first["id"]


async def test_a_finding_shows_that_its_check_ran(admin):
    await post_run(admin, MFA)
    second = await post_run(admin, finding("mfa", "One admin has no MFA."), checks_run=[])
    assert (counts(second), second["checks_run"]) == ({"changed": 1}, ["mfa"])


async def test_a_finding_that_comes_back_is_new_and_keeps_its_first_audit(admin):
    first = await post_run(admin, MFA, occurred_at="2026-01-01")
    await post_run(admin, occurred_at="2026-02-01")
    third = await post_run(admin, MFA, occurred_at="2026-03-01")

    assert counts(third) == {"new": 1}
    assert third["findings"][0]["first_seen_audit"] == first["id"]
    for as_of, state in [("2026-01-15", "Open"), ("2026-02-15", "Resolved"), (None, "Open")]:
        [memory] = await admin.recall("admins without MFA", as_of=as_of)
        assert memory["text"].startswith(state)


async def test_repeats_in_one_run_are_one_finding_with_the_worst_severity(admin):
    run = await post_run(admin, MFA | {"severity": "low", "evidence": "row 9"}, MFA)
    [only] = run["findings"]
    assert (only["risk_level"], only["evidence"]) == ("HIGH", "row 9\niam report, row 4")


async def test_a_late_run_takes_its_place_in_time_and_reopens_nothing(admin):
    await post_run(admin, MFA, occurred_at="2026-01-01")
    march = await post_run(admin, occurred_at="2026-03-01")
    february = await post_run(admin, MFA, BUCKET, occurred_at="2026-02-01")

    assert counts(february) == {"persistent": 1, "new": 1}
    assert ok(await admin.get(f"/audits/{march['id']}")) == march
    assert counts(await changes(admin, march)) == {"resolved": 2}
    assert await admin.items("/memories", tag="status:open") == []
    [then] = await admin.recall("public bucket", as_of="2026-02-15", top_k=1)
    assert then["text"].startswith("Open")
    [target] = await admin.items("/audit-targets")
    assert [point["open_findings"] for point in target["trend"]] == [1, 2, 0]
    assert counts(target["latest"]) == {"resolved": 2}


async def test_a_late_run_counts_for_checks_that_have_not_run_since(admin):
    await post_run(admin, checks_run=["tls"], occurred_at="2026-03-01")
    await post_run(admin, checks_run=["tls"], occurred_at="2026-04-01")
    await post_run(admin, MFA, checks_run=["mfa"], occurred_at="2026-02-01")

    assert len(await admin.items("/memories", tag="status:open")) == 1
    assert counts(await post_run(admin)) == {"resolved": 1}


async def test_a_run_dated_in_the_future_does_not_outrank_later_ones(admin):
    await post_run(admin, MFA, occurred_at="2999-01-01")
    assert counts(await post_run(admin)) == {"resolved": 1}


async def test_any_two_runs_compare(admin):
    first = await post_run(admin, MFA)
    await post_run(admin)
    third = await post_run(admin, MFA, BUCKET)
    other = await post_run(admin, BUCKET, target="billing")

    assert counts(await changes(admin, third, first)) == {"persistent": 1, "new": 1}
    assert await changes(admin, first, third) == await changes(admin, third, first)
    assert counts(await changes(admin, third, third)) == {"persistent": 2}
    assert counts(await changes(admin, other, third)) == {"persistent": 1, "resolved": 1}
    refused(await admin.get(f"/audits/{first['id']}/changes?since=nothing"), 404)


async def test_a_comparison_takes_in_the_runs_between(admin):
    first = await post_run(admin, MFA)
    await post_run(admin, BUCKET, checks_run=["mfa", "s3"])
    last = await post_run(admin, checks_run=["tls"])

    assert counts(await changes(admin, last, first)) == {"resolved": 1, "new": 1}


async def test_one_finding_on_two_targets_has_two_lives(admin):
    await post_run(admin, MFA)
    other = await post_run(admin, MFA, target="billing")
    await post_run(admin)

    assert counts(other) == {"new": 1}
    [still_open] = await admin.items("/memories", tag="status:open")
    assert "billing" in still_open["text"]


async def test_a_scoped_run_leaks_through_nothing(sentinel, admin):
    pune = await sentinel.user("writer", name="pune-ci", scopes=["site:pune"])
    outsider = await sentinel.user("writer", name="other-ci")
    hidden = await post_run(pune, MFA, BUCKET, scopes=["site:pune"])

    assert await outsider.items("/audits") == await outsider.items("/audit-targets") == []
    own = await post_run(outsider, MFA)
    assert (counts(own), own["findings"][0]["first_seen_audit"]) == ({"new": 1}, own["id"])
    for path in ("", "/changes", "/checks", f"/changes?since={own['id']}"):
        refused(await outsider.get(f"/audits/{hidden['id']}{path}"), 404)
    refused(await outsider.get(f"/audits/{own['id']}/changes?since={hidden['id']}"), 404)
    assert len(await outsider.items("/memories")) == 1
    body = {"target": "payments", "findings": []}
    refused(await outsider.post("/audits", json=body | {"scopes": ["site:pune"]}), 403)
    assert "scopes" in refused(await admin.post("/audits", json=body), 422)


async def test_a_run_without_scopes_keeps_its_targets(admin):
    await post_run(admin, MFA, scopes=["site:pune"])
    second = await post_run(admin, MFA)
    assert (second["scopes"], counts(second)) == (["site:pune"], {"persistent": 1})


async def test_roles(sentinel, asker):
    auditor = await sentinel.user("auditor")
    refused(await auditor.post("/audits", json={"target": "t", "findings": []}), 403)
    refused(await asker.get("/audits"), 403)
    assert await auditor.items("/audits") == []


async def test_a_repeated_request_records_one_run(admin):
    body, key = {"target": "payments", "findings": [MFA]}, {"Idempotency-Key": "nightly-1"}
    replies = await asyncio.gather(*(admin.post("/audits", json=body, headers=key) for _ in "abc"))

    assert ok(replies[0], 201) == ok(replies[1], 201) == ok(replies[2], 201)
    assert len(await admin.items("/audits")) == 1


async def test_concurrent_runs_on_two_servers_form_one_line(start, admin):
    elsewhere = (await start()).bearer(admin.key)
    runs = await asyncio.gather(
        *(
            post_run(user, finding("mfa", f"{number} admins have no MFA."))
            for number, user in enumerate([admin, elsewhere] * 3)
        )
    )

    assert len({run["previous_audit"] for run in runs}) == 6
    assert len({run["findings"][0]["supersedes"] for run in runs}) == 6
    assert len(await admin.items("/memories", tag="status:open")) == 1


async def test_an_approval_outlives_a_persistent_finding_and_reopens_when_it_is_resolved(
    admin, asker, reviewer
):
    memory_id = (await post_run(admin, MFA))["findings"][0]["memory_id"]
    decision = await asker.ask("Should we let admins work on payments with no MFA?")
    assert memory_id in [citation["memory_id"] for citation in decision["citations"]]
    await reviewer.review(decision["id"], "approve")

    await post_run(admin, MFA | {"evidence": "iam report, row 7"})
    assert (await admin.memory(memory_id))["version"] == 1
    assert (await asker.decision(decision["id"]))["review"]["status"] == "approved"

    await post_run(admin)
    assert (await asker.decision(decision["id"]))["review"]["status"] == "reopened"
    again = await asker.ask("Do two admins have no MFA on payments?")
    quotes = [one["quote"] for one in again["citations"] if one["memory_id"] == memory_id]
    assert quotes
    assert quotes[0].startswith("Resolved")


async def test_a_new_risk_level_is_a_change_and_reaches_the_memory(admin):
    await post_run(admin, MFA)
    run = await post_run(admin, MFA | {"severity": "critical"})

    [pair] = (await changes(admin, run))["changed"]
    assert (counts(run), pair["after"]["supersedes"]) == ({"changed": 1}, None)
    assert (pair["before"]["risk_level"], pair["after"]["risk_level"]) == ("HIGH", "CRITICAL")
    memory = await admin.memory(run["findings"][0]["memory_id"])
    assert (memory["risk_level"], memory["text"][:4]) == ("CRITICAL", "Open")


async def test_a_fixed_cve_and_an_unrelated_one_are_resolved_and_new(admin):
    await post_run(admin, finding("deps", "CVE-2025-1111 in openssl.", severity="P1"))
    run = await post_run(admin, finding("deps", "CVE-2026-2222 in zlib.", severity="P1"))
    assert (counts(run), run["findings"][0]["risk_level"]) == (
        {"resolved": 1, "new": 1},
        "CRITICAL",
    )


async def test_a_retracted_finding_stays_retracted(admin):
    memory_id = (await post_run(admin, MFA))["findings"][0]["memory_id"]
    ok(await admin.post(f"/memories/{memory_id}/retract", json={"reason": "A false positive."}))
    await post_run(admin)
    await post_run(admin, MFA)
    assert (await admin.memory(memory_id))["status"] == "retracted"


async def test_compliance_counts_each_checks_last_result_and_no_data_is_no_rate(admin):
    await post_run(admin, checks_run=[], checks_skipped=["backup"], target="archive")
    await post_run(admin, MFA, BUCKET, checks_run=["tls", "dns"], checks_skipped=["backup"])
    last = await post_run(admin, checks_run=["tls"])

    page = ok(await admin.get("/audit-targets?limit=1"))
    [payments] = await admin.items("/audit-targets", cursor=page["next_cursor"])
    assert page["items"][0]["latest"]["compliance"]["rate"] is None
    expected = {"rate": 0.5, "in_policy": 2, "partial": 1, "non_adhering": 1, "no_data": 1}
    assert payments["latest"]["compliance"] == expected
    checks = ok(await admin.get(f"/audits/{last['id']}/checks"))["checks"]
    assert [check["check_id"] for check in checks] == ["mfa", "s3", "backup", "dns", "tls"]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({}, "findings"),
        ({"findings": [], "output": "ok"}, "findings"),
        ({"findings": [finding("mfa", " ")]}, "findings[0].claim"),
        ({"findings": [MFA] * 10_001}, "findings"),
        ({"findings": [], "scopes": ["*"]}, "scopes"),
        ({"findings": [], "checks_run": ["a"], "checks_skipped": ["a"]}, "checks_skipped"),
        ({"output": "PASS mfa"}, "output: Reading raw output takes a model"),
    ],
)
async def test_a_bad_run_is_refused_by_field(admin, body, field):
    assert refused(await admin.post("/audits", json={"target": "t", **body}), 422).startswith(field)
    assert await admin.items("/audits") == []
