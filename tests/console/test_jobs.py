"""Each role's ordinary jobs, done through the console's forms alone."""

import html
import io
import json
import re
import zipfile

import pytest
import respx

from sentinel.background import running_in_background
from tests.support.console import signed_in, words
from tests.support.harness import eventually, ok

RULE = "Users must not delete messages in Slack."
POLICY = {
    "id": "POL-1",
    "title": "Chat policy",
    "category": "policy",
    "text": f"# Chat policy\n\n## Records\n\n**{RULE}** Channels are public.\n\n"
    "## Guests\n\nGuests need:\n\n- a sponsor\n- an end date\n",
}
QUESTION = "Can I delete a Slack message that has a typo?"


@pytest.fixture
async def console(sentinel, admin):
    await admin.write(POLICY)
    return await signed_in(sentinel, admin)


@pytest.fixture
async def colleague(sentinel):
    return await signed_in(sentinel, await sentinel.user("admin", name="colleague"))


async def verdict_form(console, decision):
    return await console.form(f"/decisions/{decision['id']}", "/review")


async def test_staff_try_a_question_and_then_ask_it_for_real(console, admin):
    form = await console.form("/ask") | {"question": QUESTION}

    trial = await console.submit("/ask", **form)
    assert "A trial." in trial and "Ask it for real" in trial and "Awaiting review" not in trial
    for _ in range(2):
        real = await console.submit("/ask", **form, for_real="true")

    assert "Awaiting review" in real
    assert real.index("Not decided") < real.index("Chat policy › Records") < real.index(RULE)
    assert [one["trial"] for one in await admin.items("/decisions")] == [False, True]


async def test_a_writer_adds_edits_replaces_withdraws_and_restores(sentinel, admin):
    console = await signed_in(sentinel, await sentinel.user("writer", scopes=["site:pune"]))
    typed = {"title": "Forklifts", "text": "Drivers need a licence.", "category": "policy"}

    page = await console.submit("/add-memory", **await console.form("/add-memory") | typed)
    assert "Read by those who hold site:pune" in page
    (first,) = await admin.items("/memories")

    path = f"/memories/{first['id']}"
    edited = await console.form(f"{path}/edit") | {"text": "Drivers need a valid licence."}
    await console.submit(f"{path}/edit", **edited)
    now = await admin.memory(first["id"])
    assert (now["version"], now["expires_at"]) == (2, first["expires_at"])

    edition = await console.form(f"{path}/replace") | {"text": "Drivers need a yearly test."}
    await console.submit(f"{path}/replace", **edition)
    new = f"/memories/{(await admin.memory(first['id']))['superseded_by']}"
    assert "Supersedes Forklifts" in await console.read(new)
    assert "Superseded by Forklifts" in await console.read(path)
    assert "Withdrawn" in await console.submit(f"{new}/withdraw", version=1)
    assert "in force again" in await console.submit(f"{new}/restore")


async def test_an_edit_never_undoes_a_colleagues(console, colleague, admin):
    path = "/memories/POL-1/edit"
    mine = await console.form(path) | {"title": "Messaging policy"}
    await colleague.submit(path, **await colleague.form(path) | {"text": "Nothing is deleted."})

    told = await console.post(path, data=mine)
    assert "This changed while you had it open" in words(told, 409)
    assert (
        'value="Messaging policy"' in told.text and ">Nothing is deleted.</textarea>" in told.text
    )
    await console.submit(path, **mine | {"version": 2})

    saved = await admin.memory("POL-1")
    assert (saved["title"], saved["text"]) == ("Messaging policy", "Nothing is deleted.")


async def test_the_second_admin_to_save_settings_is_told(console, colleague, admin):
    mine = await console.form("/settings") | {"review_due_days": "3"}
    await colleague.submit("/settings", **await colleague.form("/settings") | {"ttl-note": "90"})

    assert "This changed while you had it open" in await console.submit("/settings", 409, **mine)
    revision = (await console.form("/settings"))["revision"]
    await console.submit("/settings", **mine | {"revision": revision})

    rules = ok(await admin.get("/settings"))
    assert (rules["review_due_days"], rules["ttl_days"]["note"]) == (3, 90)
    bad = await console.form("/settings") | {"review_due_days": "-1"}
    assert "`" not in await console.submit("/settings", 422, **bad)


