import asyncio
import time

import pytest

from sentinel.db import watchdog
from sentinel.db.database import open_database
from sentinel.db.migrate import migrate
from tests.support.harness import eventually, ok, refused, running_sentinel
from tests.support.servers import PgBouncer


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(watchdog, "PATIENCE_SECONDS", 0.1)
    monkeypatch.setattr(watchdog, "PROBE_SECONDS", 0.7)


@pytest.mark.parametrize("power", ["SUPERUSER", "BYPASSRLS"])
async def test_row_level_security_binds_a_user_who_could_skip_it(own_postgres, encoder, power):
    name = power.lower()
    own_postgres.sql(f"CREATE ROLE {name} LOGIN {power}")
    own_postgres.sql(f"CREATE DATABASE {name} OWNER {name}")
    async with running_sentinel(own_postgres.url_for(name, name), encoder) as sentinel:
        admin = await sentinel.user("admin")
        await admin.write({"id": "A", "text": "Acme leaked records.", "risk_level": "HIGH"})
        await (await sentinel.user("admin", namespace="other")).write({"text": "Theirs."})

        rows = await sentinel.sql("SELECT id FROM memories WHERE $1::text IS NOT NULL")

        assert [row["id"] for row in rows] == ["A"]
        assert sentinel.services.database.route.has_row_security
        await admin.ask("Should we trust Acme with records?")
        ok(await admin.post("/imports?name=a.jsonl", content=b'{"text": "A flood."}'), 202)
        ok(await admin.delete("/memories/A"))


@pytest.mark.skipif(not PgBouncer.program, reason="pgbouncer is not installed")
async def test_a_turn_is_one_holders_even_through_a_pooler(own_postgres, empty_database):
    with PgBouncer(own_postgres) as pooler:
        async with open_database(pooler.url_for(empty_database), 2) as database:
            assert database.route.is_pooled
            async with database.turn("bank") as first, database.turn("bank") as second:
                assert (first, second) == (True, False)
            async with database.turn("bank") as third:
                assert third


async def test_a_long_statement_is_not_taken_for_an_outage(own_postgres, empty_database, impatient):
    await migrate(url := own_postgres.url_for(empty_database))
    async with open_database(url, 1) as database, database.transaction("acme") as transaction:
        assert not database.route.is_pooled
        assert await transaction.value("SELECT $1::text FROM pg_sleep(2)") == "acme"


@pytest.mark.parametrize(("fault", "mend"), [("stall", "resume"), ("kill", "start")])
async def test_a_silent_database_gives_503s_and_not_hangs(
    own_postgres, empty_database, encoder, impatient, fault, mend
):
    url = own_postgres.url_for(empty_database)
    async with running_sentinel(url, encoder, database_pool_size=3) as sentinel:
        admin = await sentinel.user("admin")
        await asyncio.gather(*(admin.items("/memories") for _ in range(6)))
        getattr(own_postgres, fault)()
        try:
            writes = [
                admin.post("/memories", json={"memories": [{"text": "A."}]}) for _ in range(40)
            ]
            started = time.monotonic()
            probe, *answers = await asyncio.gather(sentinel.anonymous.get("/readyz"), *writes)
            assert time.monotonic() - started < 15
        finally:
            getattr(own_postgres, mend)()

        assert probe.status_code == 503
        assert all("database" in refused(answer, 503) for answer in answers)

        async def is_ready():
            return (await sentinel.anonymous.get("/readyz")).is_success

        await eventually(is_ready)
        assert (await admin.write({"text": "A."}))["created"] == 1
