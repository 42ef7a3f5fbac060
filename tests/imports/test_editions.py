"""Which edition of a document is in force."""

import json

import pytest

from tests.support.folders import counts, in_force, policy
from tests.support.harness import ok

OLD, NEW = "Hotels may cost 100 euros a night.", "Hotels may cost 150 euros a night."
LATER = "Hotels may cost 200 euros a night."


def travel(rule, **fields):
    return policy("Travel", rule, **fields)


def day(sentinel, days):
    return sentinel.clock.iso(days=days)[:10]


def record(number, status):
    body = f"## Status\n\n{status}\n\n## Decision\n\nGo {number}"
    return f"000{number}-a-choice.md", f"# {number}. Choice\n\nDate: 2026-03-1{number}\n{body}"


@pytest.mark.parametrize(
    "editions",
    [
        [("Travel.md", travel(OLD)), ("Travel.md", travel(NEW))],
        [("Travel v9.md", travel(OLD)), ("Travel v10.md", travel(NEW))],
        [("Travel.md", travel(OLD, version="1.9")), ("Trips.md", travel(NEW, version="1.10"))],
        [
            ("Travel.md", travel(OLD, effective_date="2025-01-01")),
            ("Travel (1).md", policy("Business travel", NEW, effective_date="2026-01-01")),
        ],
    ],
)
async def test_an_older_edition_never_replaces_a_newer(doors, admin, editions):
    for name, text in [*editions, editions[0]]:
        await doors.file(name, text)

    assert await in_force(admin) == [NEW]


async def test_an_older_edition_is_held_back_even_if_it_was_never_seen(doors, admin):
    await doors.file("Travel.md", travel(NEW, effective_date="2026-01-01"))

    result = await doors.file("Travel.md", travel(OLD, effective_date="2025-01-01"))

    assert "older edition" in result["skipped"][0]["reason"]
    assert await in_force(admin) == [NEW]


async def test_of_the_editions_in_a_folder_the_latest_counts(doors, admin):
    files = {"Travel v2.md": travel(NEW), "archive/Travel v1.md": travel(OLD)}
    assert counts(await doors.folder(files)) == (1, 0, 0, 1)

    files |= {"Travel v3.md": travel(LATER), "Travel v4.md": travel("Any.", status="Draft")}

    assert (await doors.folder(files))["updated"] == 1
    assert counts(await doors.folder(files)) == (0, 0, 1, 3)
    assert await in_force(admin) == [LATER]


async def test_namesakes_in_sister_folders_are_two_policies(doors, admin):
    files = {
        "uk/Travel.md": travel(OLD, effective_date="2025-01-01"),
        "us/Travel.md": travel(NEW, effective_date="2026-01-01"),
    }
    await doors.folder(files)

    result = await doors.folder(
        files | {"uk/Travel.md": travel(LATER, effective_date="2026-06-01")}
    )

    assert (counts(result), await in_force(admin)) == ((0, 1, 1, 0), [NEW, LATER])


async def test_editions_are_one_policy_when_the_category_is_chosen_by_hand(doors, admin):
    for name, rule in {"Hotels v1.md": OLD, "Hotels v2.md": NEW}.items():
        await doors.file(name, f"# Hotels\n\n{rule}", category="policy")

    assert await in_force(admin) == [NEW]


async def test_a_future_edition_waits_for_its_date(sentinel, source, admin):
    desk = {"desk.md": policy("Desk", "Be tidy.")}
    await source({"Travel.md": travel(OLD), **desk})
    coming = {"Travel.md": travel(NEW, effective_date=day(sentinel, 180)), **desk}

    result = await source(coming)

    assert (result["scheduled"], result["withdrawn"]) == (result["added"], [])
    assert counts(await source(coming)) == (0, 0, 2, 0)
    assert await in_force(admin) == ["Be tidy.", OLD]
    assert NEW not in str(await admin.recall("What may a hotel cost?"))
    sentinel.clock.advance(days=181)
    assert counts(await source(coming)) == (0, 0, 2, 0)
    await source({"Travel.md": travel(OLD), **desk})
    assert await in_force(admin) == ["Be tidy.", NEW]
    assert ok(await admin.post("/verify"))["problems"] == []


async def test_editions_to_come_take_over_in_turn_and_can_be_amended(sentinel, doors, admin):
    files = {
        "Travel v1.md": travel(OLD),
        "Travel v2.md": travel("Hotels may cost 15 euros.", effective_date=day(sentinel, 90)),
        "Travel v3.md": travel(LATER, effective_date=day(sentinel, 200)),
    }
    assert counts(await doors.folder(files)) == (3, 0, 0, 0)

    files["Travel v2.md"] = travel(NEW, effective_date=day(sentinel, 100))
    assert counts(await doors.folder(files)) == (0, 1, 2, 0)

    for rule in (OLD, NEW, LATER):
        assert await in_force(admin) == [rule]
        sentinel.clock.advance(days=101)


