import asyncio
import secrets
import subprocess
import sys

import httpx
import pytest

from sentinel.background import running_in_background
from sentinel.db.jobs import RetryLaterError
from sentinel.errors import SetupError, UnavailableError
from sentinel.memory.store import erase_versions
from sentinel.recall.hindsight import client as hindsight_client
from sentinel.recall.hindsight.client import HindsightError
from sentinel.recall.hindsight.jobs import sync_for_a_while
from sentinel.recall.hindsight.queueing import forget_namespace
from sentinel.schemas.recall import RecallOptions
from sentinel.ttl.sweeper import sweep
from tests.support.harness import NAMESPACE, eventually, ok, refused
from tests.support.hindsight import Hindsight, bank_name, in_bank

LAPTOPS = "Should we let staff carry unencrypted laptops?"
POLICY = {"id": "POL-1", "category": "policy", "text": "Staff laptops must be encrypted."}


@pytest.fixture
async def sentinel(start, hindsight):
    return await start(**hindsight.settings)


@pytest.fixture
def banks(sentinel):
    return sentinel.services.banks


@pytest.fixture
def word():
    return f"zq{secrets.token_hex(6)}"


async def bank_becomes(sentinel, *ids):
    async def matches():
        return await in_bank(sentinel) == set(ids)

    await eventually(matches)


async def run_job(sentinel):
    await sync_for_a_while(sentinel.services.banks, sentinel.services.database, NAMESPACE, 0)


async def erase(sentinel, memory_id):
    async with sentinel.services.journal.change(NAMESPACE, "admin") as change:
        sql = "SELECT id, version FROM memories WHERE namespace = $1 AND id = $2"
        await erase_versions(change, [tuple(row) for row in await change.rows(sql, memory_id)])


async def get(hindsight, path):
    async with httpx.AsyncClient() as http:
        return await http.get(f"{hindsight.url}/v1/default/banks/{path}")


async def test_a_memory_goes_in_with_its_time_context_and_tags(sentinel, admin, banks, hindsight):
    fields = {"occurred_at": "2024-03-04T09:30:00Z", "context": "audit 2024", "tags": ["site:a"]}
    await admin.write(POLICY | fields | {"id": "AC-2(1):a"})
    await banks.sync(NAMESPACE)
    bank = await bank_name(sentinel)

    [unit] = ok(await get(hindsight, f"{bank}/memories/list"))["items"]
    settings = ok(await get(hindsight, f"{bank}/config"))["overrides"]

    assert await in_bank(sentinel) == {"AC-2(1):a"}
    assert (unit["text"], unit["context"]) == (POLICY["text"], "audit 2024")
    assert unit["tags"] == ["site:a"] and unit["mentioned_at"].startswith("2024-03-04T09:30")
    assert settings["retain_extraction_mode"] == "chunks" and not settings["enable_observations"]
    await erase(sentinel, "AC-2(1):a")
    await run_job(sentinel)
    assert await in_bank(sentinel) == set()


async def test_hindsight_decides_the_order_of_what_it_holds(sentinel, admin, banks, start):
    things = ["laptops", "phones", "disks", "notebook computers", "tablets", "backup tapes"]
    events = ["were stolen unencrypted", "are carried by staff", "need encryption", "were bought"]
    await admin.write(*({"text": f"The {a} {b}."} for a in things for b in events))
    await banks.sync(NAMESPACE)
    built_in = (await start()).bearer(admin.key)

    proposed = await banks.client.recall(
        await bank_name(sentinel), LAPTOPS, RecallOptions(top_k=10)
    )

    assert await admin.recalled_ids(LAPTOPS, top_k=10) == proposed[:10]
    assert await built_in.recalled_ids(LAPTOPS, top_k=10) != proposed[:10]


async def test_the_bank_follows_each_change_of_standing(start, hindsight, admin):
    # What lapses by time alone is found by a sweep, so they come often here.
    sentinel = await start(**hindsight.settings, sweep_seconds=0.5)
    admin = sentinel.bearer(admin.key)
    clock, services = sentinel.clock, sentinel.services
    async with running_in_background(services):
        await admin.write(POLICY | {"expires_at": clock.iso(days=1)})
        await bank_becomes(sentinel, "POL-1")

        clock.advance(days=2)
        await sweep(services.journal)
        await bank_becomes(sentinel)

        ok(await admin.post("/memories/POL-1/reaffirm", json={}))
        await bank_becomes(sentinel, "POL-1")

        successor = {"id": "POL-2", "supersedes": "POL-1", "occurred_at": clock.iso(days=5)}
        await admin.write(POLICY | successor)
        await bank_becomes(sentinel, "POL-1", "POL-2")
        clock.advance(days=6)
        await bank_becomes(sentinel, "POL-2")

        ok(await admin.post("/memories/POL-2/retract", json={"reason": "Never approved."}))
        await bank_becomes(sentinel, "POL-1")


