import asyncio

from sentinel.recall.search.encoder import Encoder
from sentinel.schemas.caller import Caller
from sentinel.schemas.recall import RecallOptions
from tests.support.harness import NAMESPACE, eventually, running_sentinel

RULE = {"id": "rule", "text": "Drones may not be flown over the yard."}
DOORS = [{"id": f"door-{n}", "text": f"Door {n} is locked at night."} for n in range(200)]


async def test_a_first_question_waits_only_for_what_it_needs(
    sentinel, admin, database_url, monkeypatch
):
    await admin.write(*DOORS[:100], RULE, *DOORS[100:])
    renamed = Encoder(sentinel.services.settings.embedding_model)
    renamed.name = "another-format"
    async with running_sentinel(database_url, renamed) as upgraded:
        indexes, may_upgrade = upgraded.services.indexes, asyncio.Event()
        upgrade = indexes._upgrade

        async def held_back(*arguments):
            await may_upgrade.wait()
            await upgrade(*arguments)

        monkeypatch.setattr(indexes, "_upgrade", held_back)

        def history():
            asked = (Caller.operator(NAMESPACE), "Can we fly a drone?", RecallOptions())
            return upgraded.services.recall.history(*asked)

        first = await history()
        assert [memory.id for memory in first.memories] == ["rule"]
        assert 100 < first.not_yet_indexed < 200

        async def is_all_stored():
            sql = "SELECT count(*) FROM memory_encodings WHERE namespace = $1 AND encoder = $2"
            return (await upgraded.sql(sql, renamed.name))[0][0] == 201

        may_upgrade.set()
        await eventually(is_all_stored)
        assert (await history()).not_yet_indexed == 0
