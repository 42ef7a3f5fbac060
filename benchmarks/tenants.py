"""One tenant's p95 for a question and a write, beside each heavy load from another.

The history is synthetic, and there is no chat model. Target: at most 3 times the idle p95, with no
errors, in at most twice the server's resting memory.
"""

import asyncio
import itertools
import json
import multiprocessing
import sys
import time
from collections import Counter
from contextlib import AsyncExitStack, suppress

import click
import uvloop

from benchmarks.load_client import (
    Client,
    Timed,
    after,
    incident,
    memory_readings,
    new_session,
    percentile_ms,
    succeeded,
)
from sentinel.cli.serving import allow_many_connections
from tests.support.frontend import token_for
from tests.support.harness import eventually, ok
from tests.support.live import LiveServer

HEAVY, QUIET = "heavy", "quiet"
MOST_SLOWDOWN, MOST_GROWTH = 3, 2
PAUSE_SECONDS = 0.03
RULE = "Contractors must not take badge printers off the premises."


async def quiet_tenant(url, key, record):
    """Ask and write in turn, for ever, and append each timing to the file `record`."""
    async with new_session() as session:
        client = Client(session, url, key, QUIET)

        async def write(number):
            return await client.post("/memories", json={"memories": [incident(1_000 + number)]})

        with record.open("a", buffering=1) as file:
            for number in itertools.count():
                for kind, request in (("question", client.ask), ("write", write)):
                    started = time.monotonic()
                    print(json.dumps([kind, started, *await request(number)]), file=file)
                    await asyncio.sleep(PAUSE_SECONDS)


def run_quiet_tenant(*arguments):
    uvloop.run(quiet_tenant(*arguments))


def timings_in(record, kind, since, until):
    """Those of the quiet tenant's requests that were under way in that time."""
    rows = map(json.loads, record.read_text().split("\n")[:-1])
    return [
        Timed(status, seconds)
        for its_kind, started, status, seconds in rows
        if its_kind == kind and since < started + seconds and started < until
    ]


class HeavyTenant:
    """Each load returns a few words on what it did."""

    def __init__(self, server, session, seconds, scale):
        self.server, self.seconds, self.scale = server, seconds, scale
        key = server.key("admin", namespace=HEAVY)
        self.client, self.admin = Client(session, server.url, key, HEAVY), server.bearer(key, HEAVY)
        self.backup = server.folder / "heavy.zip"

    async def seed(self):
        rule = {"id": "POL-1", "text": RULE, "category": "policy"}
        await self.client.write([rule, *map(incident, range(round(1_000 * self.scale)))])
        for number in range(round(500 * self.scale)):
            await self.admin.ask(f"May contractor {number} take a badge printer off the premises?")
        for number in range(5):
            texts = (incident(number + line)["text"] for line in range(round(2_000 * self.scale)))
            text = "\n\n".join(one.replace(". ", "; ") for one in texts)[:1_000_000]
            await self.client.write([{"id": f"DOC-{number}", "text": text}])
        await self.client.recall(0)
        await asyncio.to_thread(self.server.cli, "backup", self.backup, "--namespace", HEAVY)

    async def _at_once(self, count, path, body):
        """Send `count` at the same moment, and again until the time is up."""
        is_over, sent = after(self.seconds), 0
        while not is_over():
            posts = (self.client.post(path, json=body) for _ in range(count))
            sent += len([succeeded(one) for one in await asyncio.gather(*posts)])
        return f"{sent} answered"

    async def verifies(self):
        return await self._at_once(10, "/verify", {})

    async def reflections(self):
        body = {"question": "Why were the payroll records lost so often?", "top_k": 100}
        return await self._at_once(20, "/reflect", body)

    async def stalled_bodies(self):
        """One end user's token opens 1,000 bodies, sends most of each, and stops."""
        head = (
            f"POST /v1/namespaces/{HEAVY}/decisions HTTP/1.1\r\nHost: sentinel\r\n"
            f"Authorization: Bearer {await token_for(self.admin)}\r\nContent-Length: 300000\r\n\r\n"
        )
        async with AsyncExitStack() as connections:

            async def stall():
                reader, writer = await asyncio.open_connection("127.0.0.1", self.server.port)
                connections.callback(writer.close)
                writer.write(head.encode() + b" " * 250_000)
                with suppress(ConnectionError):
                    return (await reader.readline())[9:12].decode()

            return (
                f"answered {dict(Counter(await asyncio.gather(*(stall() for _ in range(1_000)))))}"
            )

    async def erasure(self):
        ok(await self.admin.delete("/memories/POL-1", timeout=600))
        return f"a memory that {round(500 * self.scale)} decisions cite"

    async def restore(self):
        erase = {"params": {"confirm": HEAVY}, "timeout": 600}
        ok(await self.admin.delete(str(self.admin.base_url).rstrip("/"), **erase))
        await asyncio.to_thread(self.server.cli, "restore", self.backup)
        return "the namespace erased, then restored"

    async def large_import(self):
        """It outlasts the measurement, so it comes last."""
        lines = (json.dumps(incident(number)) for number in range(100_000, 150_000))
        succeeded(await self.client.post("/imports?name=more.jsonl", data="\n".join(lines)))

        async def is_running():
            return (await self.admin.items("/imports"))[0]["status"] == "running"

        await eventually(is_running)
        await asyncio.sleep(2 * self.seconds)
        assert await is_running()
        return "50,000 records, still running"


