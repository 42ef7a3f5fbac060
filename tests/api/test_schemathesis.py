"""Generated requests, valid and not, against the served document and the real handlers."""

import asyncio
import json
import subprocess
import sys
from collections import defaultdict

from sentinel.api.endpoints import PREFIX
from sentinel.api.router import all_endpoints
from tests.support.frontend import INCIDENT, QUESTION
from tests.support.harness import ok
from tests.support.listening import listening, noting_statuses
from tests.support.webhooks import keep_webhooks_in

SCHEMATHESIS = [sys.executable, "-m", "schemathesis.cli"]
SETTINGS = """
seed = 1
continue-on-failure = true
max-redirects = 0
warnings = false
generation = { max-examples = 5, database = "none", no-shrink = true }
phases = { coverage.enabled = false, stateful.enabled = false }
suppress-health-check = ["too_slow", "filter_too_much"]
# A schema can't state rules such as "a cursor that we issued", which are refused with 422.
checks.positive_data_acceptance.expected-statuses = ["2xx", "404", "409", "422"]
"""
ERASES_ITS_KEY = 'checks.positive_data_acceptance.expected-statuses = ["2xx", "401", "422"]\n'


def table(name, values):
    return (
        f"{name} = {{ {', '.join(f'{key} = {json.dumps(one)}' for key, one in values.items())} }}\n"
    )


def access(user, query=(), **ids):
    bearer = {"Authorization": f"Bearer {user.key}"}
    given = {f'"path.{name}"': one for name, one in {"namespace": user.namespace, **ids}.items()}
    given['"query.confirm"'] = user.namespace
    return table("headers", bearer) + table("parameters", given | dict(query))


async def seeded_records(sentinel, admin):
    """An id for each path parameter. The key is a spare, so revoking it locks nobody out."""
    await admin.write(INCIDENT | {"tags": ["vendor:acme"]})
    hook = ok(await admin.post("/webhooks", json={"url": "https://hooks.example/"}), 201)
    asker = await sentinel.user("asker", namespace=admin.namespace)
    decision = await asker.ask(QUESTION)
    give_up = "UPDATE webhook_deliveries SET status = 'failed' WHERE namespace = $1"
    await sentinel.sql(give_up, namespace=admin.namespace)
    upload = {"params": {"name": "notes.md", "hold": True}, "content": b"# Notes\n\nA note."}
    audit = {"target": "payments", "findings": [{"check_id": "mfa", "claim": "No MFA."}]}
    await admin.write({"id": "NOTE-1", "text": "A note made to be erased."})
    return {
        "erasure_id": ok(await admin.delete("/memories/NOTE-1"))["id"],
        "memory_id": INCIDENT["id"],
        "name": "Acme",
        "decision_id": decision["id"],
        "key_id": next(key["id"] for key in await admin.items("/keys") if key["name"] == "asker"),
        "audit_id": ok(await admin.post("/audits", json=audit), 201)["id"],
        "import_id": ok(await admin.post("/imports", **upload), 202)["id"],
        "webhook_id": hook["id"],
        "delivery_id": (await admin.items("/deliveries"))[0]["id"],
    }


async def configuration(sentinel):
    """What changes a record gets one of its own, so that each finds its record as it expects."""
    main, pruned, erased = [
        await sentinel.user("admin", namespace=name) for name in ("main", "pruned", "erased")
    ]
    main_ids, pruned_ids = [await seeded_records(sentinel, one) for one in (main, pruned)]
    asker = await sentinel.user("asker", namespace="main")
    # No generated request edits this, which would make a verdict on what cites it stale.
    await main.write(INCIDENT | {"id": "INC-9", "text": "A lift that we hired fell over."})
    text = SETTINGS + access(main, **main_ids)
    for one in all_endpoints():
        name = one.route.__name__
        if one.method == "DELETE":
            own = access(pruned, **pruned_ids) if one.path else access(erased) + ERASES_ITS_KEY
        elif one.method == "POST" and "decision_id" in one.path_parameters:
            own = access(
                main, decision_id=(await asker.ask("Hire that lift?", facts={"for": name}))["id"]
            )
        elif one.method != "GET" and "memory_id" in one.path_parameters:
            await main.write({"id": name, "text": f"A note for {name}."})
            if name == "restore_memory":
                ok(await main.post(f"/memories/{name}/withdraw"))
            own = access(main, memory_id=name)
        elif name in ("export_evidence", "list_changes"):
            own = access(main, {'"query.since"': "2026-01-01"})
        elif one.upload:
            own = access(main, {'"query.name"': "notes.md"})
        else:
            continue
        text += f'[[operations]]\ninclude-operation-id = "{name}"\n{own}'
    return text


async def test_the_api_keeps_to_its_document(sentinel, tmp_path, monkeypatch):
    keep_webhooks_in(monkeypatch)
    (tmp_path / "schemathesis.toml").write_text(await configuration(sentinel))
    statuses = defaultdict(set)

    def note(scope, status):
        statuses[scope["method"], scope.get("path_template")].add(status)

    async with listening(noting_statuses(sentinel.app, note)) as url:
        command = [*SCHEMATHESIS, "run", f"{url}/openapi.json", "--no-color"]
        done = await asyncio.to_thread(
            subprocess.run, command, cwd=tmp_path, capture_output=True, text=True
        )

    assert done.returncode == 0, done.stdout + done.stderr
    never_succeeded = {
        one.route.__name__: statuses[one.method, PREFIX + one.path]
        for one in all_endpoints()
        if one.status not in statuses[one.method, PREFIX + one.path]
    }
    assert never_succeeded == {}, "Give these a record to work on in `seeded_records`."
