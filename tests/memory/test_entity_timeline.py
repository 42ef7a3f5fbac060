from tests.support.harness import ok, refused


async def timeline(user, name):
    return [(one["id"], one["status"]) for one in await user.items(f"/entities/{name}")]


async def test_recall_lists_entities_even_of_a_long_memory(admin):
    filler = "Nothing of note happened on this day.\n\n" * 300
    text = f"Audit diary\n{filler}The firewall review for SC-7 is overdue.\n\n{filler}Site: Pune."
    await admin.write({"id": "GY24-011", "text": text, "tags": ["vendor:acme"]})

    (result,) = await admin.recall("overdue firewall review")

    assert sorted(result["entities"]) == ["GY24-011", "Pune", "SC-7", "acme"]


async def test_a_timeline_has_every_readable_mention_in_date_order(sentinel, admin, asker):
    await admin.write(
        {"id": "undated", "text": "Ask ACME first."},
        {"id": "old", "text": "Acme may host it.", "occurred_at": "2021-01-01"},
        {"id": "new", "text": "Acme may not.", "occurred_at": "2023-01-01", "supersedes": "old"},
        {"id": "tagged", "text": "Late.", "occurred_at": "2022-01-01", "tags": ["vendor:acme"]},
        {"id": "ends", "text": "Acme.", "occurred_at": "2020-01-01", "expires_at": "2020-06-01"},
        {"id": "other", "text": "Acmeville and Acmeé."},
        {"id": "hidden", "text": "Acme is being sued.", "scopes": ["legal"]},
        {"id": "erased", "text": "Acme employs a zookeeper."},
    )
    ok(await admin.delete("/memories/erased"))

    assert await timeline(asker, "acme") == [
        ("ends", "expired"),
        ("old", "superseded"),
        ("tagged", "active"),
        ("new", "active"),
        ("undated", "active"),
    ]
    assert await timeline(asker, "TAGGED") == [("tagged", "active")]
    assert await timeline(asker, "erased") == []


async def test_it_pages_and_shows_the_words_around_the_mention(admin):
    text = f"{'Earlier words. ' * 50}Then SOCIÉTÉ Générale left. {'Later words. ' * 50}"
    days = ["2024-01-01", "2024-01-01", None, None]
    await admin.write(*({"id": f"m{n}", "text": text, "occurred_at": days[n]} for n in range(4)))

    seen, query = [], {"limit": 1}
    for _ in days:
        page = ok(await admin.get("/entities/société générale", params=query))
        seen += page["items"]
        query["cursor"] = page["next_cursor"]

    assert [one["id"] for one in seen] == ["m0", "m1", "m2", "m3"]
    assert query["cursor"] is None
    assert "words. Then SOCIÉTÉ Générale left. Later" in seen[0]["excerpt"]
    assert len(seen[0]["excerpt"]) < 320


async def test_a_name_is_only_text(admin):
    await admin.write({"id": "one", "text": "Acme runs CI/CD."})

    assert await timeline(admin, "A.*e") == await timeline(admin, "(a[") == []
    assert await timeline(admin, "ci cd") == [("one", "active")]
    assert "name" in refused(await admin.get("/entities/--"), 422)
    assert "name" in refused(await admin.get(f"/entities/{'a' * 201}"), 422)
