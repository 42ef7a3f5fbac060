"""Faults under mixed load, then the reckoning.

The seed fixes the faults and each client's choices. How they interleave is up to the machine.
"""

import asyncio
import random
from collections import defaultdict

import asyncpg
import httpx

from tests.faults import audit
from tests.faults.fleet import REPLICAS, running_fleet, schedule, strike
from tests.faults.workload import LONGEST_OUTAGE_SECONDS, Workload
from tests.support.harness import eventually, ok

CLIENTS = 8
FAULTS_AT_ONCE = 3
ANSWERS_BETWEEN_FAULTS = 12
# No fault is added to a wait this long, so a request that times out was stuck, and not unlucky.
LONG_WAIT_SECONDS = 30


async def run_faults(count, seed, *, with_hindsight=True, on_fault=lambda _fault: None):
    """The clients' record, whose `violations` should be empty."""
    chance = random.Random(seed)
    with running_fleet(with_hindsight) as servers:
        replicas = [servers[name] for name in REPLICAS]
        keys = {role: replicas[0].key(role) for role in ("admin", "asker")}
        clients = {role: [one.bearer(key) for one in replicas] for role, key in keys.items()}
        admin = clients["admin"][0]
        ok(await admin.post("/webhooks", json={"url": servers["receiver"].url}), 201)

        workload = Workload(clients)
        async with asyncio.TaskGroup() as load:
            for number in range(CLIENTS):
                load.create_task(workload.run(random.Random(f"{seed} {number}")))
            await _inflict(schedule(chance, list(servers), count), servers, workload, on_fault)
            await eventually(lambda: _all_ready(replicas), LONGEST_OUTAGE_SECONDS)
            workload.is_over = True

        await _reckon(workload.record, servers, admin)
        return workload.record


async def _inflict(faults, servers, workload, on_fault):
    """Faults overlap, but each waits until service has resumed since the one before."""
    places, turns = asyncio.Semaphore(FAULTS_AT_ONCE), defaultdict(asyncio.Lock)

    async def inflict(fault):
        try:
            async with turns[fault.target]:
                on_fault(fault)
                await strike(servers[fault.target], fault)
        finally:
            places.release()

    async with asyncio.TaskGroup() as striking:
        for fault in faults:
            await places.acquire()
            await _service_resumed(workload)
            striking.create_task(inflict(fault))


async def _service_resumed(workload):
    answers = workload.record.acknowledged
    wanted = answers.total() + ANSWERS_BETWEEN_FAULTS

    async def has_resumed():
        return answers.total() >= wanted and workload.longest_open_wait_seconds < LONG_WAIT_SECONDS

    await eventually(has_resumed, LONGEST_OUTAGE_SECONDS)


async def _all_ready(replicas):
    async with httpx.AsyncClient(timeout=30) as client:
        reports = [(await client.get(f"{replica.url}/readyz")).json() for replica in replicas]
    return all(report["status"] == "ok" for report in reports)


async def _reckon(record, servers, admin):
    database = await asyncpg.connect(servers["postgres"].url_for(role="postgres"))
    try:
        await audit.settle(database)
        messages = servers["receiver"].messages()
        found = audit.differences(record, database, admin, messages)
        record.violations += [difference async for difference in found if difference]
    finally:
        await database.close()
    verified = servers[REPLICAS[0]].cli.run("verify")
    if verified.returncode:
        record.violations.append(f"sentinel verify: {verified.stdout}{verified.stderr}")
    for name in (*REPLICAS, "worker"):
        lines = servers[name].log.splitlines()
        faulty = (line for line in lines if "unexpected_error" in line or "job_parked" in line)
        record.violations += [f"{name}: {line}" for line in faulty]
