"""A folder stays in step."""

import json

import pytest

from sentinel.cli.importing import import_paths
from sentinel.imports import run
from sentinel.imports.departures import ConfirmationNeededError
from sentinel.imports.options import ImportOptions
from tests.support.folders import counts, files_in, in_force, policy, zipped
from tests.support.harness import NAMESPACE, ok, refused
from tests.support.imports import write
from tests.support.shared_data import shared_data

USB, NO_USB = "Staff may copy files to USB drives.", "Staff must not copy files to USB drives."
FAX, DESK = "Contracts can go by fax.", "Clear your desk at night."
SUBJECTS = ["Badge", "Cloud", "Email", "Gift", "Laptop", "Parking", "Printer", "Travel", "Wifi"]
MANY = {f"{one}.md": policy(one, f"Ask before any {one} purchase.") for one in SUBJECTS}
RISKS = "Risk ID,Title,Risk level\nR01,Shared accounts,High\nR02,Fax server,Low\nR03,Old key,Low\n"


async def test_a_renamed_edition_replaces_the_old_and_a_missing_policy_is_withdrawn(source, admin):
    stays = {"desk.md": policy("Desk", DESK)}
    first = await source({"usb.md": policy("USB", USB), "fax.md": policy("Fax", FAX), **stays})
    ids = {title: memory_id for memory_id, title in first["titles"].items()}

    second = await source({"media.md": policy("Removable media", NO_USB), **stays})

    assert second["replaced"] == [{"old": ids["USB policy"], "new": second["added"][0]}]
    assert second["withdrawn"] == [ids["Fax policy"]]
    assert await in_force(admin) == [DESK, NO_USB]
    assert (await admin.memory(ids["Fax policy"]))["status"] == "withdrawn"

    back = await source(
        {"media.md": policy("Removable media", NO_USB), "old/fax.md": policy("Fax", FAX), **stays}
    )

    assert (back["restored"], counts(back)) == ([ids["Fax policy"]], (0, 1, 2, 0))
    assert await in_force(admin) == [DESK, FAX, NO_USB]
    assert ok(await admin.post("/verify"))["problems"] == []


async def test_the_shared_editions_give_their_right_results(source, admin):
    results = [
        await source(files_in(shared_data(f"documents/{case}/{step}")), case)
        for case in ("renamed", "rows")
        for step in ("before", "after")
    ]

    [found] = await admin.recall("May I copy files to a USB drive?", categories=["policy"])
    assert "must not" in found["text"]
    assert [results[1]["titles"][one] for one in results[1]["withdrawn"]] == ["Fax policy"]
    [gone] = results[3]["gone"]
    assert gone.startswith("R02") and (await admin.memory(gone))["status"] == "active"


async def test_a_file_that_is_only_moved_or_copied_changes_nothing(doors, admin):
    await doors.folder({"usb.md": policy("USB", USB)})

    result = await doors.folder({name: policy("USB", USB) for name in ("it/drives.md", "copy.md")})

    assert (counts(result), result["withdrawn"], await in_force(admin)) == ((0, 0, 2, 0), [], [USB])


async def test_a_policy_that_is_sent_without_its_folder_stays_one_policy(doors, admin):
    def media(rule):
        return f"# Media\n\n{DESK} {FAX} Lock every drawer.\n\n{rule}\n"

    async def stored():
        [one] = await admin.items("/memories", status="active")
        return one["category"], one["expires_at"] is not None, one["text"].splitlines()[-1]

    await doors.folder({"mdm.md": media(USB)}, "policies")
    assert counts(await doors.file("mdm.md", media(USB))) == (0, 0, 1, 0)
    assert await stored() == ("policy", True, USB)

    assert counts(await doors.file("mdm.md", media(NO_USB))) == (0, 1, 0, 0)
    assert await stored() == ("policy", True, NO_USB)

    await doors.folder({"mdm.md": media(f"{NO_USB} Ever.")}, "policies")
    assert await stored() == ("policy", True, f"{NO_USB} Ever.")

    await doors.file("mdm.md", media(f"{NO_USB} Ever."), category="note")
    assert (await stored())[0] == "note"


