from tests.support.audits import counts, finding, post_run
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
