"""How lists and searches slow down as the log grows, and how scopes spread as askers multiply.

python -m benchmarks.reviews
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
from sentinel.decisions.store.tallies import count_new
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Question
from sentinel.schemas.memory import MemoryInput
from sentinel.schemas.review import Correction, CorrectionCitation, ReviewRequest
from sentinel.settings import Settings
from sentinel.telemetry.logs import configure_logs
from sentinel.wiring import open_services

NAMESPACE = "acme"
SIZES = (1_000, 100_000)
ROUNDS = 11
READERS = {"admin": [], "most scopes": ["site:0", "site:1"]}
API_PATHS = [
    "/queue",
    "/queue?search=zebra",
    "/queue?search=vendor111x",
    "/queue?search=customer+records",
    "/queue?flag=flag_7",
    "/decisions",
    "/decisions?outcome=proceed",
    "/decisions?outcome=needs_approval",
    "/decisions?risk_level=LOW&review=corrected",
    "/decisions?flag=flag_7",
    "/decisions?flag=none",
    "/memories/POL-1/citations",
    "/rulings",
    "/rulings?exceptions=true",
    "/gaps",
    "/overview",
    "/overview?days=365",
]
PAGES = (
    "queue queue?search=zebra overview decisions decisions/ID rulings gaps changes memories"
    " memories/POL-1"
)
PATHS = [
    *(f"/v1/namespaces/{NAMESPACE}{path}" for path in API_PATHS),
    *(f"/console/{page}" for page in PAGES.split()),
]
RULE = "EU customer records must be stored inside the EU."
POLICY = MemoryInput(id="POL-1", text=RULE, category="policy", risk_level="HIGH")
QUESTION = "Should we let VENDOR store EU customer records?"
UNSETTLED = "Should VENDOR sponsor the summer picnic?"

# Copies of real decisions, spread over a year and over scopes. A tenth are on ten hot matters.
_COPIES = """
    WITH copies AS (
        SELECT to_hex((extract(epoch FROM at) * 1e6)::bigint) || lpad(to_hex(n), 8, '0') AS id,
               real, at, n, CASE WHEN n % 10 = 1 THEN n % 100 ELSE 100 + n / 2 END AS subject
        FROM generate_series($2::integer, $3) AS n
        JOIN decisions AS real ON namespace = $1 AND id = ($5::text[])[1 + n / 10 % 10],
        LATERAL (SELECT asked_at - interval '364 days' * n / $4::integer AS at) AS spread
    ), verdicts AS (
        INSERT INTO reviews SELECT namespace, id, revision, review, salt
        FROM copies JOIN reviews ON namespace = $1 AND decision_id = (real).id
    ), seen AS (
        INSERT INTO decision_memories
        SELECT made.* FROM copies
        JOIN decision_memories AS own ON namespace = $1 AND decision_id = (real).id,
        jsonb_populate_record(own, jsonb_build_object('decision_id', id)) AS made
    )
    INSERT INTO decisions (namespace, {columns}) SELECT $1, {columns} FROM (
        SELECT made.* FROM copies, jsonb_populate_record(real, jsonb_build_object(
            'id', id, 'asked_at', at, 'matter', 'matter' || subject, 'memory_id', NULL,
            'answer', replace(replace((real).answer, (real).id, id),
                              'VENDOR', 'vendor' || subject || 'x'),
            'governance_flags', ARRAY['flag_' || n % 7 + 1], 'scopes', ARRAY['site:' || n % 3],
            'awaiting_since', CASE WHEN (real).awaiting_since IS NOT NULL THEN at END,
            'reviewed_at', CASE WHEN (real).reviewed_at IS NOT NULL THEN at END)) AS made
    ) AS made RETURNING id
"""
_COLUMNS = """
    SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
    WHERE attrelid = 'decisions'::regclass AND attnum > 1 AND NOT attisdropped
      AND attgenerated = '' AND $1 <> ''
