"""Erase a memory that many decisions cite, while its namespace goes on asking.

python -m benchmarks.erasure [--decisions 5000]
"""

import argparse
import asyncio
import statistics
import tempfile
import time

from sentinel.db.embedded import embedded_postgres
from sentinel.db.embedded.purge import purge
from sentinel.settings import Settings
from sentinel.telemetry.logs import configure_logs
from tests.support.harness import User, ok, running_sentinel
from tests.support.ledger import MARKER, problems

INCIDENT = {
    "id": "INC-1",
    "text": f"The contractor {MARKER} copied payroll records to a private laptop.",
    "category": "incident",
    "risk_level": "HIGH",
}
ASKERS = 4


async def timed_question(asker: User, number: int) -> float:
    started = time.perf_counter()
    await asker.ask(f"Should contractor {number} copy payroll records to a laptop?")
    return time.perf_counter() - started


def spread(seconds: list[float]) -> str:
    p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    return (
        f"{len(seconds)} questions, p95 {p95 * 1000:.0f} ms, slowest {max(seconds) * 1000:.0f} ms"
    )


async def measure(folder: str, decisions: int) -> None:
    with embedded_postgres(Settings(data_dir=folder)) as server:
        async with running_sentinel(server.url) as sentinel:
            admin, asker = await sentinel.user("admin"), await sentinel.user("asker")
            await admin.write(INCIDENT)
            for start in range(0, decisions, ASKERS):
                await asyncio.gather(*(timed_question(asker, start + at) for at in range(ASKERS)))
            print("idle:", spread([await timed_question(asker, -number) for number in range(50)]))

            started, cpu = time.perf_counter(), time.process_time()
            erasure = asyncio.create_task(admin.delete("/memories/INC-1", timeout=None))
            waits: list[float] = []
            while not erasure.done() or len(waits) < 2:
                waits.append(await timed_question(asker, decisions + len(waits)))
                await asyncio.sleep(0.1)
            report = ok(await erasure)
            seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
            print(f"erased {len(report['decisions'])} in {seconds:.1f} s ({cpu:.1f} s of CPU)")
            print("meanwhile:", spread(waits))

            started = time.perf_counter()
            await purge(server)
            print(f"purged in {time.perf_counter() - started:.1f} s")
            print("problems that verify finds:", len(await problems(sentinel)))


if __name__ == "__main__":
    configure_logs("ERROR")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=int, default=5_000)
    with tempfile.TemporaryDirectory() as data:
        asyncio.run(measure(data, parser.parse_args().decisions))
