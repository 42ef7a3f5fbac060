"""One server with two worker processes, on the embedded database, exporting spans."""

import asyncio
import json

import asyncpg
import httpx
import psutil
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from sentinel.db.embedded import embedded_postgres
from sentinel.settings import Settings
from tests.support.harness import eventually, ok, refused
from tests.support.live import LiveServer
from tests.support.model import assessment, completion
from tests.support.stubs import http_stub

TOKEN = "metrics-token"
MEMORY = "Quillfeather leaked the payroll of Marrowgate."
QUESTION = "Should we let Quillfeather keep the payroll of Thistledown?"
TRACE_ID = "0af7651916cd43dd8448eb211c80319c"


class Remote:
    """The model and the collector of spans."""

    def __init__(self):
        self.spans, self.questions_waiting = [], 0
        self.may_answer = asyncio.Event()
        self.may_answer.set()

    async def __call__(self, received):
        if received.path == "/v1/traces":
            for resource in ExportTraceServiceRequest.FromString(received.body).resource_spans:
                self.spans += [span for scope in resource.scope_spans for span in scope.spans]
            return 200, b"", {}
        if b"make-it-fail" in received.body:
            return 400, json.dumps({"error": {"message": received.body.decode()}}).encode(), {}
        self.questions_waiting += 1
        await self.may_answer.wait()
        self.questions_waiting -= 1
        return 200, completion(json.dumps(assessment()), usage=None).content, {}


@pytest.fixture(scope="module")
def remote():
    return Remote()


@pytest.fixture(scope="module")
async def server(remote):
    async with http_stub(remote) as port:
        url = f"http://127.0.0.1:{port}"
        with LiveServer(
            *("serve", "--workers", "2"),
            variables={"OTEL_EXPORTER_OTLP_ENDPOINT": url, "OTEL_BSP_SCHEDULE_DELAY": "50"},
            model="stub",
            model_url=f"{url}/v1",
            model_api_key="model-secret",
            metrics_token=TOKEN,
            log_level="DEBUG",
        ) as live:
            yield live


@pytest.fixture(scope="module")
async def user(server):
    admin = server.bearer(server.key("admin"))
    admin.headers["Connection"] = "close"
    await admin.write({"id": "INC-1", "text": MEMORY})
    return admin


async def scrape(server, token=TOKEN):
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {token}"}) as client:
        return await client.get(f"{server.url}/metrics")


def total(scraped, name, **labels):
    return sum(
        sample.value
        for family in text_string_to_metric_families(scraped.text)
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    )


async def test_metrics_are_off_until_a_token_is_set(sentinel):
    assert "SENTINEL_METRICS_TOKEN" in refused(await sentinel.anonymous.get("/metrics"), 404)


async def test_metrics_take_their_own_token_and_no_key(server, user):
    for wrong in ("guess", user.key):
        refused(await scrape(server, wrong), 401)


async def test_metrics_add_up_every_worker(server, user):
    children = psutil.Process(server.process.pid).children()
    workers = [child for child in children if "spawn_main" in " ".join(child.cmdline())]
    assert len(workers) == 2
    for resting in workers:
        resting.suspend()
        try:
            for _ in range(3):
                await user.recall("payroll")
        finally:
            resting.resume()

    for _ in range(3):
        scraped = await scrape(server)
        route = "/v1/namespaces/{namespace}/recall"
        assert total(scraped, "sentinel_request_seconds_count", route=route, status="200") == 6
        assert total(scraped, "sentinel_database_up") == 1
        assert total(scraped, "sentinel_index_bytes") > 0


async def test_each_stage_is_a_span_under_the_requests(user, remote):
    async def exported():
        spans = {span.name: span for span in remote.spans if span.trace_id.hex() == TRACE_ID}
        return spans if any(name.startswith("POST") for name in spans) else None

    headers = {"traceparent": f"00-{TRACE_ID}-b7ad6b7169203331-01"}
    ok(await user.post("/decisions", json={"question": QUESTION}, headers=headers), 201)

    spans = await eventually(exported)
    request = spans.pop("POST /v1/namespaces/{namespace}/decisions")
    assert set(spans) == {"recall", "prompt", "model", "citations", "commit"}
    assert {span.parent_span_id for span in spans.values()} == {request.span_id}


async def test_failures_are_logged_by_request_id_and_with_no_text(server, user, remote):
    with embedded_postgres(Settings(data_dir=str(server.settings["data_dir"]))) as postgres:
        connection = await asyncpg.connect(postgres.admin_url.replace("/postgres?", "/sentinel?"))
        # Its error quotes the whole row, as an unforeseen one might.
        await connection.execute("ALTER TABLE memories ADD CHECK (id <> 'BAD')")
        await connection.close()
    failures = {
        "fault": ("POST", "/memories", {"memories": [{"id": "BAD", "text": MEMORY}]}, 500),
        "model": ("POST", "/decisions", {"question": f"{QUESTION} make-it-fail"}, 502),
        "field": ("POST", "/decisions", {"question": QUESTION, "Thistledown": 1}, 422),
        "path": ("GET", "/memories/Marrowgate", None, 404),
        "query": ("GET", f"/memories?key={user.key}", None, 422),
        "route": ("GET", f"/{user.key}", None, 404),
    }
    for name, (method, path, body, status) in failures.items():
        sent = await user.request(method, path, json=body, headers={"X-Request-Id": name})
        refused(sent, status)

    scraped = (await scrape(server)).text
    lines = [json.loads(line) for line in server.log.splitlines() if line.startswith("{")]
    logged = {line["request_id"]: line["status"] for line in lines if line["event"] == "request"}
    assert {name: logged[name] for name in failures} == {n: f[3] for n, f in failures.items()}
    for secret in (user.key, TOKEN, "model-secret", "Quillfeather", "Marrowgate", "Thistledown"):
        assert secret not in server.log + scraped + str(remote.spans)


async def test_sigterm_lets_requests_and_streams_finish(server, user, remote):
    async def both_wait():
        return remote.questions_waiting == 2

    remote.may_answer.clear()
    answers = asyncio.gather(
        user.post("/decisions", json={"question": QUESTION}),
        user.post(
            "/decisions", json={"question": QUESTION}, headers={"Accept": "text/event-stream"}
        ),
    )
    await eventually(both_wait)
    processes = psutil.Process(server.process.pid).children(recursive=True)

    server.process.terminate()
    await asyncio.sleep(2)
    remote.may_answer.set()

    plain, stream = await answers
    assert ok(plain, 201)["risk_level"] == "LOW"
    assert "event: decision" in stream.text
    assert await asyncio.to_thread(server.process.wait, 30) == 0
    assert psutil.wait_procs(processes, 10)[1] == []
