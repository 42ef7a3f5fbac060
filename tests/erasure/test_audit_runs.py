from itertools import combinations

import pytest

from tests.support.audits import changes, counts, finding, post_run
from tests.support.harness import ok
from tests.support.ledger import MARKER, problems

QUOTE = f"The contractor {MARKER} copied payroll records to a private laptop."
LEAK = finding("dlp", "Payroll data left the network.", severity="HIGH")


async def test_evidence_that_repeats_an_erased_memory_loses_those_words(
    sentinel, admin, asker, holders
):
    await admin.write({"id": "INC-1", "text": QUOTE})
    first = await post_run(admin, LEAK | {"evidence": f"Ticket 7: {QUOTE}"})
    # A persistent finding's evidence never reaches its memory.
    second = await post_run(admin, LEAK | {"evidence": f"Still so. {QUOTE}"})
    await asker.ask("Should payroll data leave the network?", categories=["finding"])
    memory_id = first["findings"][0]["memory_id"]

    report = ok(await admin.delete("/memories/INC-1"))

    assert (report["audit_runs"], report["similar_memories"]) == ([first["id"], second["id"]], [])
    assert await holders() == set()
    [kept] = ok(await admin.get(f"/audits/{first['id']}"))["findings"]
    assert (kept["claim"], kept["evidence"]) == (LEAK["claim"], "Ticket 7: The [erased].")
    assert await admin.recalled_ids(LEAK["claim"], categories=["finding"]) == [memory_id]
    assert counts(await post_run(admin)) == {"resolved": 1}
    assert await problems(sentinel) == []


async def test_erasing_a_finding_spares_a_claim_that_its_scanner_gives_others(
    sentinel, admin, holders
):
    stock = "Use of assert detected; enclosed code gets removed when compiling to byte code."
    run = await post_run(
        admin,
        finding("B101", f"{stock} (in a.py)", evidence=QUOTE),
        finding("B101", f"{stock} (in b.py)"),
        finding("hr", "A leaver has a login.", evidence=f"See: {QUOTE}"),
    )

    ok(await admin.delete(f"/memories/{run['findings'][0]['memory_id']}"))

    claims = [one["claim"] for one in ok(await admin.get(f"/audits/{run['id']}"))["findings"]]
    assert claims == [None, f"{stock} (in b.py)", "A leaver has a login."]
    assert await holders() == set()
    assert await problems(sentinel) == []


@pytest.mark.parametrize("erased", range(3))
@pytest.mark.parametrize("arrival", [(0, 1, 2), (0, 2, 1), (2, 1, 0)])
async def test_erasing_a_finding_takes_its_rewordings_and_changes_no_comparison(
    sentinel, admin, holders, arrival, erased
):
    bystander = finding("mfa", "Root keys lack rotation.")
    runs = {}
    for at in arrival:
        claim = f"User {MARKER} {('has', 'still has', 'yet again has')[at]} no MFA on billing."
        found = finding("mfa", claim, severity="HIGH")
        runs[at] = await post_run(admin, found, bystander, occurred_at=f"2026-01-0{at + 1}")

    async def comparisons():
        pairs = combinations(runs.values(), 2)
        return [counts(await changes(admin, run, since)) for run, since in pairs]

    assert await comparisons() == [{"changed": 1, "persistent": 1}] * 3

    report = ok(await admin.delete(f"/memories/{runs[erased]['findings'][0]['memory_id']}"))

    assert await holders() == set()
    assert (len(report["memories"]), report["similar_memories"]) == (3, [])
    assert await comparisons() == [{"changed": 1, "persistent": 1}] * 3
    again = await post_run(admin, finding("mfa", runs[0]["findings"][0]["claim"]), bystander)
    assert counts(again) == {"changed": 1, "persistent": 1}
    assert [one["claim"] for one in again["findings"]] == [None, bystander["claim"]]
    assert await problems(sentinel) == []


async def test_unrelated_findings_stay_apart_when_both_are_erased(admin):
    first = await post_run(admin, finding("mfa", "Root keys lack rotation."))
    second = await post_run(admin, finding("mfa", "Two admins share one login."))

    for run in (first, second):
        report = ok(await admin.delete(f"/memories/{run['findings'][0]['memory_id']}"))
        assert (len(report["memories"]), report["similar_memories"]) == (1, [])
        assert counts(await changes(admin, second)) == {"resolved": 1, "new": 1}


async def test_what_only_shares_a_name_is_kept_and_listed(admin):
    await admin.write(
        {"id": "NOTE", "text": "Greta Thrumbold asked Finance for leave."},
        {"id": "ROTA", "text": "On call in May: Thrumbold."},
        *({"text": f"Budget {number} went to Finance."} for number in range(11)),
    )
    named = finding("mfa", "Greta Thrumbold has no MFA.")
    await post_run(admin, named, LEAK, finding("tls", "It has lapsed."))
    run = await post_run(admin, named, LEAK | {"evidence": "Sent by Thrumbold."})

    report = ok(await admin.delete("/memories/NOTE"))

    assert set(report["similar_memories"]) == {
        "ROTA",
        *(one["memory_id"] for one in run["findings"]),
    }
    assert ok(await admin.get(f"/audits/{run['id']}"))["findings"] == run["findings"]
