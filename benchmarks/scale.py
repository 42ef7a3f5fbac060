"""1,000 namespaces of 1,000 memories, one of which also has 100,000 policies due to be swept.

The text is synthetic and the vectors are random.
"""

import asyncio
import time

import asyncpg
import click
import uvloop

from benchmarks.load_client import (
    Client,
    after,
    memory_readings,
    new_session,
    one_after_another,
    percentile_ms,
)
from benchmarks.scale_data import LARGE, SMALL, copy_small, write_small
from sentinel.access.keys import KeyRequest
from sentinel.schemas.caller import Caller
from sentinel.telemetry.logs import configure_logs
from tests.support.harness import running_sentinel
from tests.support.live import LiveServer, together
from tests.support.servers import Postgres

_ANY_DUE = f"""SELECT EXISTS (SELECT FROM memories WHERE namespace = '{LARGE}'
               AND replaced_at IS NULL AND expiry_notice IS NULL AND expires_at <= now())"""


async def keys_of(url):
    async with running_sentinel(url) as sentinel:
        services, request = sentinel.services, KeyRequest(name="load", roles=["asker"])
        return {
            name: (await services.keys.create(Caller.operator(name), request)).key
            for name in await services.database.namespaces()
        }


async def visit_every_namespace(server, clients, budget_mb):
    waiting, timings = iter(clients.values()), []

    async def visit():
        for client in waiting:
            timings.append(await client.recall(0))

    async with memory_readings(server) as readings:
        await asyncio.gather(*(visit() for _ in range(4)))
    print(
        f"a recall in each of {len(timings)} namespaces, 4 at once, index budget {budget_mb} MiB: "
        f"p50 {percentile_ms(timings, 50):.0f} ms with its index to build; memory at most "
        f"{max(readings[: len(readings) // 2]):.0f} MiB by half way, {max(readings):.0f} in all"
    )


async def compare_small(alone, among):
    """Turn about, so that both meet the same noise."""
    for name, request in (("recall", Client.recall), ("question", Client.ask)):
        pairs = [(await request(alone, n), await request(among, n)) for n in range(220)][20:]
        assert all(timed.status < 300 for pair in pairs for timed in pair)
        for share in (50, 95):
            alone_ms, among_ms = (percentile_ms(side, share) for side in zip(*pairs, strict=True))
            print(
                f"small namespace, {name} p{share}: {alone_ms:.1f} ms alone, {among_ms:.1f} ms "
                f"among the rest, {among_ms / alone_ms:.2f} times (target 1.5)"
            )


async def sweep_under_questions(client, superuser_url):
    """The server that answers does the sweep too, in the namespace that is being asked."""
    await client.ask(0)
    idle = await one_after_another(client.ask, after(5))
    database = await asyncpg.connect(superuser_url)

    async def sweep():
        await database.execute(
            "INSERT INTO pgqueuer (priority, status, entrypoint) VALUES (0, 'queued', 'sweep')"
        )
        while await database.fetchval(_ANY_DUE):  # noqa: ASYNC110
            await asyncio.sleep(0.5)

    started, sweeping = time.monotonic(), asyncio.create_task(sweep())
    busy = await one_after_another(client.ask, sweeping.done)
    seconds = time.monotonic() - started
    swept = await database.fetchval("SELECT count(*) FROM events WHERE kind = 'memory.expired'")
    await database.close()
    print(
        f"sweep of {swept:,} due policies: {seconds:.0f} s; question p95 "
        f"{percentile_ms(idle, 95):.0f} ms before, {percentile_ms(busy, 95):.0f} ms during, "
        f"slowest of {len(busy)} {percentile_ms(busy, 100):.0f} ms"
    )


async def hold_back_sweeps(superuser_url):
    """A sweep that is queued for tomorrow keeps a server from queueing its own."""
    database = await asyncpg.connect(superuser_url)
    await database.execute(
        """INSERT INTO pgqueuer (priority, status, entrypoint, dedupe_key, execute_after)
           VALUES (0, 'queued', 'sweep', 'sweep', now() + '1 day')"""
    )
    await database.close()


async def measure(postgres, namespaces, due_policies, budget_mb):
    postgres.sql("CREATE DATABASE alone OWNER sentinel")
    urls, superuser_url = (
        [postgres.url_for("alone"), postgres.url],
        postgres.url_for(role="postgres"),
    )
    for url in urls:
        await write_small(url)
    postgres.sql("ANALYZE", "alone")
    started = time.monotonic()
    memories, size = await copy_small(superuser_url, namespaces, due_policies)
    print(f"{memories:,} memories, {size / 2**20:,.0f} MiB, in {time.monotonic() - started:.0f} s")
    await hold_back_sweeps(superuser_url)
    alone_keys, keys = [await keys_of(url) for url in urls]
    servers = [LiveServer(database_url=url, index_memory_mb=budget_mb) for url in urls]
    with together(*servers) as (alone, among):
        async with new_session() as session:
            print(f"memory with one small namespace: {alone.memory_mib():.0f} MiB")
            clients = {name: Client(session, among.url, key, name) for name, key in keys.items()}
            await visit_every_namespace(among, clients, budget_mb)
            await compare_small(
                Client(session, alone.url, alone_keys[SMALL], SMALL), clients[SMALL]
            )
            await sweep_under_questions(clients[LARGE], superuser_url)


@click.command(help=__doc__)
@click.option("--namespaces", default=1_000, show_default=True)
@click.option("--due-policies", default=100_000, show_default=True)
@click.option("--budget-mb", default=256, show_default=True)
def main(namespaces, due_policies, budget_mb):
    configure_logs("ERROR")
    with Postgres() as postgres:
        uvloop.run(measure(postgres, namespaces, due_policies, budget_mb))


if __name__ == "__main__":
    main()
