import pytest

from sentinel.background import running_in_background
from sentinel.recall.search.encoder import Encoder
from tests.support.harness import eventually, ok, running_sentinel


async def test_one_replicas_write_and_retraction_hold_on_the_other_at_once(start, admin):
    other = (await start()).bearer(admin.key)
    assert await other.recalled_ids("badges") == []

    await admin.write({"id": "m", "text": "Visitors wear badges."})
    assert await other.recalled_ids("badges") == ["m"]

    await admin.post("/memories/m/retract", json={"reason": "Wrong site."})
    assert await other.recalled_ids("badges") == []


@pytest.mark.parametrize("erased", ["/memories/m", "?confirm=acme"])
async def test_a_replica_that_nobody_searches_drops_erased_text(start, admin, monkeypatch, erased):
    monkeypatch.setattr("sentinel.recall.indexes.SECONDS_BETWEEN_REFRESHES", 0.05)
    other = await start(run_jobs=False)
    indexes = other.services.indexes
    await admin.write({"id": "m", "text": "Visitors wear badges."})
    assert await other.bearer(admin.key).recalled_ids("badges") == ["m"]
    index = indexes.of("acme").index

    async def is_gone():
        return not (indexes.nbytes and index._texts)

    async with running_in_background(other.services):
        assert not await is_gone()
        ok(await admin.delete(str(admin.base_url).rstrip("/") + erased))

        await eventually(is_gone, seconds=10)


async def test_an_index_loads_in_pages(start, admin, monkeypatch):
    monkeypatch.setattr("sentinel.recall.index_sync.PAGE_ROWS", 3)
    await admin.write(*({"id": f"m{n}", "text": f"Door {n} is locked."} for n in range(10)))

    assert len(await (await start()).bearer(admin.key).recall("door", top_k=20)) == 10


async def test_indexes_past_the_budget_are_dropped_and_rebuilt(sentinel):
    sentinel.services.indexes.budget_bytes = 1
    users = [await sentinel.user("admin", namespace=name) for name in ("a", "b", "c")]
    for user in users:
        await user.write({"id": user.namespace, "text": "Visitors wear badges."})
    await users[0].recall("badges")
    one_index = sentinel.services.indexes.nbytes

    assert [await user.recalled_ids("badges") for user in users * 2] == [["a"], ["b"], ["c"]] * 2
    assert sentinel.services.indexes.nbytes == one_index


async def test_another_embedding_model_reindexes_by_itself(sentinel, admin, database_url):
    await admin.write({"id": "m", "text": "Visitors wear badges."})
    renamed = Encoder(sentinel.services.settings.embedding_model)
    renamed.name = "another-model"

    async with running_sentinel(database_url, renamed) as other:
        assert await other.bearer(admin.key).recalled_ids("guest passes") == ["m"]

    stored = await sentinel.sql("SELECT encoder FROM memory_encodings WHERE namespace = $1")
    assert {row[0] for row in stored} == {sentinel.services.encoding.name, "another-model"}


async def test_a_new_namespace_of_the_same_name_starts_empty(start, sentinel, admin):
    await admin.write({"id": "before", "text": "Visitors wear badges."})
    await admin.recall("badges")
    await sentinel.sql("DELETE FROM namespaces WHERE name = $1")
    successor = await (await start()).user("admin")
    await successor.write({"id": "after", "text": "Lunch is at noon."})

    (found,) = await sentinel.bearer(successor.key).recall("badges")

    assert found["id"] == "after"
    assert found["similarity"] < 0.2
