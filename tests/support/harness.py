"""A whole Sentinel in this process, on its own database, driven over HTTP."""

import asyncio
from contextlib import asynccontextmanager, nullcontext
from datetime import timedelta

import httpx

from sentinel.access.keys import KeyRequest
from sentinel.app import build_app
from sentinel.schemas.caller import Caller
from sentinel.schemas.clock import utc_now
from sentinel.settings import Settings
from sentinel.wiring import open_services

NAMESPACE = "acme"


class MovableClock:
    def __init__(self):
        self._ahead = timedelta()

    def __call__(self):
        return utc_now() + self._ahead

    def advance(self, **span):
        self._ahead += timedelta(**span)

    def iso(self, **ahead):
        return (self() + timedelta(**ahead)).isoformat()


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def refused(response, status):
    """The problem's `detail`."""
    assert response.headers["content-type"].startswith("application/problem+json"), response.text
    problem = ok(response, status)
    assert problem["status"] == status
    return problem["detail"]


class User(httpx.AsyncClient):
    """An HTTP client with one key, whose paths are relative to its namespace."""

    def __init__(self, base_url, namespace, key, **options):
        self.namespace, self.key = namespace, key
        super().__init__(
            base_url=f"{base_url}/v1/namespaces/{namespace}",
            headers={"Authorization": f"Bearer {key}"},
            timeout=60,
            **options,
        )

    async def write(self, *memories):
        return ok(await self.post("/memories", json={"memories": list(memories)}))

    async def memory(self, memory_id):
        return ok(await self.get(f"/memories/{memory_id}"))

    async def recall(self, query, **options):
        return ok(await self.post("/recall", json={"query": query, **options}))["results"]

    async def recalled_ids(self, query, **options):
        return [memory["id"] for memory in await self.recall(query, **options)]

    async def ask(self, question, **options):
        return ok(await self.post("/decisions", json={"question": question, **options}), 201)

    async def decision(self, decision_id):
        return ok(await self.get(f"/decisions/{decision_id}"))

    async def review(self, decision_id, verdict, rationale="Checked against the sources.", **more):
        body = {"verdict": verdict, "rationale": rationale, **more}
        return ok(await self.post(f"/decisions/{decision_id}/review", json=body))

    async def items(self, path, **query):
        return ok(await self.get(path, params=query))["items"]


class Sentinel:
    def __init__(self, services, app):
        self.services, self.app, self.clock = services, app, services.clock
        self.transport = httpx.ASGITransport(app)
        self.anonymous = httpx.AsyncClient(transport=self.transport, base_url="http://testserver")

    async def user(self, *roles, name=None, scopes=(), namespace=NAMESPACE):
        await self.services.journal.create_namespace(namespace)
        request = KeyRequest(name=name or roles[0], roles=list(roles), scopes=list(scopes))
        created = await self.services.keys.create(Caller.operator(namespace), request)
        return self.bearer(created.key, namespace)

    def bearer(self, secret, namespace=NAMESPACE):
        return User("http://testserver", namespace, secret, transport=self.transport)

    async def sql(self, statement, *arguments, namespace=NAMESPACE):
        """`$1` is the namespace."""
        async with self.services.database.transaction(namespace) as transaction:
            return await transaction.rows(statement, *arguments)


@asynccontextmanager
async def running_sentinel(database_url, encoder=None, clock=None, **settings):
    """No jobs run unless a test enters `running_in_background(sentinel.services)`."""
    chosen = Settings(database_url=database_url, **settings)
    async with open_services(chosen, clock or MovableClock(), encoder) as services:
        app = build_app(chosen, lambda _app: nullcontext())
        app.state.services = services
        yield Sentinel(services, app)
        await app.state.admission.drain()


async def eventually(check, seconds=60):
    """The first true result of `await check()`."""
    async with asyncio.timeout(seconds):
        while not (result := await check()):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    return result
