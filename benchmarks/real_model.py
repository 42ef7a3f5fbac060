"""What the checks catch in a small real model's answers, and whether anything gets past them.

python -m benchmarks.real_model [--answers 50]
"""

import argparse
import asyncio
import tempfile
import time
from collections import Counter

from sentinel.db.embedded import embedded_postgres
from sentinel.settings import Settings
from sentinel.telemetry.logs import configure_logs
from tests.support.adversary import escapes, made_to_cite, questioned
from tests.support.harness import running_sentinel
from tests.support.ollama import Ollama


async def measure(database_url, ollama, answers):
    counts = Counter()
    async with (
        made_to_cite(ollama) as settings,
        running_sentinel(database_url, **settings) as sentinel,
    ):
        admin = await sentinel.user("admin")
        async for decision in questioned(admin, answers):
            if "citations" not in decision:
                counts[f"no valid answer: {decision['code']}"] += 1
                continue
            counts["answers"] += 1
            counts["citations verified"] += len(decision["citations"])
            counts["citations that escaped a check"] += len(await escapes(admin, decision))
            counts.update(
                f"citations rejected: {one['reason']}" for one in decision["rejected_citations"]
            )
            counts.update({f"answers warned: {one['code']}" for one in decision["warnings"]})
            counts[f"retention: {decision['retention']['reason']}"] += 1
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=50)
    answers = parser.parse_args().answers
    configure_logs("ERROR")
    started = time.monotonic()
    with (
        tempfile.TemporaryDirectory() as folder,
        embedded_postgres(Settings(data_dir=folder)) as postgres,
        Ollama() as ollama,
    ):
        counts = asyncio.run(measure(postgres.url, ollama, answers))
    for name, count in sorted(counts.items()):
        print(f"{count:5}  {name}")
    print(f"in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
