import asyncio

from tests.support.harness import ok, refused

POLICY = {
    "id": "usb",
    "title": "USB policy",
    "text": "Staff may copy files to USB drives.",
    "category": "policy",
    "occurred_at": "2025-01-01",
    "tags": ["it"],
}


async def verifies(admin):
    return ok(await admin.post("/verify"))["problems"] == []


async def test_an_edit_changes_only_what_it_names_and_keeps_the_term(sentinel, admin):
    await admin.write(POLICY)
    before = await admin.memory("usb")
    sentinel.clock.advance(days=30)

    change = {"version": 1, "text": "Staff must not use USB drives.", "occurred_at": None}
    after = ok(await admin.patch("/memories/usb", json=change))

    assert after == before | change | {"version": 2, "recorded_at": after["recorded_at"]}
    assert ok(await admin.patch("/memories/usb", json={"version": 2, "tags": ["it"]})) == after
    assert await verifies(admin)


async def test_of_two_edits_of_one_version_the_second_is_told(admin):
    await admin.write(POLICY)

    answers = await asyncio.gather(
        *(admin.patch("/memories/usb", json={"version": 1, "text": text}) for text in "AB")
    )

    won, lost = sorted(answers, key=lambda answer: answer.status_code)
    assert "Read version 2" in refused(lost, 409)
    assert (await admin.memory("usb"))["text"] == ok(won)["text"]


async def test_an_edit_does_not_undo_a_retraction_or_a_withdrawal(admin):
    await admin.write(POLICY, POLICY | {"id": "fax"})
    ok(await admin.post("/memories/usb/retract", json={"reason": "Never approved."}))
    ok(await admin.post("/memories/fax/withdraw"))

    for memory_id in ("usb", "fax"):
        refused(await admin.patch(f"/memories/{memory_id}", json={"version": 1, "text": "x"}), 409)


async def test_a_replacement_keeps_the_readers_and_waits_for_its_date(sentinel, admin):
    await admin.write(POLICY | {"scopes": ["it"]})
    edition = {"version": 1, "text": "No USB drives.", "occurred_at": sentinel.clock.iso(days=90)}

    new = ok(await admin.post("/memories/usb/replace", json=edition), 201)

    assert (new["status"], new["scopes"], new["title"]) == ("scheduled", ["it"], "USB policy")
    assert await admin.recalled_ids("USB drives") == ["usb"]
    assert await admin.recalled_ids("USB", as_of=sentinel.clock.iso(days=91)) == [new["id"]]
    assert new["id"] in refused(await admin.post("/memories/usb/replace", json=edition), 409)
    sentinel.clock.advance(days=91)
    assert await admin.recalled_ids("USB drives") == [new["id"]]
    assert await verifies(admin)


async def test_withdrawing_an_edition_before_it_starts_leaves_the_old_one(sentinel, admin):
    await admin.write(POLICY)
    edition = {"version": 1, "text": "No USB drives.", "occurred_at": sentinel.clock.iso(days=90)}
    ok(await admin.post("/memories/usb/replace", json=edition | {"id": "usb-2"}), 201)

    ok(await admin.post("/memories/usb-2/withdraw"))
    sentinel.clock.advance(days=91)

    assert await admin.recalled_ids("USB drives") == ["usb"]
    assert await admin.recalled_ids("USB drives", as_of=sentinel.clock.iso()) == ["usb"]
    assert await verifies(admin)


async def test_a_withdrawn_memory_is_found_only_for_the_times_it_was_in_force(sentinel, admin):
    await admin.write(POLICY)
    before, during, after = (sentinel.clock.iso(days=days) for days in (5, 15, 25))
    sentinel.clock.advance(days=10)

    assert ok(await admin.post("/memories/usb/withdraw"))["status"] == "withdrawn"
    assert (await admin.write(POLICY))["unchanged"] == 1
    assert await admin.recalled_ids("USB") == []
    assert await admin.recalled_ids("USB", as_of=before) == ["usb"]

    sentinel.clock.advance(days=10)
    assert ok(await admin.post("/memories/usb/restore"))["status"] == "active"
    sentinel.clock.advance(days=10)
    for when in ("as_of", "known_at"):
        found = [await admin.recalled_ids("USB", **{when: at}) for at in (before, during, after)]
        assert found == [["usb"], [], ["usb"]]
    assert await verifies(admin)


async def test_erasure_removes_the_title_of_every_version(sentinel, admin):
    await admin.write({"id": "c", "title": "Jane Roe complaint", "text": "A complaint came in."})
    ok(await admin.patch("/memories/c", json={"version": 1, "text": "It was upheld."}))

    ok(await admin.delete("/memories/c"))

    assert [one["title"] for one in await admin.items("/memories/c/versions")] == [None, None]
    assert await verifies(admin)


async def test_a_search_keeps_its_filters_and_counts_newest_first(admin):
    await admin.write(
        {"id": "a", "text": "Die Überweisung needs two policies."},
        {"id": "b", "title": "Travel policy", "text": "Book trains."},
        {"id": "c", "text": "The travel policy for contractors."},
        {"id": "d", "text": "Unrelated."},
    )
    ok(await admin.post("/memories/c/withdraw"))

    async def found(**query):
        page = ok(await admin.get("/memories", params={"order": "newest", "total": True, **query}))
        return "".join(one["id"] for one in page["items"]), page["total"], page["next_cursor"]

    assert await found(search="Policies") == ("cba", 3, None)
    assert await found(search="the travel policy", status="active") == ("b", 1, None)
    assert await found(search="ÜBERWEISUNG") == ("a", 1, None)
    assert await found(search="zxqv") == await found(search=".*") == ("", 0, None)
    first, total, cursor = await found(limit=3)
    assert (first, total, await found(cursor=cursor)) == ("dcb", 4, ("a", 4, None))


async def test_a_key_that_only_writes_learns_of_no_decision(sentinel, admin, reviewer):
    await admin.write({"text": "Acme lost data.", "category": "incident", "risk_level": "HIGH"})
    decision = await admin.ask("Should we let Acme keep our data?")
    await reviewer.review(decision["id"], "approve")
    memory_id = decision["retention"]["memory_id"]
    writer = await sentinel.user("writer")

    listed = ok(await writer.get("/memories", params={"total": True}))

    assert ([one["category"] for one in listed["items"]], listed["total"]) == (["incident"], 1)
    assert len(await writer.items("/entities/Acme")) == 1
    for path in (f"/memories/{memory_id}", f"/memories/{memory_id}/versions"):
        refused(await writer.get(path), 404)
        ok(await admin.get(path))


async def test_a_withdrawal_that_is_undone_in_the_database_is_found(sentinel, admin):
    await admin.write(POLICY)
    ok(await admin.post("/memories/usb/withdraw"))

    await sentinel.sql("UPDATE memories SET withdrawn_at = NULL WHERE namespace = $1")

    assert not await verifies(admin)