async def test_memories_are_searched_with_their_filters_and_read_as_documents(
    sentinel, console, admin
):
    await admin.write({"id": "A-OLD", "text": "Slack was down.", "expires_at": "2020-01-01"})
    writer = await signed_in(sentinel, await sentinel.user("writer"))

    listed = await writer.read("/memories")
    assert "2 memories, newest first" in listed and listed.index("A-OLD") < listed.index("Chat pol")
    for one in (console, writer):
        assert "Nothing matches" in await one.read("/memories", query="xqzv plorb")
        expired = await one.read("/memories?query=Slack&status=expired")
        assert "A-OLD" in expired and "Chat policy" not in expired
    assert "Chat policy" in await console.read("/memories", query="removing a post in Slack")

    page = (await console.get("/memories/POL-1")).text
    document = page[page.index('id="document"') : page.index("</article>")]
    assert '<h1 dir="auto">Chat policy</h1>' in page
    assert re.findall(r'class="is-(\w+)', document) == [
        *("heading", "text", "heading", "text", "item", "item")
    ]
    assert "**" not in document and "#" not in document


async def test_a_reviewer_rules_on_a_picked_clause_and_governance_follows_it(
    sentinel, console, admin, asker
):
    decision = await asker.ask(QUESTION)
    path = f"/decisions/{decision['id']}"
    form = await verdict_form(console, decision)
    form = {name: text for name, text in form.items() if not name.startswith("cite-")}
    last_day = sentinel.clock.iso(days=30)[:10]
    form |= {"verdict": "correct", "outcome": "proceed", "rationale": "Typos are not records."}
    form |= {"conditions": "Within a minute.\r\nPost it again.", "valid_until": last_day}

    found = await console.post(f"{path}/clauses", data=form | {"find": "guests sponsor"})
    assert "Typos are not records." in found.text and "Who can read it: everyone" in words(found)
    name, value = re.search(r'name="(cite-\w+)" value="(POL-1 a sponsor)"', found.text).groups()
    await console.submit(f"{path}/review", **form | {name: html.unescape(value)})

    ruled = await admin.decision(decision["id"])
    assert ruled["standing"]["conditions"] == ["Within a minute.", "Post it again."]
    assert ruled["review"]["valid_until"] == f"{last_day}T23:59:59Z"
    register = await console.read("/rulings")
    for part in (QUESTION, "Ruled by admin", "Chat policy › Guests", "Guests need: a sponsor"):
        assert part in register
    assert "1 ruling on “a sponsor”" in await console.read("/memories/POL-1")
    assert "1 time Chat policy › Guests" in await console.read("/gaps")

    await admin.write(POLICY | {"text": POLICY["text"].replace("a sponsor", "two sponsors")})
    assert f"Rulings reopened (1) {QUESTION}" in await console.read("/changes")
    assert "No rulings stand" in await console.read("/rulings")
    assert "Approving makes this stand: Go ahead" in await console.read(path)
    for page in ("/queue", path):
        assert "“Chat policy”" in await console.read(page)
    assert (await verdict_form(console, decision))["outcome"] == "proceed"


async def test_the_second_reviewer_sees_the_correction_and_approving_keeps_it(
    console, colleague, admin, asker
):
    decision = await asker.ask(QUESTION)
    path = f"/decisions/{decision['id']}/review"
    mine = await verdict_form(console, decision) | {"verdict": "approve", "rationale": "Fine."}
    theirs = {"verdict": "correct", "recommendation": "Edit it instead.", "rationale": "Records."}
    await colleague.submit(path, **await verdict_form(colleague, decision) | theirs)

    told = await console.submit(path, 409, **mine)
    assert "Corrected by colleague" in told and "revision" not in told
    await console.submit(path, **mine | {"revision": 1})

    standing = (await admin.decision(decision["id"]))["standing"]
    assert standing["recommendation"] == "Edit it instead."


