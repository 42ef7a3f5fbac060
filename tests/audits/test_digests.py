import itertools

import pytest

from sentinel.audits.digests import stored_digest
from tests.support.audits import changes, counts, finding, post_run
from tests.support.harness import NAMESPACE, ok

PRIVATE = finding("hr", "Zyxwort shares a login.", severity="HIGH", evidence="user zyxwort")
OTHER = finding("hr", "Leavers keep their badges.")


async def runs_match_their_events(sentinel):
    sql = "SELECT subject, digest FROM events WHERE namespace = $1 AND kind = 'audit.recorded'"
    recorded = {tuple(row) for row in await sentinel.sql(sql)}
    async with sentinel.services.database.transaction(NAMESPACE) as transaction:
        return recorded == {(run, await stored_digest(transaction, run)) for run, _ in recorded}


async def test_an_erased_finding_is_gone_from_every_run_and_never_comes_back(
    model, sentinel, admin
):
    first = await post_run(admin, PRIVATE, OTHER)
    model.says({"checks_run": ["hr"], "previous": [], "new_findings": []})
    await post_run(admin, output="FAIL hr: zyxwort shares a login")
    ok(await admin.delete(f"/memories/{first['findings'][0]['memory_id']}"))

    again = await post_run(admin, PRIVATE, OTHER)
    await post_run(admin, output="FAIL hr: zyxwort shares a login")
    last = await post_run(admin, OTHER)

    assert (counts(again), again["findings"][0]["claim"]) == ({"persistent": 2}, None)
    assert (await changes(admin, last))["resolved"][0]["claim"] is None
    for table in ("audit_runs", "audit_findings", "memories", "model_attempts", "events"):
        rows = await sentinel.sql(f"SELECT whole::text FROM {table} whole WHERE namespace = $1")
        assert "zyxwort" not in "".join(row[0] for row in rows).lower(), table
    assert await runs_match_their_events(sentinel)


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE audit_findings SET claim = 'All is well.'",
        "UPDATE audit_findings SET claim = NULL, severity = NULL, evidence = NULL, salt = NULL",
        "UPDATE audit_findings SET risk_level = 'LOW'",
        "UPDATE audit_runs SET standing = replace(standing, 'non_adhering', 'in_policy')",
        "DELETE FROM audit_findings",
        "UPDATE audit_runs SET scopes = '{}'",
        "UPDATE audit_runs SET ordered_at = '2020-01-01'",
        "UPDATE audit_runs SET series = 'another'",
        "UPDATE audit_runs SET run = replace(run, '\"new\":1', '\"new\":0')",
    ],
)
async def test_an_edited_run_no_longer_matches_its_event(sentinel, admin, edit):
    await post_run(admin, PRIVATE, scopes=["hr"])
    assert await runs_match_their_events(sentinel)
    await sentinel.sql(f"{edit} WHERE namespace = $1")
    assert not await runs_match_their_events(sentinel)


async def test_runs_end_in_one_state_in_whatever_order_they_arrive(sentinel, admin):
    runs = [
        {"occurred_at": "2026-01-01", "findings": [PRIVATE, finding("s3", "It is public.")]},
        {"occurred_at": "2026-02-01", "findings": [OTHER], "checks_run": ["tls"]},
        {"occurred_at": "2026-03-01", "findings": [finding("tls", "Old.")], "checks_run": ["s3"]},
    ]
    for number, order in enumerate(itertools.permutations(runs)):
        for run in order:
            ok(await admin.post("/audits", json=run | {"target": f"t{number}"}), 201)

    trends = [
        [point | {"audit_id": None} for point in target["trend"]]
        for target in await admin.items("/audit-targets")
    ]
    assert trends == [trends[0]] * 6
    still_open = await admin.items("/memories", tag="status:open")
    claims = sorted(memory["text"].partition(": ")[2] for memory in still_open)
    assert claims == [OTHER["claim"]] * 6 + ["Old."] * 6
    assert await runs_match_their_events(sentinel)
