import pytest
from structlog.testing import capture_logs

from sentinel.background import running_in_background
from sentinel.db import worker as job_worker
from sentinel.imports import run
from sentinel.ttl.sweeper import sweep
from tests.support.folders import zipped
from tests.support.harness import eventually, ok, refused
from tests.support.live import LiveServer

INCIDENTS = (
    "Number;Opened;Title;Severity\n"
    "INC-2041;03/04/2026;The badge reader failed open;High\n"
    "INC-2042;05/04/2026;A backup tape went missing;Critical\n"
)
DAY_FIRST = '{"date_order": "day-first"}'


@pytest.fixture(autouse=True)
async def worker(sentinel):
    async with running_in_background(sentinel.services):
        yield


async def upload(user, content=INCIDENTS, name="incidents.csv", **query):
    return await user.post("/imports", content=content, params={"name": name, **query})


async def finished(user, response):
    async def check():
        report = ok(await user.get(f"/imports/{ok(response, 202)['id']}"))
        return report["status"] in ("done", "failed") and report

    return await eventually(check)


async def test_an_upload_is_imported_by_a_job_and_its_bytes_are_then_dropped(sentinel, admin):
    report = await finished(admin, await upload(admin, options=DAY_FIRST, scope="hr", tag="q2"))

    assert (report["status"], report["progress"], report["result"]["created"]) == ("done", 1, 2)
    memory = await admin.memory("INC-2042")
    assert (memory["occurred_at"], memory["risk_level"]) == ("2026-04-05T00:00:00Z", "CRITICAL")
    assert (memory["scopes"], memory["tags"]) == (["hr"], ["q2"])
    assert [
        row[0] for row in await sentinel.sql("SELECT content FROM uploads WHERE namespace = $1")
    ] == [None]


async def test_a_newer_export_updates_and_an_unrelated_file_overwrites_nothing(admin):
    other = "Number;Opened;Title\nINC-2041;2025-01-20;Cold soup\nINC-2042;2025-01-21;Stuck lift\n"
    results = [
        (await finished(admin, await upload(admin, content, options=DAY_FIRST)))["result"]
        for content in (INCIDENTS, INCIDENTS.replace("Critical", "Low"), other)
    ]

    assert [(one["created"], one["updated"], one["unchanged"]) for one in results] == [
        (2, 0, 0),
        (0, 1, 1),
        (2, 0, 0),
    ]
    assert "backup tape" in (await admin.memory("INC-2042"))["text"]


async def test_an_ambiguous_file_fails_with_its_cause(admin):
    report = await finished(admin, await upload(admin))

    assert report["status"] == "failed"
    assert "day" in report["error"] and "incidents.csv" in report["error"]


async def test_a_held_file_is_previewed_and_imported_only_when_started(admin):
    path = f"/imports/{ok(await upload(admin, name='../../incidents.csv', hold=True), 202)['id']}"
    chosen = {"options": {"date_order": "month-first"}}

    refused(await admin.post(f"{path}/preview"), 422)
    preview = ok(await admin.post(f"{path}/preview", json=chosen))
    assert preview["sources"][0]["mapping"]["columns"]["date"] == "Opened"
    assert (preview["created"], await admin.items("/memories")) == (2, [])

    await finished(admin, await admin.post(f"{path}/start", json=chosen))
    assert (await admin.memory("INC-2041"))["occurred_at"] == "2026-03-04T00:00:00Z"
    refused(await admin.post(f"{path}/start"), 409)


async def test_a_held_file_is_forgotten_within_the_hour(sentinel, admin):
    ok(await upload(admin, hold=True), 202)
    sentinel.clock.advance(hours=1)

    await sweep(sentinel.services.journal)

    assert await admin.items("/imports") == []


async def test_an_import_has_only_its_uploaders_rights(sentinel, admin, asker):
    writer = await sentinel.user("writer")
    await admin.write({"id": "secret", "text": "Kept.", "scopes": ["hr"]})
    lines = '{"id": "secret", "text": "Overwritten."}\n{"id": "open", "text": "Fine."}\n'

    report = await finished(writer, await upload(writer, lines, "memories.jsonl"))

    assert report["result"]["created"] == 1
    assert [one["where"] for one in report["result"]["skipped"]] == ["memories.jsonl, line 1"]
    refused(await upload(writer, scope="hr"), 403)
    refused(await upload(asker), 403)
    refused(
        await (await sentinel.user("writer", name="other")).get(f"/imports/{report['id']}"), 404
    )