LOADS = ["verifies", "stalled_bodies", "reflections", "erasure", "restore", "large_import"]


async def beside(load, server, record, seconds, resting_mib):
    """Print the quiet tenant's figures, idle and beside the load. Return whether they hold."""
    rested = time.monotonic()
    await asyncio.sleep(seconds)
    async with memory_readings(server) as readings:
        began = time.monotonic()
        did = await load()
        ended = time.monotonic()
    await asyncio.sleep(1)
    growth = max(readings) / resting_mib
    print(f"{load.__name__} ({did}; {ended - began:.0f} s)")
    print(
        f"  memory    {resting_mib:7.0f} MiB at rest {max(readings):7.0f} MiB  {growth:4.1f} times"
    )
    holds = growth <= MOST_GROWTH
    for kind in ("question", "write"):
        idle, busy = (timings_in(record, kind, *span) for span in ((rested, began), (began, ended)))
        idle_ms, busy_ms = percentile_ms(idle, 95), percentile_ms(busy, 95)
        errors = sum(not 200 <= one.status < 300 for one in busy)
        print(
            f"  {kind:<9} {idle_ms:7.1f} ms p95 idle {busy_ms:7.1f} ms   "
            f"{busy_ms / idle_ms:4.1f} times, {errors} errors in {len(busy)}"
        )
        holds &= busy_ms <= MOST_SLOWDOWN * idle_ms and not errors
    return holds


async def measure(loads, seconds, scale):
    with LiveServer(rate_limit=0, log_level="ERROR") as server:
        async with new_session() as session:
            heavy, key = (
                HeavyTenant(server, session, seconds, scale),
                server.key("admin", namespace=QUIET),
            )
            await heavy.seed()
            await Client(session, server.url, key, QUIET).write(list(map(incident, range(200))))
            (record := server.folder / "timings.jsonl").touch()
            # A process of its own, so that sending the load doesn't slow the client that is timed.
            quiet = multiprocessing.get_context("spawn").Process(
                target=run_quiet_tenant, args=(server.url, key, record)
            )
            quiet.start()
            try:
                await eventually(lambda: asyncio.to_thread(record.read_text))
                await asyncio.sleep(2)
                resting_mib = server.memory_mib()
                return [
                    await beside(getattr(heavy, name), server, record, seconds, resting_mib)
                    for name in LOADS
                    if name in loads
                ]
            finally:
                quiet.kill()


@click.command(help=__doc__)
@click.argument("loads", nargs=-1, type=click.Choice(LOADS))
@click.option("--seconds", default=6, show_default=True, help="Of rest, and of each repeated load.")
@click.option("--scale", default=1.0, show_default=True, help="Multiplies the heavy history.")
def main(loads, seconds, scale):
    allow_many_connections()
    sys.exit(not all(uvloop.run(measure(loads or LOADS, seconds, scale))))


if __name__ == "__main__":
    main()