async def test_policies_from_one_template_are_not_editions_of_each_other(doors):
    await doors.folder(dict(list(MANY.items())[:-1]))

    result = await doors.folder(dict(list(MANY.items())[1:]))

    assert (result["replaced"], result["created"], len(result["withdrawn"])) == ([], 1, 1)


async def test_an_unchanged_document_is_not_read_again(doors, monkeypatch):
    await doors.folder(MANY)
    monkeypatch.setattr(run, "read_document", None)

    services, paths = doors.sentinel.services, [doors.home / "source"]
    result = await import_paths(services, NAMESPACE, paths, ImportOptions(), dry_run=False)

    assert (result.unchanged, result.updated) == (len(MANY), 0)


@pytest.mark.parametrize(("total", "gone", "asks"), [(9, 5, False), (9, 6, True), (18, 6, False)])
async def test_it_asks_when_more_than_five_and_more_than_a_third_would_go(
    doors, admin, total, gone, asks
):
    files = MANY | {f"more/{name}": text + "Or else." for name, text in MANY.items()}
    files = list(files.items())[:total]
    await doors.folder(dict(files))
    fewer = dict(files[gone:]) | {"desk.md": policy("Desk", DESK)}

    if asks:
        with pytest.raises(ConfirmationNeededError, match="6 of this source's 9"):
            await doors.folder(fewer)
        assert len(await in_force(admin)) == total
    else:
        assert len((await doors.folder(fewer))["withdrawn"]) == gone


async def test_an_upload_that_stops_to_ask_can_be_confirmed(doors, admin):
    await doors.zip(MANY)
    fewer = zipped({"Wifi.md": MANY["Wifi.md"]})

    sent = await admin.post("/imports", params={"name": "source (1).zip"}, content=fewer)
    stopped = await doors.finish(admin, sent)

    assert (stopped["status"], stopped["result"]["needs_confirmation"]) == ("failed", True)
    assert len(await in_force(admin)) == 9
    start, confirm = f"/imports/{stopped['id']}/start", {"options": {"missing": "withdraw"}}
    done = await doors.finish(admin, await admin.post(start, json=confirm))
    assert (len(done["result"]["withdrawn"]), len(await in_force(admin))) == (8, 1)
    refused(await admin.post(start), 409)


@pytest.mark.slow
def test_the_command_stops_where_it_cannot_ask_and_reports_in_words(command, tmp_path):
    for name, text in MANY.items():
        write(tmp_path / name, text)
    arguments = ("import", tmp_path, "--namespace", "acme", "--scope", "hr")
    assert "Readable by those who hold hr: 9" in command(*arguments)
    for name in list(MANY)[2:]:
        (tmp_path / name).unlink()

    assert "--missing withdraw" in command.fails(*arguments)
    result = json.loads(command(*arguments, "--missing", "withdraw", "--json"))
    assert (len(result["withdrawn"]), result["replaced"]) == (7, [])


async def test_only_the_same_source_withdraws(doors, admin):
    both = {"usb.md": policy("USB", USB), "it/fax.md": policy("Fax", FAX)}
    await doors.folder(both)
    await doors.zip({"desk.md": policy("Desk", DESK)}, "Archive")

    others = [
        await doors.paths(doors.home / "source" / "it"),
        await doors.paths(doors.home / "source" / "usb.md"),
        await doors.folder({"wifi.md": MANY["Wifi.md"]}, "elsewhere"),
        await doors.zip({"gift.md": MANY["Gift.md"]}, "Archive"),
        await doors.zip({"gift.md": MANY["Gift.md"]}, "Archive"),
        await doors.folder({"cloud.md": MANY["Cloud.md"]}, scopes=["site:pune"]),
        await doors.folder(both | {"usb.md": ""}, scopes=[]),
    ]

    assert [one["withdrawn"] for one in others] == [[]] * 7
    (doors.home / "source" / "it" / "fax.md").unlink()
    assert len((await doors.paths(doors.home / "source" / "it"))["withdrawn"]) == 1


