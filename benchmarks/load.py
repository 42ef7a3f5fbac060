"""Overload, and recall during an import. The history is synthetic."""

import asyncio
import json
import subprocess
from collections import Counter
from contextlib import asynccontextmanager

import click
import psutil
import uvloop

from benchmarks.load_client import (
    Client,
    after,
    incident,
    memory_readings,
    new_session,
    one_after_another,
    percentile_ms,
    succeeded,
)
from sentinel.cli.serving import allow_many_connections
from sentinel.settings import Settings
from tests.support.command import SENTINEL
from tests.support.harness import NAMESPACE, eventually
from tests.support.live import LiveServer
from tests.support.stub_model import StubModel

MEMORIES = 1_000
IMPORTED = 50_000


@asynccontextmanager
async def serving(**settings):
    with LiveServer(rate_limit=0, model_calls_per_minute=0, **settings) as live:
        async with new_session() as session:
            key = live.key("admin")
            client = Client(session, live.url, key)
            await client.write([incident(number) for number in range(MEMORIES)])
            yield live, client, key


def cpu_seconds(server):
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


async def overload(seconds):
    """Questions that the model never answers fill the tenant's share, and more keep coming."""
    limit = Settings().max_requests_in_flight
    with StubModel(3_600) as model:
        async with serving(model_timeout_seconds=3_600, **model.settings) as (server, client, _):
            waiting = [asyncio.create_task(client.ask(number)) for number in range(limit)]
            await _until_idle(server)
            is_over, timings = after(seconds), []

            async def press():
                while not is_over():
                    timings.append(await client.ask(0))

            async with memory_readings(server) as readings:
                await asyncio.gather(*(press() for _ in range(50)))
            print(
                f"overload, {limit} held open and 50 more clients for {seconds} s: "
                f"{dict(Counter(timed.status for timed in timings))}, "
                f"p95 {percentile_ms(timings, 95):.0f} ms, "
                f"memory {readings[0]:.0f} MiB before and at most {max(readings):.0f} MiB during"
            )
            server.kill()
            await asyncio.gather(*waiting)


async def _until_idle(server):
    before = 0
    while (now := cpu_seconds(server)) - before > 0.1:
        before = now
        await asyncio.sleep(2)


async def during_import(way, seconds):
    """The import is into the namespace being searched, and outlasts the measurement."""
    async with serving() as (server, client, key):
        await one_after_another(client.recall, after(1))
        idle = await one_after_another(client.recall, after(seconds / 2))
        numbers = range(MEMORIES, MEMORIES + IMPORTED)
        file = server.folder / "history.jsonl"
        file.write_text("\n".join(json.dumps(incident(number)) for number in numbers))
        importing, admin = None, server.bearer(key)

        async def has_arrived(number):
            assert not (importing and importing.returncode), "The import failed."
            return (await admin.get(f"/memories/INC-{number}")).is_success

        try:
            if way == "upload":
                succeeded(await client.post(f"/imports?name={file.name}", data=file.read_bytes()))
            else:
                command = [SENTINEL, "import", file, "-n", NAMESPACE]
                importing = await asyncio.create_subprocess_exec(
                    *command, env=server.environment(), stdin=subprocess.DEVNULL
                )
            await eventually(lambda: has_arrived(numbers[0]))
            busy = await one_after_another(client.recall, after(seconds))
            assert not await has_arrived(numbers[-1]), "The import ended too soon."
            imported = 0
            while await has_arrived(numbers[imported]):
                imported += 500
        finally:
            if importing:
                importing.kill()
                await importing.wait()
        idle_ms, busy_ms = percentile_ms(idle, 95), percentile_ms(busy, 95)
        print(
            f"recall p95, import by {way}: {idle_ms:.1f} ms idle, {busy_ms:.1f} ms during, "
            f"{busy_ms / idle_ms:.1f} times (target 3); about {imported} records imported by then"
        )


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["overload", "command", "upload"]))
@click.option("--seconds", default=15, show_default=True)
def main(parts, seconds):
    allow_many_connections()
    runs = {
        "overload": lambda: overload(seconds),
        "command": lambda: during_import("command", seconds),
        "upload": lambda: during_import("upload", seconds),
    }
    for part in parts or runs:
        uvloop.run(runs[part]())


if __name__ == "__main__":
    main()
