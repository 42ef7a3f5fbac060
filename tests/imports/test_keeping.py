"""An import never widens, revives or takes over, and its ids carry no names."""

import json

import pytest

from tests.support.folders import counts, in_force, policy
from tests.support.harness import ok
from tests.support.imports import write, write_workbook

RISKS = "Risk ID,Title,Risk level\nR01,Shared accounts,High\nR02,Fax server,Low\nR03,Old key,Low\n"
RULE = "Book hotels under 100 euros through the portal."
FILES = {
    "Travel Policy.md": policy("Travel", RULE),
    "Jane Roe complaint.md": "# Complaint\n\nShe reported the leak to a manager.",
    "risks.csv": "Risk ID,Title,Risk level\nR01,Shared admin accounts on servers,High\n",
    "log.csv": "Title,Description\nFlood,The cellar flooded overnight\n",
    "jira.csv": "Issue key,Summary,Description\nSEC-1,Leak,A token was in the repository\n",
    "named.jsonl": json.dumps({"id": "POL-1", "text": RULE}),
    "bare.jsonl": json.dumps({"text": RULE}),
}
QUICK = ("Travel Policy.md", "risks.csv", "bare.jsonl")
any_file = pytest.mark.parametrize(
    "name", [pytest.param(one, marks=() if one in QUICK else pytest.mark.slow) for one in FILES]
)


async def only_memory(admin):
    [memory] = await admin.items("/memories")
    return memory


@any_file
async def test_a_sites_upload_is_its_own_record_and_only_it_reads_it(sentinel, doors, admin, name):
    [company_id] = (await doors.file(name, FILES[name]))["added"]
    company = await admin.memory(company_id)
    site = await sentinel.user("writer", name="pune", scopes=["site:pune"])

    result = await doors.file(name, FILES[name], site)

    assert (result["created"], result["readers"]) == (1, [{"scopes": ["site:pune"], "records": 1}])
    assert await admin.memory(company_id) == company
    assert (await admin.memory(result["added"][0]))["scopes"] == ["site:pune"]
    for user in (site, admin):
        assert counts(await doors.file(name, FILES[name], user)) == (0, 0, 1, 0)


@any_file
async def test_what_people_did_outlasts_the_next_import(doors, admin, name):
    path = write(doors.home / name, FILES[name])
    await doors.paths(path, scopes=["a"])
    address = f"/memories/{(await only_memory(admin))['id']}"

    ok(await admin.patch(address, json={"version": 1, "scopes": ["a", "hr"]}))
    await doors.paths(path, scopes=["a"])
    await doors.paths(path, tags=["q1"])
    assert (await only_memory(admin))["scopes"] == ["a", "hr"]

    for tag, (status, body) in enumerate({"withdraw": {}, "retract": {"reason": "Wrong."}}.items()):
        ended = ok(await admin.post(f"{address}/{status}", json=body))
        assert counts(await doors.paths(path, scopes=["a"], tags=[str(tag)])) == (0, 0, 1, 0)
        assert await only_memory(admin) == ended

    ok(await admin.delete(address))
    assert counts(await doors.paths(path, scopes=["a"])) == (0, 0, 0, 1)
    assert (await only_memory(admin))["text"] == ""


@any_file
async def test_adding_a_scope_to_the_same_file_leaves_no_open_copy(doors, admin, name):
    await doors.file(name, FILES[name])

    await doors.file(name, FILES[name], scopes=["hr"])
    await doors.file(name, FILES[name])

    assert (await only_memory(admin))["scopes"] == ["hr"]


