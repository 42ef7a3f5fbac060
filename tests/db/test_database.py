import asyncio

import asyncpg
import pytest

from sentinel.db.migrate import migrate
from sentinel.errors import SetupError
from tests.support.harness import refused


async def test_row_level_security_hides_other_namespaces_from_a_careless_query(sentinel, admin):
    await admin.write({"text": "Ours."})
    await (await sentinel.user("admin", namespace="other")).write({"text": "Theirs."})

    rows = await sentinel.sql("SELECT text FROM memories WHERE $1::text IS NOT NULL")

    assert [row["text"] for row in rows] == ["Ours."]
    database = sentinel.services.database
    assert [row[0] for row in await database.read("other", "SELECT text FROM memories")] == [
        "Theirs."
    ]
    async with database.connection() as connection:
        assert await connection.fetchval("SELECT count(*) FROM memories") == 0


async def test_every_table_with_a_namespace_is_locked_and_keyed_by_it(sentinel):
    rows = await sentinel.sql(
        """SELECT relname, relforcerowsecurity, indkey[0] = attnum AS leads FROM pg_class
           JOIN pg_attribute ON attrelid = pg_class.oid AND attname = 'namespace'
           LEFT JOIN pg_index ON indrelid = pg_class.oid AND indisprimary
           WHERE relkind = 'r' AND $1::text IS NOT NULL"""
    )

    assert len(rows) > 10
    assert [
        row["relname"] for row in rows if not (row["relforcerowsecurity"] and row["leads"])
    ] == []


async def test_replicas_that_start_together_migrate_once(new_database):
    url = await new_database(empty=True)

    await asyncio.gather(*(migrate(url) for _ in range(4)))

    connection = await asyncpg.connect(url)
    assert await connection.fetchval("SELECT count(*) FROM namespaces") == 0
    await connection.close()


async def test_an_older_program_refuses_a_newer_schema(sentinel, database_url):
    await sentinel.sql("INSERT INTO _pogo_migration VALUES ($1, '9999_future', now(), 'public')")

    with pytest.raises(SetupError, match="newer Sentinel"):
        await migrate(database_url)


async def test_a_database_outage_is_a_503_that_ends_by_itself(sentinel, admin, superuser):
    ((name,),) = await sentinel.sql("SELECT current_database() WHERE $1::text IS NOT NULL")
    await superuser.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    await superuser.execute(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1", name
    )

    assert "database" in refused(await admin.get("/memories"), 503)
    assert (await sentinel.anonymous.get("/readyz")).status_code == 503

    await superuser.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert await admin.items("/memories") == []
