from sentinel.ttl.sweeper import sweep
from tests.support.harness import ok, refused


async def happened(user, since, **query):
    changes = await user.items("/changes", since=since, **query)
    return [f"{one['kind']} {one['memory_id']}" for one in reversed(changes)]


async def test_each_kind_of_change_is_listed_at_its_time(sentinel, admin):
    clock = sentinel.clock
    await admin.write(*({"id": one, "text": one} for one in ("edit", "old", "gone", "bad", "pii")))
    since = clock.iso()
    await admin.write({"id": "brief", "text": "x", "expires_at": clock.iso(days=5)})
    await admin.write({"id": "edit", "text": "Edited."})
    await admin.write(
        {"id": "new", "text": "y", "supersedes": "old", "occurred_at": clock.iso(days=9)}
    )
    ok(await admin.post("/memories/gone/withdraw"))
    ok(await admin.post("/memories/gone/restore"))
    ok(await admin.post("/memories/bad/retract", json={"reason": "Wrong."}))
    ok(await admin.delete("/memories/pii"))
    today = ["added brief", "changed edit", "added new", "withdrawn gone", "restored gone"]
    today += ["retracted bad", "erased pii"]
    tomorrow = clock.iso(days=1)

    assert await happened(admin, since) == today
    clock.advance(days=10)
    assert await happened(admin, since, until=tomorrow) == today
    assert await happened(admin, tomorrow) == ["expired brief", "replaced old"]
    await sweep(sentinel.services.journal)
    assert await happened(admin, tomorrow) == ["expired brief", "replaced old"]
    ok(await admin.post("/memories/brief/reaffirm"))
    assert await happened(admin, tomorrow) == ["expired brief", "replaced old"]


async def test_changes_page_in_order_and_keep_to_the_callers_scopes(sentinel, admin, asker):
    await admin.write(
        *({"id": f"m{n}", "text": "x", "scopes": ["hr"] * (n == 2)} for n in range(5))
    )
    query = {"since": "2020-01-01", "limit": 3}

    first = ok(await asker.get("/changes", params=query))
    rest = await asker.items("/changes", **query, cursor=first["next_cursor"])

    assert [one["memory_id"] for one in first["items"] + rest] == ["m4", "m3", "m1", "m0"]
    assert "since" in refused(await asker.get("/changes"), 422)
    assert "until" in refused(
        await asker.get("/changes", params=query | {"until": "2019-01-01"}), 422
    )
