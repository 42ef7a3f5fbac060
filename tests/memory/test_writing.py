import asyncio

import pytest

from tests.support.harness import ok, refused


async def test_the_same_content_changes_nothing_and_other_content_adds_a_version(admin):
    memory = {"id": "AC-2(3)", "text": "Disable idle accounts.", "tags": ["b", "a"]}

    assert await admin.write(memory) == {
        "created": 1,
        "updated": 0,
        "unchanged": 0,
        "ids": ["AC-2(3)"],
    }
    assert (await admin.write(memory | {"tags": ["a", "b"]}))["unchanged"] == 1
    assert (await admin.write(memory | {"text": "Delete idle accounts."}))["updated"] == 1

    versions = await admin.items("/memories/AC-2(3)/versions")
    assert [(one["version"], one["text"], one["status"]) for one in versions] == [
        (1, "Disable idle accounts.", "superseded"),
        (2, "Delete idle accounts.", "active"),
    ]
    assert [one["text"] for one in await admin.recall("idle accounts")] == ["Delete idle accounts."]


async def test_an_id_is_derived_from_the_content(admin):
    first = await admin.write({"text": "One."}, {"text": "Two."}, {"text": "One."})

    assert (first["created"], first["unchanged"]) == (2, 1)
    assert first["ids"][0] == first["ids"][2] != first["ids"][1]
    assert (await admin.write({"text": "Two."}))["ids"] == [first["ids"][1]]


async def test_an_unknown_date_stays_null_and_a_known_one_is_utc(admin):
    await admin.write(
        {"id": "undated", "text": "x"},
        {"id": "bare", "text": "x", "occurred_at": "2026-03-04"},
        {"id": "offset", "text": "x", "occurred_at": "2026-03-04T09:30:00+08:00"},
    )

    assert {one["id"]: one["occurred_at"] for one in await admin.items("/memories")} == {
        "undated": None,
        "bare": "2026-03-04T00:00:00Z",
        "offset": "2026-03-04T01:30:00Z",
    }


@pytest.mark.parametrize(
    ("second", "named"),
    [
        (r'{"text": "a\u0000b"}', "memories[1].text"),
        (r'{"text": "a\ud800b"}', "memories[1].text"),
        (r'{"text": "a", "tags": ["\u0000"]}', "memories[1].tags[0]"),
        ('{"text": " \\n "}', "memories[1].text: Must not be blank"),
        ('{"text": 5}', "memories[1].text"),
        ('{"text": "a", "id": "a b"}', "memories[1].id"),
        ('{"text": "a", "id": ".."}', "memories[1].id"),
        ('{"text": "a", "colour": "red"}', "colour"),
        ('{"text": "a", "category": "rumour"}', "memories[1].category"),
        ('{"text": "a", "occurred_at": "04/03/2026"}', "memories[1].occurred_at"),
        ('{"text": "a", "occurred_at": 1700000000}', "memories[1].occurred_at"),
        ('{"text": "a", "expires_at": "0001-01-01T00:00:00+05:00"}', "memories[1].expires_at"),
        ('{"text": "a", "scopes": ["*"]}', "memories[1].scopes"),
        ('{"text": "a", "supersedes": "nothing"}', "memories[1].supersedes"),
        ('{"text": "other", "id": "first"}', "memories[1].id"),
    ],
)
async def test_one_bad_memory_is_named_and_nothing_is_stored(admin, second, named):
    body = f'{{"memories": [{{"id": "first", "text": "a"}}, {second}, {{"text": "c"}}]}}'

    assert named in refused(await admin.post("/memories", content=body), 422)
    assert await admin.items("/memories") == []


@pytest.mark.parametrize(
    "moment", ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z", "1600-02-29"]
)
async def test_the_ends_of_the_calendar_are_stored_or_refused_but_never_break_reads(admin, moment):
    await admin.write({"id": "old", "text": "Fire doors stay shut."})
    memory = {
        "text": "Fire doors.",
        "occurred_at": moment,
        "expires_at": moment,
        "supersedes": "old",
    }

    assert (await admin.post("/memories", json={"memories": [memory]})).status_code in (200, 422)
    await admin.items("/memories")
    await admin.ask("Should fire doors stay shut?")


async def test_ids_and_namespaces_that_join_alike_stay_apart(sentinel):
    one, other = (
        await sentinel.user("admin", namespace="a"),
        await sentinel.user("admin", namespace="a_b"),
    )
    await one.write({"id": "b_c", "text": "Kept by the first."})
    await other.write({"id": "c", "text": "Kept by the second."})

    assert (await one.memory("b_c"))["text"] == "Kept by the first."
    assert (await other.memory("c"))["text"] == "Kept by the second."
    assert await one.recalled_ids("kept") == ["b_c"]


async def test_writers_on_two_replicas_lose_no_version(start, admin):
    other = (await start()).bearer(admin.key)

    await asyncio.gather(
        *(
            user.write({"id": "m", "text": f"Take {n}."})
            for n, user in enumerate([admin, other] * 5)
        )
    )

    versions = await admin.items("/memories/m/versions")
    assert [one["version"] for one in versions] == list(range(1, 11))
    assert len({one["text"] for one in versions}) == 10


async def test_a_list_pages_through_its_filter_and_takes_only_its_own_cursors(admin):
    await admin.write(*({"id": f"m{n}", "text": "x", "tags": [f"t{n % 2}"]} for n in range(7)))

    first = ok(await admin.get("/memories", params={"tag": "t0", "limit": 3}))
    rest = ok(await admin.get("/memories", params={"tag": "t0", "cursor": first["next_cursor"]}))

    assert [one["id"] for one in first["items"] + rest["items"]] == ["m0", "m2", "m4", "m6"]
    assert rest["next_cursor"] is None
    for path, cursor in [
        ("/decisions", first["next_cursor"]),
        ("/memories", "bTQ"),
        ("/memories", "é"),
        ("/memories", ""),
    ]:
        assert "cursor" in refused(await admin.get(path, params={"cursor": cursor}), 422)
