"""How the queue and the overview slow down as the log grows, and what the tallies cost a commit.

python -m benchmarks.console
"""

import asyncio
import statistics
import tempfile
import time
from contextlib import AsyncExitStack, nullcontext
from functools import partial

import httpx

from sentinel.access.keys import KeyRequest
from sentinel.app import build_app
from sentinel.console.sessions import session_for_key
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Question
from sentinel.schemas.memory import MemoryInput
from sentinel.settings import Settings
from sentinel.telemetry.logs import configure_logs
from sentinel.wiring import open_services

NAMESPACE = "acme"
SIZES = (1_000, 100_000)
ROUNDS = 21
READERS = {"admin": [], "most scopes": ["site:0", "site:1"], "one rare scope": ["rare"]}
PATHS = [
    "/console/queue",
    "/console/overview",
    f"/v1/namespaces/{NAMESPACE}/queue",
    f"/v1/namespaces/{NAMESPACE}/overview",
    f"/v1/namespaces/{NAMESPACE}/overview?days=365",
]
INCIDENT = MemoryInput(
    id="INC-1",
    text="Acme stored EU customer records in us-east-1 for 11 days.",
    category="incident",
    risk_level="HIGH",
)
QUESTION = Question(question="Should we let Acme store EU customer records?")

# Copies of one real decision over a year. Two in five are open; a tenth are on five hot matters.
COPIES = """
    INSERT INTO decisions (
        namespace, id, answer, kind, asked_at, asked_by, risk_level, governance_flags,
        verified_citations, rejected_citations, matter, scopes, review_status, awaiting_since,
        retention_reason)
    SELECT $1, 'copy' || n, replace(answer, id, 'copy' || n), kind, at, asked_by,
           (ARRAY['LOW', 'MEDIUM', 'HIGH', 'CRITICAL'])[1 + n % 4], ARRAY['flag_' || n % 23],
           2, (n % 9 = 0)::integer,
           CASE WHEN n % 10 = 1 THEN 'hot' || n % 50 ELSE 'matter' || n / 2 END,
           CASE WHEN n % 499 = 0 THEN '{rare}' ELSE ARRAY['site:' || n % 3] END,
           (ARRAY['pending', 'pending', 'approved', 'rejected', 'not_required'])[1 + n % 5],
           CASE WHEN n % 5 < 2 THEN at END, 'held_for_review'
    FROM (SELECT * FROM decisions WHERE namespace = $1 ORDER BY id LIMIT 1) AS real,
         generate_series($2::integer, $3) AS n,
         LATERAL (SELECT asked_at - interval '365 days' * n / $4::integer AS at) AS spread
"""


async def seed(services, size):
    operator = Caller.operator(NAMESPACE)
    await services.journal.create_namespace(NAMESPACE)
    await services.writer.write(operator, [INCIDENT])
    await services.decider.decide(operator, QUESTION)
    for first in range(1, size, 1_000):
        async with services.database.transaction(NAMESPACE) as transaction:
            await transaction.run(COPIES, first, min(first + 999, size - 1), size)


async def reader(app, scopes):
    """A client with both a key and a console session."""
    services = app.state.services
    request = KeyRequest(name="lead", roles=["reviewer" if scopes else "admin"], scopes=scopes)
    key = await services.keys.create(Caller.operator(NAMESPACE), request)
    client = httpx.AsyncClient(
        transport=httpx.ASGITransport(app),
        base_url="http://127.0.0.1",
        headers={"Authorization": f"Bearer {key.key}"},
    )
    client.cookies["sentinel-session"] = await session_for_key(services.journal, key.key)
    return client


async def fetch(client, path):
    (await client.get(path)).raise_for_status()


async def medians_ms(*works, rounds=ROUNDS):
    """Takes turns, so that other load on the machine falls on all alike."""
    times = [[] for _ in works]
    for _ in range(rounds):
        for work, taken in zip(works, times, strict=True):
            started = time.perf_counter()
            await work()
            taken.append((time.perf_counter() - started) * 1e3)
    return [statistics.median(taken) for taken in times]


async def trigger_ms(services):
    """PostgreSQL's own timing of the trigger, for one more open decision in the large log."""
    times = []
    for number in range(200_000, 200_000 + 5 * ROUNDS, 5):
        async with services.database.transaction(NAMESPACE) as transaction:
            plan = await transaction.column(f"EXPLAIN ANALYZE {COPIES}", number, number, 10**9)
        times += [float(line.split("time=")[1].split()[0]) for line in plan if "count_new" in line]
    return statistics.median(times)


async def installation(stack, size):
    """Each size has its own database, or a scan of a whole table would slow both alike."""
    settings = Settings(data_dir=stack.enter_context(tempfile.TemporaryDirectory()))
    services = await stack.enter_async_context(open_services(settings))
    await seed(services, size)
    async with services.database.connection() as connection:
        await connection.execute("VACUUM ANALYZE decisions, tallies, queue_entries")
    app = build_app(settings, lambda _app: nullcontext())
    app.state.services = services
    return app


async def main():
    configure_logs("ERROR")
    async with AsyncExitStack() as stack:
        apps = [await installation(stack, size) for size in SIZES]
        print("| reader | path | 1,000 | 100,000 | ratio |\n| --- | --- | --- | --- | --- |")
        for who, scopes in READERS.items():
            clients = [await reader(app, scopes) for app in apps]
            for path in PATHS:
                small, large = await medians_ms(*(partial(fetch, one, path) for one in clients))
                figures = f"{small:.1f} ms | {large:.1f} ms | {large / small:.2f}"
                print(f"| {who} | {path} | {figures} |", flush=True)
        in_vain = partial(fetch, await reader(apps[-1], []), "/console/queue?search=zebra")
        (search,) = await medians_ms(in_vain, rounds=3)
        print(f"A search that finds nothing among 100,000: {search:.0f} ms")
        print(f"The trigger, in a commit: {await trigger_ms(apps[-1].state.services):.2f} ms")


if __name__ == "__main__":
    asyncio.run(main())