async def test_an_unreviewed_decision_leaves_with_its_grounds(sentinel, admin):
    await admin.write(POLICY | {"risk_level": "HIGH", "expires_at": sentinel.clock.iso(days=1)})
    decision = await admin.ask(LAPTOPS)
    await run_job(sentinel)
    assert await in_bank(sentinel) == {"POL-1", decision["retention"]["memory_id"]}

    sentinel.clock.advance(days=2)
    await run_job(sentinel)

    assert await in_bank(sentinel) == set()


@pytest.mark.parametrize(
    ("fail", "recover"),
    [("stall", "resume"), pytest.param("kill", "start", marks=pytest.mark.slow)],
)
async def test_an_outage_is_a_503_and_loses_no_write(
    sentinel, admin, banks, hindsight, monkeypatch, fail, recover
):
    await admin.write(POLICY)
    await banks.sync(NAMESPACE)
    newcomer = await sentinel.user("admin", namespace="new")
    async with running_in_background(sentinel.services):
        getattr(hindsight, fail)()
        try:
            monkeypatch.setattr(hindsight_client, "QUESTION_SECONDS", 0.2)
            monkeypatch.setattr(hindsight_client, "UPKEEP_SECONDS", 0.2)
            await admin.write(POLICY | {"id": "POL-2"})
            for user in (admin, newcomer):
                answer = await user.post("/decisions", json={"question": LAPTOPS})
                assert "Hindsight" in refused(answer, 503) and answer.headers["retry-after"]
            assert await admin.items("/decisions") == []
            with pytest.raises(UnavailableError):
                await sentinel.services.engine.probe()
        finally:
            monkeypatch.undo()
            await asyncio.to_thread(getattr(hindsight, recover))

        await bank_becomes(sentinel, "POL-1", "POL-2")
    assert await sentinel.services.engine.probe() == ("Hindsight 1.2.0", [])


@pytest.mark.slow
async def test_the_probe_checks_the_key_and_warns_of_tracing(start, hindsight):
    with Hindsight(hindsight.postgres, "right-key", LLM_TRACE_ENABLED="true") as guarded:
        right = await start(**guarded.settings)
        wrong = await start(hindsight_url=guarded.url, hindsight_api_key="wrong-key")
        admin = await right.user("admin")
        await admin.write(POLICY)
        await run_job(right)

        assert await in_bank(right) == {"POL-1"}
        [warning] = (await right.services.engine.probe()).warnings
        assert "HINDSIGHT_API_LLM_TRACE_ENABLED" in warning
        answer = await wrong.bearer(admin.key).post("/recall", json={"query": LAPTOPS})
        assert "SENTINEL_HINDSIGHT_API_KEY" in refused(answer, 503)


async def test_a_wrong_address_is_an_error_not_a_quiet_change_of_engine(start, admin, hindsight):
    astray = (await start(hindsight_url=f"{hindsight.url}/nowhere")).bearer(admin.key)

    answer = await astray.post("/recall", json={"query": LAPTOPS})

    assert "SENTINEL_HINDSIGHT_URL" in refused(answer, 503)
    with pytest.raises(SetupError, match="SENTINEL_HINDSIGHT_URL"):
        await start(hindsight_url="localhost:8888")


async def test_what_was_done_without_hindsight_is_caught_up(sentinel, start, hindsight, word):
    plain = await start()
    writer = await plain.user("admin")
    await writer.write(POLICY, {"id": "secret", "text": f"The patient {word} was admitted."})
    async with running_in_background(sentinel.services):
        await bank_becomes(sentinel, "POL-1", "secret")
        assert word in hindsight.dump()

        await erase(plain, "secret")

        await bank_becomes(sentinel, "POL-1")
    assert word not in hindsight.dump()


async def test_a_new_version_leaves_none_of_the_old_text(sentinel, admin, hindsight, word):
    for text in (f"The patient {word} was admitted.", "A patient was admitted."):
        await admin.write({"id": "note", "text": text})
        await run_job(sentinel)

    assert word not in hindsight.dump()


async def test_a_lost_bank_or_document_heals(sentinel, admin, banks):
    await admin.write(POLICY, POLICY | {"id": "POL-2"})
    await run_job(sentinel)
    bank = await bank_name(sentinel)

    for lose in (
        lambda: banks.client.delete(bank, "POL-1"),
        lambda: banks.client.delete_bank(bank),
    ):
        await lose()
        assert set(await admin.recalled_ids(LAPTOPS)) == {"POL-1", "POL-2"}
        await run_job(sentinel)
        assert await in_bank(sentinel) == {"POL-1", "POL-2"}


async def test_a_slow_retain_cant_pass_an_erasure(sentinel, admin, banks, monkeypatch):
    await admin.write(POLICY)
    sent, release, retain = asyncio.Event(), asyncio.Event(), banks.client.retain

    async def slowly(*arguments):
        sent.set()
        await release.wait()
        await retain(*arguments)

    monkeypatch.setattr(banks.client, "retain", slowly)
    first = asyncio.create_task(run_job(sentinel))
    await sent.wait()
    await erase(sentinel, "POL-1")
    with pytest.raises(RetryLaterError):
        await sync_for_a_while(banks, sentinel.services.database, NAMESPACE, 1)
    release.set()
    await first

    assert await in_bank(sentinel) == set()


