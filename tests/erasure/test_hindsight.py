import asyncio

import pytest

from sentinel.background import running_in_background
from tests.support.harness import ok
from tests.support.hindsight import Hindsight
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


async def test_a_server_that_keeps_a_trace_is_named_in_every_report(start, hindsight):
    with Hindsight(hindsight.postgres, LLM_TRACE_ENABLED="true") as tracing:
        sentinel = await start(**tracing.settings)
        admin = await sentinel.user("admin")
        await admin.write({"id": "INC-1", "text": "Payroll leaked."}, {"id": "N-1", "text": "Hm."})
        await sentinel.services.banks.sync("acme")

        for path in ("/memories/INC-1?dry_run=true", "/memories/INC-1"):
            [warning] = ok(await admin.delete(path))["warnings"]
            assert "LLM_TRACE" in warning

    assert "didn't answer" in ok(await admin.delete("/memories/N-1"))["warnings"][0]
    quiet = (await start(**hindsight.settings)).bearer(admin.key)
    assert ok(await quiet.delete("/memories/N-1"))["warnings"] == []
    without = (await start()).bearer(admin.key)
    gone = ok(await without.delete("http://testserver/v1/namespaces/acme?confirm=acme"))
    assert "SENTINEL_HINDSIGHT_URL" in gone["warnings"][0]
