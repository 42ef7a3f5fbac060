"""A large installation, made quickly: one namespace is written as usual, and SQL copies it.

The text is synthetic and the vectors are random. The copies have no ledger, so they don't verify.
"""

import asyncio

import asyncpg
import numpy as np

from benchmarks.load_client import incident
from sentinel.operations.archive import stored_columns
from sentinel.recall.search.encoder import Draft, Encoder
from sentinel.settings import Settings
from tests.support.harness import running_sentinel

SMALL, LARGE = "small", "large"
SMALL_MEMORIES = 1_000


class RandomVectors(Encoder):
    def draft(self, memory, previous=None):
        random = np.random.default_rng(list(memory.text.encode()))
        return Draft(memory, lambda _, texts: random.normal(size=(len(texts), 384)))


async def write_small(url):
    async with running_sentinel(url, RandomVectors(Settings().embedding_model)) as sentinel:
        admin = await sentinel.user("admin", namespace=SMALL)
        await admin.write(*map(incident, range(SMALL_MEMORIES)))


async def copy_small(superuser_url, namespaces, due_policies):
    """`LARGE` gets the small namespace's incidents, and after them the policies that are due."""
    names = [f"org-{number}" for number in range(namespaces - 2)]
    options = {"server_settings": {"session_replication_role": "replica"}}
    async with asyncpg.create_pool(superuser_url, min_size=2, max_size=2, **options) as pool:
        async with pool.acquire() as connection:
            columns = await stored_columns(connection)
        await pool.execute(
            "INSERT INTO namespaces (name, memory_clock) SELECT unnest($1::text[]), $2::bigint",
            *([*names, LARGE], SMALL_MEMORIES),
        )
        await pool.execute(
            "UPDATE namespaces SET memory_clock = memory_clock + $2 WHERE name = $1",
            *(LARGE, due_policies),
        )
        as_due_policy = {
            "namespace": f"'{LARGE}'",
            "id": "'POL-' || serial + copy",
            "serial": "serial + copy",
            "changed": "changed + copy",
            "category": "'policy'",
            "expires_at": "now() - interval '1 day'",
        }
        copies = [
            ({"namespace": "copy"}, "text", [*names, LARGE]),
            (as_due_policy, "int", range(SMALL_MEMORIES, due_policies + 1, SMALL_MEMORIES)),
        ]
        await asyncio.gather(
            *(
                pool.execute(_copy_sql(table, columns[table], changes, kind), list(each[at:][:20]))
                for changes, kind, each in copies
                for at in range(0, len(each), 20)
                for table in ("memories", "memory_encodings")
            )
        )
        await pool.execute("ANALYZE")
        return await pool.fetchrow(
            "SELECT count(*), pg_database_size(current_database()) FROM memories"
        )


def _copy_sql(table, columns, changes, kind):
    values = ", ".join(changes.get(column, column) for column in columns)
    return f"""
        INSERT INTO {table} ({", ".join(columns)}) SELECT {values}
        FROM unnest($1::{kind}[]) AS copy, {table} WHERE namespace = '{SMALL}' ORDER BY copy, serial
    """
