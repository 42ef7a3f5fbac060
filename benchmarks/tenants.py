"""One tenant's p95 for a question and a write, beside each heavy load from another.

The history is synthetic. Target: at most 3 times the idle p95, with no errors, in at most twice the
server's resting memory.
"""

import asyncio
import itertools
import json
import multiprocessing
import sys
import time
from contextlib import nullcontext
from dataclasses import dataclass, field

import click
import uvloop

from benchmarks.load_client import (
    Client,
    Timed,
    incident,
    memory_readings,
    new_session,
    percentile_ms,
)
from benchmarks.tenants_loads import HeavyTenant
from sentinel.cli.serving import allow_many_connections
from tests.support.harness import eventually
from tests.support.live import LiveServer
from tests.support.stub_model import StubModel

QUIET = "quiet"
LOADS = [
    "verifies",
    "stalled_bodies",
    "reflections",
    "previews",
    "erasure",
    "restore",
    "large_import",
]
# These are over in a moment, so they are repeated. The restore brings back what the erasure took.
BRIEF_LOADS = ["erasure", "restore"]
MOST_SLOWDOWN, MOST_GROWTH = 3, 2
PAUSE_SECONDS = 0.03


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


def timings_in(record, kind, spans):
    """Those of the quiet tenant's requests that were under way in any of those times."""
    rows = map(json.loads, record.read_text().split("\n")[:-1])
    return [
        Timed(status, seconds)
        for its_kind, started, status, seconds in rows
        if its_kind == kind
        and any(since < started + seconds and started < until for since, until in spans)
    ]


@dataclass
class Trial:
    """When one load ran, when the server rested before it, and the most memory that it took."""

    did: str = ""
    idle: list = field(default_factory=list)
    busy: list = field(default_factory=list)
    peak_mib: float = 0

    async def run(self, load, server, seconds):
        rested = time.monotonic()
        await asyncio.sleep(seconds)
        async with memory_readings(server) as readings:
            self.idle.append((rested, began := time.monotonic()))
            self.did = await load()
            self.busy.append((began, time.monotonic()))
        self.peak_mib = max(self.peak_mib, *readings)
        await asyncio.sleep(1)

    def report(self, name, record, resting_mib):
        """Print the quiet tenant's figures, idle and beside the load. Return whether they hold."""
        growth, seconds = self.peak_mib / resting_mib, sum(end - start for start, end in self.busy)
        print(f"{name} ({self.did}; {seconds:.0f} s in {len(self.busy)} runs)")
        print(
            f"  memory    {resting_mib:7.0f} MiB at rest {self.peak_mib:7.0f} MiB  "
            f"{growth:4.1f} times"
        )
        holds = growth <= MOST_GROWTH
        for kind in ("question", "write"):
            idle, busy = (timings_in(record, kind, spans) for spans in (self.idle, self.busy))
            idle_ms, busy_ms = percentile_ms(idle, 95), percentile_ms(busy, 95)
            errors = sum(not 200 <= one.status < 300 for one in busy)
            print(
                f"  {kind:<9} {idle_ms:7.1f} ms p95 idle {busy_ms:7.1f} ms   "
                f"{busy_ms / idle_ms:4.1f} times, {errors} errors in {len(busy)}"
            )
            holds &= busy_ms <= MOST_SLOWDOWN * idle_ms and not errors
        return holds


def in_order(loads, rounds):
    chosen = [name for name in LOADS if name in loads]
    if "restore" in chosen:
        at = chosen.index("restore")
        chosen[at + 1 : at + 1] = [name for name in BRIEF_LOADS if name in chosen] * (rounds - 1)
    return chosen


async def measure(server, loads, seconds, scale):
    async with new_session() as session:
        heavy = HeavyTenant(server, session, seconds, scale)
        key = server.key("admin", namespace=QUIET)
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
            resting_mib, trials = server.memory_mib(), {name: Trial() for name in loads}
            for name in loads:
                await trials[name].run(getattr(heavy, name), server, seconds)
            return [trial.report(name, record, resting_mib) for name, trial in trials.items()]
        finally:
            quiet.kill()


@click.command(help=__doc__)
@click.argument("loads", nargs=-1, type=click.Choice(LOADS))
@click.option("--seconds", default=6, show_default=True, help="Of rest, and of each repeated load.")
@click.option("--rounds", default=4, show_default=True, help="Of the erasure and the restore.")
@click.option("--scale", default=1.0, show_default=True, help="Multiplies the heavy history.")
@click.option("--model", is_flag=True, help="Answer with a stub chat model, and run the checks.")
def main(loads, seconds, rounds, scale, model):
    allow_many_connections()
    with StubModel() if model else nullcontext() as stub:
        settings = stub.settings | {"model_calls_per_minute": 0} if stub else {}
        with LiveServer(rate_limit=0, log_level="ERROR", **settings) as server:
            holds = uvloop.run(measure(server, in_order(loads or LOADS, rounds), seconds, scale))
    sys.exit(not all(holds))


if __name__ == "__main__":
    main()
