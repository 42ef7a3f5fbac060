import asyncio

import pytest

from sentinel.background import running_in_background
from tests.support.harness import ok
from tests.support.ledger import MARKER, tables_holding

pytestmark = pytest.mark.slow


async def eventually_holds(hindsight, word, expected):
    for _ in range(100):
        tables = tables_holding(word, await asyncio.to_thread(hindsight.dump))
        if bool(tables) == expected:
            return
        await asyncio.sleep(0.3)
    pytest.fail(f"{word!r} is in {tables or 'no table'}")


async def test_erased_words_leave_hindsights_own_database(start, hindsight, holders):
    sentinel = await start(**hindsight.settings)
    team, team1 = [await sentinel.user("admin", namespace=name) for name in ("team", "team1")]
    incident = {"id": "INC-1", "category": "incident", "risk_level": "HIGH"}
    await team.write(incident | {"text": f"{MARKER} leaked payroll records."}, {"text": "Quuxly."})
    await team1.write(incident | {"text": "Wibbleco leaked payroll records."})
    decision = await team.ask("Should we fear leaked payroll records?")
    assert MARKER in (await team.memory(decision["retention"]["memory_id"]))["text"]

    async with running_in_background(sentinel.services):
        for word in (MARKER, "Quuxly", "Wibbleco", "Should we fear leaked"):
            await eventually_holds(hindsight, word, True)

        ok(await team.delete("/memories/INC-1"))
        assert MARKER not in str(await team.recall(MARKER))
        await eventually_holds(hindsight, MARKER, False)
        await eventually_holds(hindsight, "Quuxly", True)

        ok(await team.delete("http://testserver/v1/namespaces/team?confirm=team"))
        await eventually_holds(hindsight, "Quuxly", False)

    assert await holders() == await holders("Quuxly") == set()
    await eventually_holds(hindsight, "Wibbleco", True)
    assert await team1.recalled_ids("Wibbleco") == ["INC-1"]