async def test_several_files_are_one_import_and_a_retry_is_the_same_one(admin):
    files = [("file", ("a.md", "# Travel policy\n\nTake trains.")), ("file", ("b.txt", "A note."))]

    sent, again = [
        await admin.post("/imports", files=files, headers={"Idempotency-Key": "k"}) for _ in "12"
    ]

    report = await finished(admin, sent)
    assert (report["name"], report["result"]["created"]) == ("2 files", 2)
    assert ok(again, 202)["id"] == report["id"]
    assert "one name" in refused(await admin.post("/imports", files=files[:1] * 2), 422)
    assert "query" in refused(await admin.post("/imports", files=files, data={"scope": "a"}), 422)
    assert "name" in refused(await admin.post("/imports", content="x"), 422)


async def test_of_several_files_one_that_cannot_be_read_stops_no_other(admin):
    files = {"a.md": "A note.", "b.pdf": "No PDF.", "c.zip": "No zip.", "d.csv": INCIDENTS}

    sent = await admin.post("/imports", files=[("file", one) for one in files.items()])

    result = (await finished(admin, sent))["result"]
    assert result["created"] == 1
    assert sorted(one["where"] for one in result["skipped"]) == ["b.pdf", "c.zip", "d.csv"]


async def test_uploads_sent_together_are_imported_in_their_order(admin):
    sent = [await upload(admin, f"# Travel policy\n\nSpend {n}0 euros.", "t.md") for n in range(4)]

    reports = [await finished(admin, one) for one in sent]

    assert [one["result"]["created"] for one in reports] == [1, 0, 0, 0]
    [memory] = await admin.items("/memories")
    assert memory["text"].endswith("30 euros.")


async def test_an_upload_that_meets_a_bug_is_logged_without_its_words(admin, monkeypatch):
    def broken(file, _options):
        raise KeyError(file.name)

    monkeypatch.setattr(run, "read_tables", broken)

    with capture_logs() as lines:
        report = await finished(admin, await upload(admin))

    [line] = [one for one in lines if one["event"] == "import_failed"]
    assert (report["status"], line["id"], line["error"]) == ("failed", report["id"], "KeyError")
    assert line["frames"][-1].endswith("broken") and "incidents" not in str(line)


@pytest.mark.slow
async def test_a_server_that_is_killed_in_mid_import_leaves_no_copy(new_database, tmp_path):
    rows = "".join(f"Zebra number {n},It escaped from pen {n}\n" for n in range(100_000))
    archive = zipped({"zoo.csv": f"Title,Description\n{rows}"})
    with LiveServer(database_url=await new_database(), variables={"TMPDIR": str(tmp_path)}) as live:
        user = live.bearer(live.key("writer"))
        ok(await user.post("/imports", files={"file": ("zoo.zip", archive)}), 202)

        async def is_running():
            return (await user.items("/imports"))[0]["status"] == "running"

        await eventually(is_running)
        live.kill()

    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


@pytest.fixture
async def parked(sentinel, admin, monkeypatch):
    """An upload whose job is parked, because its row can't leave the status `queued`."""
    monkeypatch.setattr(job_worker, "LONGEST_RETRY_SECONDS", 0)
    monkeypatch.setattr(job_worker, "FAILURES_TO_PARK", 2)
    async with sentinel.services.database.connection() as connection:
        await connection.execute(
            """ALTER TABLE uploads ADD CONSTRAINT fault
               CHECK (name <> 'y.md' OR status IN ('held', 'queued'))"""
        )
    return await finished(admin, await upload(admin, "Visitors sign in.", "y.md"))


async def mend_the_fault(sentinel):
    async with sentinel.services.database.connection() as connection:
        await connection.execute("ALTER TABLE uploads DROP CONSTRAINT fault")


async def test_a_parked_upload_reads_as_failed_and_holds_up_no_other(admin, parked):
    later = await finished(admin, await upload(admin, "Badges are worn.", "z.md"))

    assert (parked["status"], later["status"]) == ("failed", "done")
    assert "The log" in parked["error"]
    assert await admin.items("/imports") == [later, parked]


async def test_a_parked_upload_is_not_retried_over_a_later_one(sentinel, admin, parked):
    await mend_the_fault(sentinel)
    await finished(admin, await upload(admin, "Badges are worn.", "z.md"))

    await sentinel.services.uploads.run("acme", parked["id"])

    assert [one["title"] for one in await admin.items("/memories")] == ["Z"]


async def test_a_parked_upload_can_be_started_again(sentinel, admin, parked):
    await mend_the_fault(sentinel)

    again = await finished(admin, await admin.post(f"/imports/{parked['id']}/start"))

    assert (again["status"], again["error"]) == ("done", None)