async def test_adding_a_scope_to_a_source_restricts_all_that_ever_came_from_it(
    source, admin, asker
):
    same = {"risks.csv": RISKS, "desk.md": policy("Desk", "Be tidy."), "wifi.md": "Guests too."}
    pay, old = policy("Pay", "Pay rises by 3%."), policy("Travel", "Spend 30 pounds.")
    first = {"usb.md": policy("USB", "Use drives."), "fax.md": policy("Fax", "Send faxes.")}
    stays = {"pay.md": pay, "old/travel v1.md": old, **same}
    newer = {"travel v2.md": policy("Travel", "Spend 99 pounds.")}
    await source(first | stays | newer)
    renamed = {"media.md": policy("USB", "Never use drives.")}
    await source(renamed | stays | newer)

    edited = renamed | stays | {"pay.md": pay.replace("3%", "9%")}
    edited["risks.csv"] = RISKS.replace("High", "Low")
    result = await source(edited, scopes=["hr"])

    assert (counts(result), len(result["restricted"])) == ((0, 2, 5, 1), 10)
    assert await asker.items("/memories") == await asker.recall("drives") == []
    assert {"Pay rises by 9%.", "Spend 99 pounds."} <= set(await in_force(admin))
    assert (await admin.recall("Never use drives"))[0]["scopes"] == ["hr"]
    back = await source(edited | {"fax.md": first["fax.md"]}, scopes=["hr"])
    assert (len(back["restored"]), back["restricted"]) == (1, [])
    assert ok(await admin.post("/verify"))["ok"]


async def test_other_files_in_the_same_place_are_other_records_and_the_report_says_so(
    source, admin
):
    [company] = (await source({"travel.md": policy("Travel", RULE)}))["added"]

    result = await source({"travel.md": policy("Travel", "Take the bus.")}, scopes=["pune"])

    assert result["created"] == 1 and company in result["notes"][0]["note"]
    assert (await admin.memory(company))["scopes"] == []


async def test_a_copy_in_a_sites_folder_does_not_hide_the_companys(doors, admin):
    await doors.folder(FILES, "company")

    await doors.folder(FILES, "pune", scopes=["pune"])
    await doors.folder(FILES | {"new.md": "Only for Pune."}, "pune")

    scopes = [one["scopes"] for one in await admin.items("/memories")]
    assert (scopes.count([]), scopes.count(["pune"])) == (len(FILES), len(FILES) + 1)


async def test_a_changed_row_stays_retracted_and_the_report_says_so(doors, admin):
    retracted = (await doors.file("risks.csv", RISKS))["added"][0]
    ok(await admin.post(f"/memories/{retracted}/retract", json={"reason": "Wrong."}))

    result = await doors.file("risks.csv", RISKS.replace("High", "Low"))

    assert "retracted" in result["skipped"][0]["reason"]
    assert (await admin.memory(retracted))["status"] == "retracted"


async def test_a_new_tag_neither_renews_a_policy_nor_undoes_an_edit(sentinel, doors, admin):
    await doors.file("Travel.md", policy("Travel", RULE))
    ok(
        await admin.patch(
            f"/memories/{(await only_memory(admin))['id']}", json={"version": 1, "text": "Mended."}
        )
    )
    sentinel.clock.advance(days=400)

    await doors.file("Travel.md", policy("Travel", RULE), tags=["hr"])

    memory = await only_memory(admin)
    assert (memory["status"], memory["text"], memory["tags"]) == ("expired", "Mended.", ["hr"])


@pytest.mark.parametrize("first_column", ["Risk ID", "Team"])
async def test_a_workbook_under_another_name_is_the_same_register(
    doors, admin, tmp_path, first_column
):
    def workbook(text):
        rows = [line.split(",") for line in text.replace("Risk ID", first_column).splitlines()]
        return write_workbook(tmp_path / "book.xlsx", {"Sheet1": rows}).read_bytes()

    erased = (await doors.file("risks.xlsx", workbook(RISKS)))["added"][1]
    assert counts(await doors.file("register.xlsx", workbook(RISKS))) == (0, 0, 3, 0)
    ok(await admin.delete(f"/memories/{erased}"))

    assert counts(await doors.file("for the board.xlsx", workbook(RISKS))) == (0, 0, 2, 1)
    edited = workbook(RISKS.replace("High", "Critical"))
    assert counts(await doors.file("audit.xlsx", edited)) == (0, 1, 1, 1)
    assert "Fax" not in str(await admin.items("/memories"))


