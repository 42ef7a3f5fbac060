import asyncio
import re

import pytest

from sentinel.background import running_in_background
from tests.support.console import listener, signed_in, words
from tests.support.desk import QUOTE, RENEWAL, SECTIONS, every_page, fill_desk
from tests.support.harness import ok
from tests.support.model import MODEL_SETTINGS, assessment, citing_history


@pytest.fixture
async def desk(sentinel, model):
    return await fill_desk(sentinel, model)


@pytest.fixture
async def console(sentinel, admin):
    return await signed_in(sentinel, admin)


async def test_empty_pages_say_so_and_no_data_is_not_zero(console):
    pages = {name: await console.read(f"/{name}") for name in SECTIONS.split()}

    assert "Nothing awaits review" in pages["queue"]
    assert "Citation failure rate No data" in pages["overview"] and "%" not in pages["overview"]
    assert "sentinel import" in pages["memories"]


async def test_every_link_shown_to_a_role_opens_for_it(sentinel, desk):
    for role in ("asker", "writer", "reviewer", "auditor", "admin"):
        console = await signed_in(sentinel, await sentinel.user(role))
        links = set()
        for path in every_page(desk):
            page = await console.get(f"/{path}")
            assert page.status_code in ((200,) if role == "admin" else (200, 403, 404)), path
            links |= set(re.findall(r'href="/console(/[^"?]+)"', page.text))
        for link in links:
            assert (await console.get(link)).status_code == 200, (role, link)


async def test_a_decision_shows_what_a_reviewer_needs(desk, console):
    renewal = await console.get(f"/decisions/{desk.renewals[-1]}")
    assert f"During a failover drill, <mark>{QUOTE}</mark>. We told" in renewal.text
    assert "Earlier decisions on this matter 2 since" in words(renewal)
    assert "Attempt 1 Valid" in words(renewal)

    invented = await console.read(f"/decisions/{desk.invented}")
    assert "Not in its history" in invented and "It missed the March audit." in invented

    reopened = await console.get(f"/decisions/{desk.reopened}")
    assert "<del>15:00 </del><ins>12:00 </ins>" in reopened.text

    corrected = await console.read(f"/decisions/{desk.corrected}")
    assert "Medium risk Corrected" in corrected
    assert corrected.index("Give visitors the guest network.") < corrected.index("Go ahead.")


async def test_a_refused_verdict_keeps_what_was_typed(desk, console):
    path = f"/decisions/{desk.invented}/review"
    typed = {"verdict": "correct", "rationale": "My long reasoning.", "revision": 0}
    unchanged = {"risk_level": "CRITICAL", "recommendation": "Do not allow it."}

    page = await console.submit(path, 422, **typed | unchanged)
    assert "change the risk" in page and "My long reasoning." in page
    assert "needs a rationale" in await console.submit(path, 422, verdict="approve", rationale=" ")

    await console.submit(path, **typed | unchanged | {"risk_level": "LOW"})
    assert (await desk.admin.decision(desk.invented))["review"]["correction"] == {
        "risk_level": "LOW"
    }
    assert "My long reasoning." in await console.submit(path, 409, **typed | {"verdict": "reject"})


async def test_ones_own_repeats_are_not_offered(sentinel, desk):
    both = await sentinel.user("asker", "reviewer", name="legal-lead")
    own = (await both.ask(RENEWAL))["id"]
    console = await signed_in(sentinel, both)

    offered = re.findall(
        r"repeat-(\w+)", (await console.get(f"/decisions/{desk.renewals[0]}")).text
    )

    assert offered == desk.renewals[1:]
    assert "You asked this" in await console.read(f"/decisions/{own}")


async def test_asking_is_a_trial(sentinel, model, reviewer):
    console = await signed_in(sentinel, reviewer)
    model.says(assessment(risk_level="CRITICAL"))

    assert "A trial." in await console.submit("/ask", question=RENEWAL, facts='{"region": "eu"}')
    assert await reviewer.items("/queue") == []
    assert RENEWAL in await console.submit("/ask", 422, question=RENEWAL, facts="[1]")
    model.says("No JSON here.")
    assert RENEWAL in await console.submit("/ask", 502, question=RENEWAL)


async def test_markup_is_text_on_every_page(sentinel, model, admin, asker, console):
    markup = "\"'></textarea><img src=x onerror=alert(1)>{{7*7}}"
    await admin.write(
        {"id": "M", "text": f"Laptops travel {markup}", "tags": [markup], "source": markup}
    )
    said = dict.fromkeys(("summary", "recommendation"), markup)
    model.says(citing_history(governance_flags=[markup], tradeoffs=[markup], **said))
    decision = await asker.ask(f"Laptops travel {markup}?", facts={markup: markup})

    for path in (
        "queue",
        "overview",
        "decisions",
        "memories",
        "memories/M",
        f"decisions/{decision['id']}",
    ):
        page = await console.get(f"/{path}")
        assert "<img src=x" not in page.text and markup in words(page), path
    assert "<img src=x" not in (await console.get("/queue", params={"search": markup})).text