async def test_deleting_an_edition_before_it_starts_cancels_it(sentinel, doors, admin):
    current = {"Travel v1.md": travel(OLD)}
    await doors.folder(current | {"Travel v2.md": travel(NEW, effective_date=day(sentinel, 90))})

    await doors.folder(current)
    sentinel.clock.advance(days=91)

    assert await in_force(admin) == [OLD]


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"status": "Withdrawn", "expires": "31 December 2020"}, "withdrawn"),
        ({"expires": "31 December 2020"}, "expired"),
        ({"status": "Superseded"}, "withdrawn"),
    ],
)
async def test_a_policy_that_says_it_has_ended_is_not_in_force(doors, admin, fields, status):
    [memory_id] = (await doors.file("Travel.md", travel(OLD, **fields)))["added"]

    assert (await admin.memory(memory_id))["status"] == status
    assert counts(await doors.file("Travel (1).md", travel(OLD, **fields))) == (0, 0, 1, 0)
    await doors.file("Travel.md", travel(NEW, status="Approved"))
    assert await in_force(admin) == [NEW]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "documents",
    [
        [record(1, "Accepted"), record(2, "Accepted\n\nSupersedes ADR-0001")],
        [record(1, "Superseded by [2](0002-a-choice.md)"), record(2, "Accepted")],
        [
            ("travel.md", travel(OLD)),
            ("trips.md", policy("Trips", "This policy supersedes the Travel Policy.\n\nGo 2")),
        ],
    ],
)
async def test_a_successor_is_found_across_uploads_in_either_order(doors, admin, documents, order):
    results = [await doors.file(*document) for document in documents[::order]]

    assert (await in_force(admin), len(results[1]["replaced"])) == (["Go 2"], 1)


@pytest.mark.parametrize("marks", [("v9", "v10"), ("2025-12-31", "2026-01-04")])
async def test_an_older_export_does_not_undo_a_newer(doors, admin, marks):
    exports = [
        (f"risks {mark}.csv", f"Risk ID,Title,Status\nR1,Flood,{status}\nR2,Fire,Open\n")
        for mark, status in zip(marks, ("Open", "Closed"), strict=True)
    ]

    results = [await doors.file(*export) for export in (*exports, exports[0])]

    assert [counts(one) for one in results] == [(2, 0, 0, 0), (0, 1, 1, 0), (0, 0, 1, 1)]
    assert await in_force(admin) == ["Status: Closed.", "Status: Open."]


async def test_a_policy_in_json_follows_its_dates_too(sentinel, doors, admin):
    async def send(text, days, **fields):
        line = {"id": "p", "text": text, "category": "policy", "occurred_at": day(sentinel, days)}
        return counts(await doors.file("rules.jsonl", json.dumps(line | fields)))

    await send(NEW, -10)

    assert await send(OLD, -400) == await send(LATER, 90) == (0, 0, 0, 1)
    assert await send(LATER, 90, id="p2", supersedes="p") == (1, 0, 0, 0)
    assert await in_force(admin) == [NEW]
    sentinel.clock.advance(days=91)
    assert await in_force(admin) == [LATER]


async def test_a_claim_reaches_no_other_title_and_no_other_scope(doors, admin):
    await doors.file("travel.md", travel(OLD))

    await doors.file("a.md", policy("Agency", NEW, supersedes="Contractor Travel Policy"))
    await doors.file("b.md", policy("Pune", LATER, supersedes="Travel Policy"), scopes=["pune"])

    assert await in_force(admin) == [OLD, NEW, LATER]


@pytest.mark.parametrize(
    ("statuses", "standing"),
    [
        (["Superseded by ADR-0002", "Superseded by [3](0003-a-choice.md)", "Accepted"], "3"),
        (["Accepted", "Superseded by 0001"], "1"),
        (["Superseded by ADR 3", "Supersedes ADR 1", "Accepted"], "23"),
        (["Partly superseded by ADR-0002", "Supersedes ADR-0001"], "12"),
        (["Accepted", "Proposed\n\nSupersedes ADR-0001"], "12"),
        (["Superseded by 3", "Superseded by 3", "Accepted"], "3"),
        (["Superseded by ADR 2", "Superseded by ADR 1"], ""),
    ],
)
async def test_decision_records_in_a_folder_supersede_each_other(doors, admin, statuses, standing):
    files = dict(record(number, status) for number, status in enumerate(statuses, 1))

    await doors.folder(files)

    assert await in_force(admin) == [f"Go {number}" for number in standing]
    assert counts(await doors.folder(files)) == (0, 0, len(files), 0)