async def test_two_copies_of_a_register_in_one_folder_are_one(doors, admin):
    files = {"risks.csv": RISKS, "board.csv": RISKS}

    assert [counts(await doors.folder(files)) for _ in "12"] == [(3, 0, 3, 0), (0, 0, 6, 0)]


@pytest.mark.parametrize("category", [None, "policy", "decision"])
async def test_an_erased_documents_name_is_gone_and_stays_gone(sentinel, doors, admin, category):
    name, text = "Jane Roe complaint.md", "She reported the leak to a manager."
    [memory_id] = (await doors.file(name, text, category=category))["added"]
    await doors.zip({name: text, "scan.md": ""}, category=category)
    assert (await admin.memory(memory_id))["title"] == "Jane Roe complaint"

    ok(await admin.delete(f"/memories/{memory_id}"))
    again = await doors.file(name, text, category=category)

    assert (counts(again), await in_force(admin)) == ((0, 0, 0, 1), [])
    for table in ("memories", "events", "uploads", "imported_records"):
        rows = await sentinel.sql(f"SELECT lower(t::text) FROM {table} t WHERE namespace = $1")
        assert rows and not any("jane" in row[0] for row in rows), table


@any_file
async def test_erased_text_does_not_return_under_other_scopes(sentinel, doors, admin, name):
    [memory_id] = (await doors.file(name, FILES[name], scopes=["hr"]))["added"]
    ok(await admin.delete(f"/memories/{memory_id}"))
    site = await sentinel.user("writer", scopes=["pune"])

    result = await doors.file(name, FILES[name], site)

    assert counts(result) == (0, 0, 0, 1) and memory_id not in str(result)


async def test_a_retracted_document_does_not_return_under_another_name(doors, admin):
    [memory_id] = (await doors.file("rumour.txt", "the vendor was breached, they say."))["added"]
    ok(await admin.post(f"/memories/{memory_id}/retract", json={"reason": "Untrue."}))

    await doors.file("news.txt", "the vendor was breached, they say.")

    assert await in_force(admin) == []


@pytest.mark.parametrize("source_name", [None, "hr"])
@pytest.mark.parametrize("category", [None, "policy", "decision"])
async def test_no_derived_id_spells_a_files_name(doors, category, source_name):
    files = {
        "Jane Roe timeline.csv": FILES["log.csv"],
        "Jane Roe disciplinary decision.md": "She is given a warning.",
        "policies/Jane Roe exception.md": "She may work from home.",
        "ADR-0007 Jane Roe.md": "# Her desk\n## Status\nAccepted\n## Decision\nIt moves.",
    }

    added = (await doors.folder(files, category=category, source_name=source_name))["added"]

    heads = sorted(one.removeprefix("hr:").partition(".")[0] for one in added)
    assert heads == ["doc" if category == "policy" else "ADR-0007", "doc", "doc", "row"]
    assert "jane" not in str(added).lower()


async def test_a_report_leaves_out_what_has_since_gained_a_scope(sentinel, doors, admin):
    writer = await sentinel.user("writer")
    [memory_id] = (await doors.file("Jane Roe complaint.md", "A leak.", writer))["added"]
    await doors.file("pay.md", "Salaries.", await sentinel.user("writer", name="hr", scopes=["hr"]))

    ok(await admin.patch(f"/memories/{memory_id}", json={"version": 1, "scopes": ["hr"]}))

    [report] = await writer.items("/imports")
    assert "Jane" not in str(report) and memory_id not in str(report)
    assert "Jane" in str(await admin.items("/imports"))


async def test_a_preview_refuses_the_links_that_the_import_does(doors):
    lines = [
        {"id": "a", "text": "One."},
        {"id": "b", "text": "Two.", "supersedes": "a"},
        {"id": "c", "text": "Three.", "supersedes": "a"},
        {"id": "d", "text": "Four.", "supersedes": "nothing"},
        {"id": "e", "text": " "},
    ]

    assert counts(await doors.file("m.jsonl", "\n".join(map(json.dumps, lines)))) == (2, 0, 0, 3)
