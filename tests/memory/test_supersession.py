import pytest

from tests.support.harness import ok, refused

OLD = {"id": "old", "text": "Passwords rotate every 90 days.", "category": "policy"}
NEW = {"id": "new", "text": "Passwords never rotate.", "category": "policy", "supersedes": "old"}


async def test_a_successor_takes_the_older_memorys_place_in_either_batch_order(admin):
    await admin.write(NEW, OLD)

    assert await admin.recalled_ids("passwords") == ["new"]
    old = await admin.memory("old")
    assert (old["status"], old["superseded_by"]) == ("superseded", "new")


async def test_next_quarters_policy_leaves_todays_in_force_until_then(sentinel, admin):
    await admin.write(OLD, NEW | {"occurred_at": sentinel.clock.iso(days=90)})
    assert "old" in await admin.recalled_ids("passwords")

    sentinel.clock.advance(days=91)

    assert await admin.recalled_ids("passwords") == ["new"]


async def test_retracting_a_successor_restores_the_older_memory(admin, reviewer):
    await admin.write(OLD, NEW)

    retracted = ok(await reviewer.post("/memories/new/retract", json={"reason": "Only a draft."}))

    assert (retracted["status"], retracted["retraction_reason"]) == ("retracted", "Only a draft.")
    assert (await admin.write(NEW))["unchanged"] == 1
    assert await admin.recalled_ids("passwords") == ["old"]


async def test_a_chain_is_retracted_from_its_newest_end(admin):
    await admin.write(
        OLD, NEW, {"id": "newest", "text": "Passwords are gone.", "supersedes": "new"}
    )
    reason = {"reason": "Only a draft."}

    assert "newest" in refused(await admin.post("/memories/new/retract", json=reason), 409)
    for memory_id in ("newest", "new"):
        ok(await admin.post(f"/memories/{memory_id}/retract", json=reason))

    assert await admin.recalled_ids("passwords") == ["old"]


async def test_a_successors_expiry_restores_nothing(admin):
    await admin.write(OLD, NEW | {"expires_at": "2020-01-01"})

    assert await admin.recalled_ids("passwords") == []


async def test_editing_either_memory_keeps_the_link(admin):
    await admin.write(OLD, NEW)

    await admin.write(OLD | {"text": "Passwords rotate quarterly."})
    await admin.write({"id": "new", "text": "Passwords rotate after a breach."})

    assert await admin.recalled_ids("passwords") == ["new"]


async def test_naming_another_target_frees_the_first(admin):
    await admin.write(OLD, NEW, {"id": "older", "text": "Passwords rotate monthly."})

    await admin.write(NEW | {"supersedes": "older"})

    assert set(await admin.recalled_ids("passwords")) == {"old", "new"}


@pytest.mark.parametrize(
    ("batch", "cause"),
    [
        ([{"id": "x", "supersedes": "missing"}], "is not a memory"),
        ([{"id": "x", "supersedes": "x"}], "cycle"),
        ([{"id": "old", "supersedes": "new"}], "cycle"),
        ([{"id": "x", "supersedes": "y"}, {"id": "y", "supersedes": "x"}], "cycle"),
        ([{"id": "x", "supersedes": "old"}], "already has a successor"),
        ([{"id": "x", "supersedes": "new"}, {"id": "y", "supersedes": "new"}], "already has"),
        ([{"id": "x", "supersedes": "new", "scopes": ["hr"]}], "couldn't read"),
        ([{"id": "new", "scopes": ["hr"]}], "couldn't read"),
    ],
)
async def test_a_bad_link_is_refused_and_changes_nothing(admin, batch, cause):
    await admin.write(OLD, NEW)
    before = await admin.items("/memories")

    response = await admin.post(
        "/memories", json={"memories": [one | {"text": "x"} for one in batch]}
    )

    assert cause in refused(response, 422)
    assert await admin.items("/memories") == before


async def test_both_memories_can_be_restricted_together_but_the_older_not_opened_alone(admin):
    await admin.write(OLD, NEW)
    await admin.write(OLD | {"scopes": ["hr"]}, NEW | {"scopes": ["hr"]})

    response = await admin.post("/memories", json={"memories": [OLD | {"scopes": []}]})

    assert "scopes" in refused(response, 422)
