"""What the load benchmarks share: a client too light to be the bottleneck, and their data."""

import asyncio
import random
import time
from contextlib import asynccontextmanager
from typing import NamedTuple

import aiohttp
import numpy as np

from tests.support.harness import NAMESPACE

_VENDORS = ["Acme", "Borealis", "Cobalt", "Dunlin", "Ember", "Fjord", "Gannet", "Heron", "Ibis"]
_SYSTEMS = ["payroll", "billing", "backup", "laptop", "archive", "support", "shipping", "identity"]
_FAILURES = ["lost", "leaked", "corrupted", "delayed", "exposed", "misrouted", "overwrote"]
_CAUSES = ["an expired certificate", "a shared password", "an untested restore", "a full disk"]


class Timed(NamedTuple):
    status: int
    seconds: float


class Client:
    def __init__(self, session, url, key, namespace=NAMESPACE):
        self._session = session
        self._base = f"{url}/v1/namespaces/{namespace}"
        self._headers = {"Authorization": f"Bearer {key}"}

    async def post(self, path, **request):
        """A connection that fails has the status 0."""
        started = time.perf_counter()
        try:
            sending = self._session.post(self._base + path, headers=self._headers, **request)
            async with sending as answer:
                await answer.read()
                status = answer.status
        except aiohttp.ClientError:
            status = 0
        return Timed(status, time.perf_counter() - started)

    async def recall(self, number):
        return succeeded(await self.post("/recall", json={"query": question(number)}))

    async def ask(self, number):
        return await self.post("/decisions", json={"question": question(number)})

    async def write(self, memories):
        for start in range(0, len(memories), 1_000):
            succeeded(await self.post("/memories", json={"memories": memories[start:][:1_000]}))


def new_session():
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))


def succeeded(timed):
    assert 200 <= timed.status < 300, timed
    return timed


def incident(number):
    pick = random.Random(number).choice
    text = (
        f"{pick(_VENDORS)} {pick(_FAILURES)} the {pick(_SYSTEMS)} records of site {number}. "
        f"The cause was {pick(_CAUSES)} in the {pick(_SYSTEMS)} service. "
        f"The contract was suspended for {number % 50 + 2} days."
    )
    return {"id": f"INC-{number}", "text": text, "category": "incident", "risk_level": "HIGH"}


def question(number):
    pick = random.Random(number).choice
    return f"Should we let {pick(_VENDORS)} keep the {pick(_SYSTEMS)} records of site {number}?"


def percentile_ms(timings, share):
    return float(np.percentile([timed.seconds for timed in timings], share)) * 1_000


async def one_after_another(request, is_over, pause_seconds=0.02):
    """`await request(number)` until `is_over()`, as one user would."""
    timings = []
    while not is_over():
        timings.append(succeeded(await request(len(timings))))
        await asyncio.sleep(pause_seconds)
    return timings


def after(seconds):
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() > deadline


@asynccontextmanager
async def memory_readings(server):
    """A list that gains the server's resident MiB ten times a second."""
    readings = [server.memory_mib()]

    async def read():
        while True:
            await asyncio.sleep(0.1)
            readings.append(server.memory_mib())

    reading = asyncio.create_task(read())
    try:
        yield readings
    finally:
        reading.cancel()
