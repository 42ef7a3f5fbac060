"""Every process of an installation, on loopback, and the faults that can strike each."""

import asyncio
import time
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from tests.faults.receiver import Receiver
from tests.support.hindsight import running_hindsight
from tests.support.live import LiveServer, LiveWorker, together
from tests.support.servers import Postgres, Redis
from tests.support.stub_model import StubModel

REPLICAS = ("replica 1", "replica 2")
_MOST_STARTS = 10


class Fault(NamedTuple):
    target: str
    kind: str
    seconds: float


@contextmanager
def running_fleet(with_hindsight):
    """Each server, by name."""
    with ExitStack() as stack:
        servers = {
            "postgres": Postgres(),
            "redis": Redis(),
            "model": StubModel(0.1),
            "receiver": Receiver(),
        }
        stack.enter_context(together(*servers.values()))
        settings = servers["model"].settings | {
            "database_url": servers["postgres"].url,
            "redis_url": servers["redis"].url,
            "sweep_seconds": 2,
            "webhook_private_hosts": "127.0.0.1",
        }
        if with_hindsight:
            servers["hindsight"] = stack.enter_context(running_hindsight())
            settings |= servers["hindsight"].settings
        own = {
            "replica 1": LiveServer("serve", **settings),
            "replica 2": LiveServer("serve", "--no-jobs", **settings),
            "worker": LiveWorker(**settings),
        }
        stack.enter_context(together(*own.values()))
        yield servers | own


def schedule(chance, targets, count):
    """Dealt from shuffled decks, so that even a short run meets every kind."""
    faults = []
    while len(faults) < count:
        deck = [
            Fault(target, kind, chance.uniform(0.2, 2))
            for target in targets
            for kind in ("kill", "stall")
        ]
        deck.append(Fault(chance.choice(REPLICAS), "stop", 0))
        # Long enough for the database to be given up on, or for a job to be taken over.
        deck.append(Fault(*chance.choice([("postgres", "stall", 11), ("worker", "stall", 18)])))
        chance.shuffle(deck)
        faults += deck
    return faults[:count]


async def strike(server, fault):
    await asyncio.to_thread(getattr(server, fault.kind))
    try:
        await asyncio.sleep(fault.seconds)
    finally:
        server.resume()
    if fault.kind != "stall":
        await asyncio.to_thread(_restart, server)


def _restart(server):
    """As a supervisor would: Sentinel refuses to start while its database is away."""
    for _ in range(_MOST_STARTS):
        try:
            return server.start()
        except AssertionError:
            if server.process.poll() is None:
                raise
        time.sleep(1)
    return server.start()