async def test_an_end_users_ruling_says_who_reads_it_and_ticks_only_exact_repeats(
    sentinel, console, asker
):
    token = ok(await asker.post("/tokens", json={"subject": "user-17"}), 201)["token"]
    user = sentinel.bearer(token)
    first, repeat = await user.ask(QUESTION), await user.ask(QUESTION)
    other = ok(await asker.post("/tokens", json={"subject": "user-18"}), 201)["token"]
    await sentinel.bearer(other).ask(QUESTION)
    alike = await user.ask("Is it OK to delete one of my Slack messages because of a typo?")

    page = await console.read(f"/decisions/{first['id']}")

    assert "Who can read it: user-17, and reviewers" in page and alike["question"] in page
    assert "If you tick it, user-18 reads only the outcome" in page
    ticked = [name for name in await verdict_form(console, first) if name.startswith("repeat-")]
    assert ticked == [f"repeat-{repeat['id']}"]


async def test_a_flags_count_on_the_overview_is_the_length_of_its_list(console, asker):
    await asker.ask(QUESTION)
    await console.submit("/ask", question=QUESTION)

    overview = (await console.get("/overview")).text
    link = html.unescape(re.search(r'href="/console([^"]+flag=policy_applies)"', overview)[1])

    assert (await console.read(link)).count(QUESTION) == 1


async def test_an_admin_creates_and_revokes_a_key(sentinel, console):
    form = await console.form("/keys") | {"name": "ci", "scopes": "hr, eu"}
    page, reloaded = await console.submit("/keys", **form), await console.submit("/keys", **form)
    assert page == reloaded
    user = sentinel.bearer(re.search(r"snt_\S+", page)[0])
    assert (await user.ask(QUESTION))["scopes"] == ["eu", "hr"]
    assert "snt_" not in await console.read("/keys")

    (key_id,) = await sentinel.sql(
        "SELECT id FROM credentials WHERE namespace = $1 AND name = 'ci'"
    )
    await console.submit(f"/keys/{key_id['id']}/revoke")

    assert (await user.get("/decisions")).status_code == 401


async def test_an_admin_adds_tests_and_removes_a_webhook(start):
    sentinel = await start(webhook_private_hosts="127.0.0.1")
    console = await signed_in(sentinel, admin := await sentinel.user("admin"))
    url = "http://127.0.0.1:9/hook"

    added = await console.submit("/webhooks", **await console.form("/webhooks") | {"url": url})
    assert "whsec_" in added
    (webhook,) = await admin.items("/webhooks")
    with respx.mock as receiver:
        receiver.post(url).respond(500)
        assert "The test failed." in await console.submit(f"/webhooks/{webhook['id']}/test")
        receiver.post(url).respond(204)
        assert "took the test" in await console.submit(f"/webhooks/{webhook['id']}/test")
    await console.submit(f"/webhooks/{webhook['id']}/remove")

    assert await admin.items("/webhooks") == []


async def test_several_files_are_previewed_with_their_readers_and_imported(sentinel, admin):
    console = await signed_in(sentinel, await sentinel.user("writer", scopes=["site:pune"]))
    files = [
        ("file", (f"{name} policy.md", f"# {name} policy\n\n{name} needs a manager's approval."))
        for name in ("Travel", "Overtime")
    ]

    preview = await console.post("/imports", data={"csrf": console.csrf}, files=files)
    assert "2 records for those who hold site:pune to read" in words(preview)
    async with running_in_background(sentinel.services):
        await console.submit(preview.url.path.removeprefix("/console"))

        async def is_done():
            return len(await admin.items("/memories")) == 2

        await eventually(is_done)


async def test_an_erasures_report_and_a_periods_pack_can_be_fetched(console, asker):
    await asker.ask(QUESTION)
    pack = await console.get("/evidence.zip", params={"since": "2020-01-01", "until": "2099-01-01"})
    assert "index.html" in zipfile.ZipFile(io.BytesIO(pack.content)).namelist()

    done = await console.post(
        "/memories/POL-1/erase", data={"csrf": console.csrf, "confirm": "POL-1"}
    )
    path = done.url.path.removeprefix("/console")

    assert QUESTION in await console.read(path)
    assert json.loads((await console.get(f"{path}/report.json")).text)["record_id"] == "POL-1"
    assert "Memory POL-1" in await console.read("/erasures")