"""


async def fill(services, size):
    """Of each ten decisions, four are open, two approved, one an exception and one rejected."""
    asker, reviewer = Caller.operator(NAMESPACE), Caller.operator(NAMESPACE, "lead")
    await services.journal.create_namespace(NAMESPACE)
    await services.writer.write(asker, [POLICY])
    cites = [CorrectionCitation(memory_id=POLICY.id, quote=RULE)]
    exception = {
        "correction": Correction(outcome="proceed", risk_level="LOW", citations=cites),
        "valid_until": services.clock().replace(year=2090, day=1),
    }
    verdicts = [*[None] * 4, "approve", "approve", "correct", "reject"]
    real = []
    for number, verdict in enumerate([*verdicts, None, None]):
        question = Question(question=QUESTION if number < 8 else UNSETTLED, facts={"n": number})
        real.append((await services.decider.decide(asker, question)).id)
        if verdict:
            more = exception if verdict == "correct" else {}
            request = ReviewRequest(verdict=verdict, rationale="Checked.", **more)
            await services.verdicts.review(reviewer, real[-1], request)
    for first in range(len(real), size, 10_000):
        async with services.database.transaction(NAMESPACE) as transaction:
            sql = _COPIES.format(columns=await transaction.value(_COLUMNS))
            ids = await transaction.column(sql, first, min(first + 9_999, size - 1), size, real)
            await transaction.connection.execute("ANALYZE decisions, decision_memories")
            await count_new(transaction, ids)
    async with services.database.connection() as connection:
        await connection.execute("VACUUM ANALYZE", timeout=600)


async def installation(stack):
    """Each has its own database, or a scan of a whole table would slow all alike."""
    settings = Settings(data_dir=stack.enter_context(tempfile.TemporaryDirectory()))
    app = build_app(settings, lambda _app: nullcontext())
    app.state.services = await stack.enter_async_context(open_services(settings))
    return app


async def client_of(app, scopes):
    """A client with both a key and a console session."""
    request = KeyRequest(name="lead", roles=["reviewer" if scopes else "admin"], scopes=scopes)
    key = await app.state.services.keys.create(Caller.operator(NAMESPACE), request)
    return httpx.AsyncClient(
        transport=httpx.ASGITransport(app),
        base_url="http://127.0.0.1",
        cookies={"sentinel-session": await session_for_key(app.state.services.journal, key.key)},
        headers={"Authorization": f"Bearer {key.key}"},
    )


async def fetch(client, path):
    (await client.get(path)).raise_for_status()


async def an_open_decision(client):
    queue = await client.get(f"/v1/namespaces/{NAMESPACE}/queue", params={"search": "vendor111x"})
    return queue.json()["items"][0]["decision_id"]


async def medians_ms(*works, rounds=ROUNDS):
    """Time each work in turn, so that other load on the machine falls on all alike."""
    times = [[] for _ in works]
    for _ in range(rounds):
        for work, taken in zip(works, times, strict=True):
            started = time.perf_counter()
            await work()
            taken.append((time.perf_counter() - started) * 1e3)
    return [statistics.median(taken) for taken in times]


async def spreading_ms(services, askers):
    """The time to add a scope to a source, once that many askers with a scope each have seen it."""
    admin = Caller.operator(f"spread-{askers}")
    await services.journal.create_namespace(admin.namespace)
    await services.writer.write(admin, [POLICY])
    for number in range(askers):
        await services.decider.decide(admin, Question(question=QUESTION, scopes=[f"user:{number}"]))
    scoped = MemoryInput(id="POL-1", text=RULE, category="policy", risk_level="HIGH", scopes=["hr"])
    return (await medians_ms(partial(services.writer.write, admin, [scoped]), rounds=1))[0]


async def main():
    configure_logs("ERROR")
    async with AsyncExitStack() as stack:
        apps = [await installation(stack) for _ in SIZES]
        apart = await installation(stack)
        for askers in (200, 400, 800):
            taken = await spreading_ms(apart.state.services, askers)
            print(f"A source gains a scope after {askers} askers: {taken:.0f} ms", flush=True)
        for app, size in zip(apps, SIZES, strict=True):
            await fill(app.state.services, size)
        print("| reader | path | 1,000 | 100,000 | ratio |\n| --- | --- | --- | --- | --- |")
        for who, scopes in READERS.items():
            clients = [await client_of(app, scopes) for app in apps]
            ids = [await an_open_decision(client) for client in clients]
            for path in PATHS:
                small, large = await medians_ms(
                    *(
                        partial(fetch, client, path.replace("/ID", f"/{own}"))
                        for client, own in zip(clients, ids, strict=True)
                    )
                )
                figures = f"{small:.1f} ms | {large:.1f} ms | {large / small:.2f}"
                print(f"| {who} | {path.rpartition(NAMESPACE)[2]} | {figures} |", flush=True)


if __name__ == "__main__":
    asyncio.run(main())