async def test_bad_input_gets_an_error_page(console):
    for path, status in [
        ("/nowhere", 404),
        ("/static/nothing.css", 404),
        ("/decisions/none", 404),
        ("/memories/a%00b", 422),
        ("/queue?search=%00", 422),
        ("/queue?search=%ff", 400),
        ("/queue?cursor=x", 422),
        ("/overview?days=0", 422),
        ("/sign-out", 405),
    ]:
        assert f"Error {status}" in await console.read(path, status), path


async def test_reaffirming_and_retracting(desk, console):
    assert "1 question POL-7" in await console.read("/expiring")
    assert "POL-7" not in await console.submit("/memories/POL-7/reaffirm", from_list="true")

    await console.submit("/memories/INC-2041/retract", 422, reason=" ")
    page = await console.submit("/memories/INC-2041/retract", reason="It was test data.")
    assert "Retracted. It was test data." in page and RENEWAL in page
    assert "INC-2041" in await console.read("/memories", query="INC-2041")


async def test_evidence_and_the_filtered_list_download(desk, console):
    evidence = await console.get(f"/decisions/{desk.invented}/evidence.json")
    sheet = await console.get("/decisions.csv?risk_level=CRITICAL")

    assert evidence.json()["decision"]["id"] == desk.invented
    assert [line.split(",")[0] for line in sheet.text.splitlines()[1:]] == [f'"{desk.invented}"']


async def test_erasing_is_previewed_confirmed_and_stopped_by_a_hold(desk, console):
    path = "/memories/INC-2041/erase"
    assert RENEWAL in await console.read(path)
    await console.submit(path, 422, confirm="yes")
    await console.submit("/settings/legal-hold", legal_hold="true")
    await console.submit(path, 409, confirm="INC-2041")
    await console.submit("/settings/legal-hold", legal_hold="false")

    assert "Erased INC-2041" in await console.submit(path, confirm="INC-2041")
    await console.submit(f"/decisions/{desk.reopened}/erase", confirm=desk.reopened)

    for page in every_page(desk):
        assert "us-east-1" not in await console.read(f"/{page}"), page
    assert "Erased" in await console.read("/queue")


async def test_settings_are_saved_by_admins_only(sentinel, admin, reviewer, console):
    form = {
        "retain_min_risk": "MEDIUM",
        "review_due_days": "2.5",
        "ttl-policy": "",
        "ttl-note": "30",
    }
    await (await signed_in(sentinel, reviewer)).submit("/settings", 403, **form)
    await console.submit("/settings", 422, **form | {"ttl-note": "-1"})

    await console.submit("/settings", **await console.form("/settings") | form)

    rules = ok(await admin.get("/settings"))
    assert rules["ttl_days"] == {"policy": None, "note": 30}
    assert (rules["retain_min_risk"], rules["review_due_days"]) == ("MEDIUM", 2.5)


async def test_an_audit_shows_its_changes_and_compliance(desk, console):
    for path in ("/audits", f"/audits/{desk.audit}"):
        page = await console.get(path)
        assert "Resolved: 1  Changed: 1  New: 1  Persistent: 1" in page.text and "25%" in page.text
    assert "No restore test." in words(page)


async def test_an_upload_is_previewed_then_imported_with_its_options(sentinel, admin, console):
    rows = b"id,date,title\nA-1,03/04/2026,The backup failed\nA-2,05/06/2026,A door was open\n"
    held = await console.post(
        "/imports", data={"csrf": console.csrf}, files={"file": ("log.csv", rows)}
    )
    assert "can't be read yet" in words(held)
    chosen = f"{held.url}?date_order=day-first&tags=pilot"
    assert "3 Apr 2026" in await console.read(chosen)
    assert await admin.items("/memories") == []

    assert "Queued" in await console.submit(chosen)
    async with running_in_background(sentinel.services), asyncio.timeout(30):
        while "Done" not in await console.read(held.url):  # noqa: ASYNC110
            await asyncio.sleep(0.1)

    assert len(await admin.items("/memories", tag="pilot")) == 2


async def test_a_failed_delivery_is_shown_and_sent_again(start, model):
    sentinel = await start(**MODEL_SETTINGS, webhook_private_hosts="127.0.0.1")
    admin = await sentinel.user("admin")
    listening, url = listener()
    with listening:
        ok(await admin.post("/webhooks", json={"url": f"{url}/secret-path"}), 201)
    model.says(assessment(risk_level="HIGH"))
    await admin.ask(RENEWAL)
    ((delivery_id,),) = await sentinel.sql(
        """UPDATE webhook_deliveries SET status = 'failed', last_error = 'It answered 500.'
           WHERE namespace = $1 RETURNING id"""
    )
    console = await signed_in(sentinel, admin)

    page = await console.read("/webhooks")
    assert "It answered 500." in page and "secret-path" not in page

    await console.submit(f"/webhooks/deliveries/{delivery_id}/replay")
    assert len(await admin.items("/deliveries", status="pending")) == 1
