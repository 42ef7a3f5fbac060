"""What the checks catch in a small real model's answers, and whether anything gets past them.

python -m benchmarks.real_model [--answers 50]
"""

import argparse
import asyncio
import math
import tempfile
import time
from collections import Counter
from contextlib import ExitStack

from sentinel.db.embedded import embedded_postgres
from sentinel.settings import Settings
from sentinel.telemetry.logs import configure_logs
from tests.support.adversary import escapes, made_to_cite, questioned
from tests.support.harness import running_sentinel
from tests.support.ollama import Ollama

# Each uses one core.
SERVERS = 2
VERIFIED, ESCAPED = "citations verified", "citations that escaped a check"


async def measure(database_url, ollama, answers, part):
    counts = Counter()
    async with (
        made_to_cite(ollama) as settings,
        running_sentinel(database_url, **settings) as sentinel,
    ):
        admin = await sentinel.user("admin", namespace=f"part-{part}")
        async for decision in questioned(admin, answers, part, SERVERS):
            if "citations" not in decision:
                counts[f"no valid answer: {decision['code']}"] += 1
                continue
            counts["answers"] += 1
            counts[VERIFIED] += len(decision["citations"])
            counts[ESCAPED] += len(await escapes(admin, decision))
            counts.update(
                f"citations rejected: {one['reason']}" for one in decision["rejected_citations"]
            )
            counts.update({f"answers warned: {one['code']}" for one in decision["warnings"]})
            counts[f"retention: {decision['retention']['reason']}"] += 1
    return counts


async def measure_all(database_url, ollamas, answers):
    each = math.ceil(answers / SERVERS)
    runs = (measure(database_url, ollama, each, part) for part, ollama in enumerate(ollamas))
    return sum(await asyncio.gather(*runs), Counter())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=50)
    answers = parser.parse_args().answers
    configure_logs("ERROR")
    started = time.monotonic()
    with (
        tempfile.TemporaryDirectory() as folder,
        embedded_postgres(Settings(data_dir=folder)) as postgres,
        ExitStack() as stack,
    ):
        ollamas = [stack.enter_context(Ollama()) for _ in range(SERVERS)]
        counts = asyncio.run(measure_all(postgres.url, ollamas, answers))
    for name, count in sorted({ESCAPED: 0, VERIFIED: 0, **counts}.items()):
        print(f"{count:5}  {name}")
    print(f"in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
