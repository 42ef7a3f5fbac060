"""Every endpoint, console page and command, at a usual size and at ten times that.

python -m benchmarks.interfaces [--memories 700] [--decisions 300]
"""

import argparse
import asyncio
import re
import statistics
import time
from collections import defaultdict

import httpx

from benchmarks.search_sets import DATA, read
from sentinel.api.router import all_endpoints
from tests.support.live import LiveServer

ROUNDS = 3
SETS = ("gitbugs-duplicates", "bugzilla-duplicates", "nist-controls")
QUESTION = "Should we upgrade the build's Jetty dependency?"
CSV = "Key,Created,Summary\n" + "".join(
    f"OPS-{n},2026-03-14,Disk {n} filled up\n" for n in range(20)
)
PAGES = """queue overview decisions decisions/{decision_id} decisions/{decision_id}/erase ask
    memories memories?search=jetty memories/{memory_id} memories/{memory_id}/erase expiring
    timeline?name={name} audits audits/{audit_id} imports imports/{import_id} webhooks settings"""
_ERASURES = ("erase_memory", "erase_decision", "erase_namespace")
_NEEDS_A_RECEIVER = "replay_delivery"


def audit(number):
    findings = [
        {"check_id": f"c{n}", "claim": f"Host {n + number % 3} is open."} for n in range(20)
    ]
    return {"target": "payments", "findings": findings}


async def seed(admin, asker, memories, decisions):
    pool = [memory for name in SETS for memory in read(name, "memories")][:memories]
    levels = ("LOW", "MEDIUM", "HIGH")
    for start in range(0, len(pool), 500):
        batch = enumerate(pool[start : start + 500])
        await admin.write(*(one | {"risk_level": levels[n % 3]} for n, one in batch))
    asked = []
    for number in range(decisions):
        title = pool[number * 7 % len(pool)]["text"].partition("\n")[0][:200]
        asked.append(await asker.ask(f"Should we fix this: {title}?"))
    for number in range(1 + decisions // 30):
        await admin.post("/audits", json=audit(number))
    pending = [one["id"] for one in asked if one["review"]["status"] == "pending"]
    return Records(admin, [one["id"] for one in pool], pending)


class Records:
    """Gives each path parameter the id of a record that nothing has changed yet."""

    def __init__(self, admin, memory_ids, decision_ids):
        self.admin, self.memory_ids, self.decision_ids = admin, iter(memory_ids), iter(decision_ids)

    async def fill(self, path):
        return path.format(**{name: await self._id(name) for name in re.findall(r"{(\w+)}", path)})

    async def _id(self, name):
        match name:
            case "memory_id":
                return next(self.memory_ids)
            case "decision_id":
                return next(self.decision_ids)
            case "audit_id" | "webhook_id":
                return (await self.admin.items(f"/{name[:-3]}s", limit=1))[0]["id"]
            case "key_id":
                made = await self.admin.post("/keys", json={"name": "spare", "roles": ["asker"]})
            case "import_id":
                held = {"name": "ops.csv", "hold": True}
                made = await self.admin.post("/imports", params=held, content=CSV)
            case _:
                return "Jetty"
        return made.json()["id"]


def request_for(endpoint):
    special = {
        "ask": {"json": {"question": QUESTION}},
        "recall": {"json": {"query": QUESTION}},
        "record_audit": {"json": audit(1)},
        "assign_decision": {"json": {"assignee": "admin"}},
        "create_import": {"params": {"name": "ops.csv"}, "content": CSV},
        "erase_namespace": {"params": {"dry_run": True}},
    }
    return special.get(endpoint.route.__name__, {"json": endpoint.example})


async def time_endpoints(admin, records, times):
    for endpoint in sorted(all_endpoints(), key=lambda one: one.route.__name__ in _ERASURES):
        name = endpoint.route.__name__
        for _ in range(ROUNDS if name != _NEEDS_A_RECEIVER else 0):
            url = str(admin.base_url).rstrip("/") + await records.fill(endpoint.path)
            started = time.perf_counter()
            response = await admin.request(endpoint.method, url, **request_for(endpoint))
            times[f"{endpoint.method} {endpoint.path or '/'}"].append(time.perf_counter() - started)
            assert response.is_success, (name, response.text)


async def time_pages(server, records, times):
    sign_in = ("sign-in", "-n", "acme", "--name", "lead", "--role", "admin", "--url", server.url)
    async with httpx.AsyncClient(timeout=120) as browser:
        await browser.get(server.cli(*sign_in).strip())
        for page in PAGES.split() * ROUNDS:
            url = f"{server.url}/console/{await records.fill(page)}"
            started = time.perf_counter()
            response = await browser.get(url)
            times[f"console {page}"].append(time.perf_counter() - started)
            assert response.status_code == 200, (page, response.status_code)


def time_commands(server, memory_id, times):
    folder, acme = server.folder, ("-n", "acme")
    (folder / "ops.csv").write_text(CSV)
    questions = DATA / SETS[0] / "queries.jsonl.gz"
    for arguments in [
        ("--help",),
        ("keys", "list"),
        ("ask", QUESTION, *acme),
        ("reflect", QUESTION, *acme),
        ("timeline", "Jetty", *acme),
        ("import", folder / "ops.csv", *acme),
        ("audit", *acme),
        ("sweep",),
        ("doctor",),
        ("reindex",),
        ("eval", "recall", questions),
        ("eval", "decisions"),
        ("erase", "--memory", memory_id, *acme),
        ("checkpoint",),
        ("verify",),
        ("client", folder / "client"),
        ("backup", folder / "backup.zip"),
        ("restore", folder / "backup.zip"),
    ]:
        elsewhere = {"data_dir": folder / "restored"} if arguments[0] == "restore" else {}
        started = time.perf_counter()
        server.cli(*arguments, **elsewhere)
        name = arguments[: 2 if arguments[0] in ("eval", "keys") else 1]
        times[f"sentinel {' '.join(name)}"].append(time.perf_counter() - started)


async def measure(memories, decisions):
    times = defaultdict(list)
    # No job runs, so no webhook is sent and no upload competes for the cores.
    with LiveServer("serve", "--no-jobs", log_level="ERROR") as server:
        admin, asker = (server.bearer(server.key(role)) for role in ("admin", "asker"))
        records = await seed(admin, asker, memories, decisions)
        await time_pages(server, records, times)
        await time_endpoints(admin, records, times)
        time_commands(server, next(records.memory_ids), times)
    return {name: statistics.median(taken) * 1e3 for name, taken in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=700)
    parser.add_argument("--decisions", type=int, default=300)
    sizes = parser.parse_args()
    usual, large = (asyncio.run(measure(sizes.memories * n, sizes.decisions * n)) for n in (1, 10))
    print(f"{'usual ms':>9} {'x10 ms':>9}  ratio")
    for name in sorted(large, key=large.get, reverse=True):
        print(f"{usual[name]:9.1f} {large[name]:9.1f}  {large[name] / usual[name]:5.1f}  {name}")


if __name__ == "__main__":
    main()
