"""Every endpoint, console page and command, at a usual size and at ten times that.

python -m benchmarks.interfaces [--memories 700] [--decisions 300]
"""

import argparse
import asyncio
import itertools
import json
import re
import statistics
import time
from collections import defaultdict
from types import SimpleNamespace

from benchmarks.search_sets import DATA, read
from sentinel.api.browser.operations import client_operations
from sentinel.api.endpoints import PREFIX
from sentinel.api.openapi import openapi_document
from sentinel.api.reference.steps import FRESH, PATH_VALUES, STEPS_TO_HAVE, example_steps
from sentinel.console.router import PAGES
from tests.support.console import Console
from tests.support.live import LiveServer

ROUNDS = 3
SETS = ("gitbugs-duplicates", "bugzilla-duplicates", "nist-controls")
QUESTION = "Should we upgrade the build's Jetty dependency?"
CSV = "Key,Created,Summary\n" + "".join(
    f"OPS-{n},2026-03-14,Disk {n} filled up\n" for n in range(20)
)
# Searches are pages too.
SEARCHES = ["/memories?search=jetty", "/queue?search=jetty", "/timeline?name=Jetty"]
_PAGE_QUERIES = {"/evidence.zip": {"since": "2026-01-01"}}
_PAGE_PARAMETERS = {"run_id": "audit_id", "upload_id": "import_id"}
# These would send a message.
_NOT_TIMED = {"test_webhook"}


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
    for number in range(decisions):
        title = pool[number * 7 % len(pool)]["text"].partition("\n")[0][:200]
        await asker.ask(f"Should we fix this: {title}?")
    for number in range(1 + decisions // 30):
        await admin.post("/audits", json=audit(number))
    return pool[0]["id"]


class Examples:
    """Runs the examples of /docs, each of which makes the records that it needs."""

    def __init__(self, admin, asker):
        self.admin, self.asker, self.numbers = admin, asker, itertools.count()
        operations = client_operations(openapi_document())
        self.operations = {one.spec["operationId"]: one for one in operations}
        self.ids = dict(PATH_VALUES)

    async def run(self, step):
        """Its seconds. An erasure is real, unless it is the namespace's."""
        one, client = (
            self.operations[step.operation_id],
            self.asker if step.as_asker else self.admin,
        )
        url = client.base_url.join(one.path.format(namespace=client.namespace, **self.ids))
        query = step.query if step.operation_id not in ("erase_memory", "erase_decision") else {}
        body = step.body if isinstance(step.body, str | None) else json.dumps(step.body)
        body = body and body.replace(FRESH, str(next(self.numbers)))
        started = time.perf_counter()
        response = await client.request(one.method, url, params=query, content=body)
        seconds = time.perf_counter() - started
        assert response.is_success, (step.operation_id, response.text)
        if step.gives:
            found = response.json()
            for key in re.findall(r"\w+", step.path):
                found = found[int(key) if key.isdigit() else key]
            self.ids[step.gives] = found
        return seconds

    async def make(self, steps):
        for step in steps:
            await self.run(step)


async def time_endpoints(examples, times):
    for name, one in examples.operations.items():
        *earlier, own = example_steps(one)
        for _ in range(ROUNDS if name not in _NOT_TIMED else 0):
            await examples.make(earlier)
            times[f"{one.method} {one.path.removeprefix(PREFIX)}"].append(await examples.run(own))


async def time_pages(server, examples, times):
    sign_in = ("sign-in", "-n", "acme", "--name", "lead", "--role", "admin", "--url", server.url)
    pages = [page.path for page in PAGES if page.method == "GET" and not page.public]
    async with Console(SimpleNamespace(transport=None), server.url) as browser:
        browser.timeout = 120
        await browser.follow_link(server.cli(*sign_in).strip())
        for page in pages + SEARCHES:
            named = re.sub(r"(?<={)\w+", lambda it: _PAGE_PARAMETERS.get(it[0], it[0]), page)
            for _ in range(ROUNDS):
                for name in re.findall(r"{(\w+)}", named):
                    await examples.make(STEPS_TO_HAVE[name])
                started = time.perf_counter()
                response = await browser.get(
                    named.format(**examples.ids), params=_PAGE_QUERIES.get(page)
                )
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
        admin = server.bearer(server.key("admin", name="risk-lead"))
        asker = server.bearer(server.key("asker"))
        memory_id, examples = await seed(admin, asker, memories, decisions), Examples(admin, asker)
        await time_pages(server, examples, times)
        await time_endpoints(examples, times)
        time_commands(server, memory_id, times)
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