async def test_a_source_name_follows_a_folder_to_another_path(doors, admin):
    await doors.folder(
        {"usb.md": policy("USB", USB), "fax.md": policy("Fax", FAX)}, "a", source_name="it"
    )
    await doors.folder({"usb.md": policy("USB", USB)}, "b", source_name="it")

    assert await in_force(admin) == [USB]


async def test_history_that_has_gone_is_reported_once_and_kept(doors, admin):
    outage = {"outage.md": "# Post-mortem: checkout\n\nDate: 2026-03-14\n\nThe disk filled."}
    await doors.folder({"risks.csv": RISKS, **outage})
    fewer = {"risks.csv": RISKS.replace("R02,Fax server,Low\n", "")}

    result, again = await doors.folder(fewer), await doors.folder(fewer)

    assert sorted(result["titles"][one] for one in result["gone"]) == [
        "Fax server",
        "Post-mortem: checkout",
    ]
    assert (result["withdrawn"], again["gone"], len(await in_force(admin))) == ([], [], 4)


async def test_a_lone_register_reports_its_rows_but_not_another_months(doors):
    await doors.file("risks 2026-01.csv", RISKS)
    february = "Risk ID,Title,Risk level\nR04,Flood,High\nR05,Fire,High\n"

    assert (await doors.file("risks 2026-02.csv", february))["gone"] == []
    result = await doors.file("risks 2026-02.csv", february.replace("R05,Fire,High\n", ""))

    assert [one[:3] for one in result["gone"]] == ["R05"]


async def test_a_table_of_policies_is_withdrawn_with_its_file(doors, admin):
    line = json.dumps({"id": "POL-1", "text": USB, "category": "policy"})
    await doors.folder({"rules.jsonl": line, "desk.md": policy("Desk", DESK)})

    assert (await doors.folder({"desk.md": policy("Desk", DESK)}))["withdrawn"] == ["POL-1"]
    back = await doors.folder({"rules.jsonl": line, "desk.md": policy("Desk", DESK)})
    assert (back["restored"], await in_force(admin)) == (["POL-1"], [DESK, USB])


async def test_the_report_and_the_changes_name_the_rulings_that_reopen(
    sentinel, doors, admin, reviewer
):
    files = {"usb.md": policy("USB", f"{NO_USB} Ask IT."), "fax.md": policy("Fax", FAX)}
    ids = {title: one for one, title in (await doors.folder(files))["titles"].items()}
    ruled = {}
    for title, quote in {"USB policy": NO_USB, "Fax policy": FAX}.items():
        decision = await admin.ask(f"May we ignore this? {quote}")
        citations = [{"memory_id": ids[title], "quote": quote}]
        correction = {"recommendation": "No.", "outcome": "do_not_proceed", "citations": citations}
        await reviewer.review(decision["id"], "correct", correction=correction)
        ruled[title] = decision["id"]
    since = sentinel.clock.iso()

    elsewhere = await doors.folder(files | {"usb.md": policy("USB", f"{NO_USB} Ask the desk.")})
    both = await doors.folder({"usb.md": policy("USB", USB)})

    assert (elsewhere["reopened"], both["reopened"]) == ([], sorted(ruled.values()))
    changes = await admin.items("/changes", since=since)
    assert [(one["kind"], one["title"], one["reopened"]) for one in changes] == [
        ("withdrawn", "Fax policy", [ruled["Fax policy"]]),
        ("changed", "USB policy", [ruled["USB policy"]]),
        ("changed", "USB policy", []),
    ]
    writer = await sentinel.user("writer")
    assert [one["reopened"] for one in await writer.items("/changes", since=since)] == [[]] * 3