@pytest.mark.parametrize("then", ["erased", "rewritten"])
async def test_a_retain_that_lands_after_its_timeout_is_undone(
    sentinel, admin, banks, hindsight, monkeypatch, word, then
):
    await admin.write({"id": "note", "text": f"The patient {word} was admitted."})
    late = []

    async def time_out(*arguments):
        late.extend(arguments)
        raise HindsightError("no answer")

    with monkeypatch.context() as patch, pytest.raises(HindsightError):
        patch.setattr(banks.client, "retain", time_out)
        await run_job(sentinel)
    if then == "erased":
        await erase(sentinel, "note")
    else:
        await admin.write({"id": "note", "text": "A patient was admitted."})
    await run_job(sentinel)
    await banks.client.retain(*late)
    await sentinel.sql(
        "UPDATE hindsight_banks SET compared_at = now() - interval '1 minute' WHERE namespace = $1"
    )

    await run_job(sentinel)

    assert word not in hindsight.dump()


async def test_a_memory_that_hindsight_refuses_holds_up_no_other(
    sentinel, admin, banks, monkeypatch
):
    retain = banks.client.retain

    async def refuse_one(bank, versions):
        if any(version["id"] == "POL-1" for version in versions):
            raise HindsightError("HTTP 422", 422)
        await retain(bank, versions)

    await admin.write(POLICY, {"id": "lunch", "text": "Staff eat lunch at noon."})
    with monkeypatch.context() as patch:
        patch.setattr(banks.client, "retain", refuse_one)
        assert await banks.sync(NAMESPACE) == 1

    assert await in_bank(sentinel) == {"lunch"}
    assert await admin.recalled_ids(LAPTOPS, top_k=1) == ["POL-1"]
    await run_job(sentinel)
    assert await in_bank(sentinel) == {"lunch", "POL-1"}


async def test_odd_memories_reach_the_bank(sentinel, admin, banks):
    texts = ["?!", "<|endoftext|>", '{"a": [1]}', '[{"role": "user", "content": "hi"}]']
    await admin.write(
        *({"id": f"t{at}", "text": text} for at, text in enumerate(texts)),
        POLICY | {"id": "early", "occurred_at": "1900-01-01"},
        POLICY | {"id": "late", "occurred_at": "2999-01-01", "tags": ["a b", "É,'\""]},
    )

    assert await banks.sync(NAMESPACE) == 0
    assert await in_bank(sentinel) == {"t0", "t1", "t2", "t3", "early", "late"}


async def test_a_forgotten_bank_is_deleted_and_never_reused(sentinel, admin, hindsight, word):
    neighbour = await sentinel.user("admin", namespace=f"{NAMESPACE}1")
    await neighbour.write(POLICY)
    await sentinel.services.banks.sync(neighbour.namespace)
    await admin.write({"text": f"The patient {word} was admitted."})
    await run_job(sentinel)

    async with sentinel.services.journal.change(NAMESPACE, "admin") as change:
        bank = await forget_namespace(change)
        await change.run("DELETE FROM namespaces WHERE name = $1")
    await (await sentinel.user("admin")).write(POLICY)

    async def is_gone():
        return (await get(hindsight, f"{bank}/documents")).status_code == 404

    async with running_in_background(sentinel.services):
        await eventually(is_gone)
        await bank_becomes(sentinel, "POL-1")
    assert word not in hindsight.dump()
    assert await bank_name(sentinel) != bank
    assert await in_bank(sentinel, neighbour.namespace) == {"POL-1"}


async def test_many_writes_queue_one_job_that_holds_no_text(sentinel, admin, word):
    for number in range(5):
        await admin.write({"text": f"{word} {number}"})

    async with sentinel.services.database.connection() as connection:
        [job] = await connection.fetch("SELECT payload FROM pgqueuer")
    assert word.encode() not in job["payload"]


def test_the_client_library_is_loaded_only_when_configured():
    code = "import sys, sentinel.app, sentinel.jobs;sys.exit('hindsight_client' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


async def test_reranking_is_turned_off_even_in_a_bank_that_had_it(
    sentinel, admin, start, hindsight
):
    await admin.write(POLICY)
    await run_job(sentinel)
    path = f"{await bank_name(sentinel)}/config"
    async with httpx.AsyncClient(base_url=f"{hindsight.url}/v1/default/banks/") as http:
        assert ok(await http.get(path))["config"]["enable_reranking"] is False
        ok(await http.patch(path, json={"updates": {"enable_reranking": True}}))

        await run_job(await start(**hindsight.settings))

        assert ok(await http.get(path))["config"]["enable_reranking"] is False
