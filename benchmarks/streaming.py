"""How soon a stream's `history` event arrives, against a plain recall.

    python -m benchmarks.streaming [--rounds 200] [MEMORIES.jsonl.gz]

A real `sentinel serve` on loopback, with no model, so the decision competes with the event for
the server's processor. The kinds of request take turns, and each has a question not asked before.
"""

import argparse
import asyncio
import secrets
import statistics
import time
from pathlib import Path

from tests.support.frontend import events_of, token_for
from tests.support.harness import NAMESPACE
from tests.support.live import LiveServer

CONTROLS = Path(__file__).parents[2] / "shared/data/recall/nist-controls/memories.jsonl.gz"
WARM_UP_ROUNDS = 10
PROPOSALS = [
    "give contractors remote access without multi-factor authentication",
    "keep audit logs for only thirty days",
    "let staff use personal storage devices",
    "skip the yearly test of the contingency plan",
    "share one administrator account",
    "let visitors into the data centre with no escort",
    "deploy patches without testing them",
]


async def recall_seconds(user, question):
    started = time.perf_counter()
    await user.recall(question)
    return time.perf_counter() - started


async def history_seconds(user, question, headers):
    headers = {"Accept": "text/event-stream", **headers}
    started, arrivals = time.perf_counter(), {}
    request = user.stream("POST", "/decisions", json={"question": question}, headers=headers)
    async with request as response:
        async for name, _ in events_of(response):
            arrivals.setdefault(name, time.perf_counter() - started)
    assert "decision" in arrivals, response.status_code
    return arrivals["history"]


async def measure(server, rounds):
    async with (
        server.bearer(server.key("asker")) as key,
        server.bearer(await token_for(key)) as user,
    ):
        kinds = {
            "recall": lambda question: recall_seconds(key, question),
            "history": lambda question: history_seconds(user, question, {}),
            "history, with an idempotency key": lambda question: history_seconds(
                user, question, {"Idempotency-Key": secrets.token_hex()}
            ),
        }
        seconds, asked = {kind: [] for kind in kinds}, 0
        for number in range(WARM_UP_ROUNDS + rounds):
            for kind, timed in kinds.items():
                asked += 1
                question = f"Should team {asked} {PROPOSALS[number % len(PROPOSALS)]}?"
                seconds[kind].append(await timed(question))
                # A retained decision changes the index. Whoever came next would pay for that.
                await key.recall("settle")
    return {kind: taken[WARM_UP_ROUNDS:] for kind, taken in seconds.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("memories", nargs="?", type=Path, default=CONTROLS)
    parser.add_argument("--rounds", type=int, default=200)
    given = parser.parse_args()
    with LiveServer(log_level="ERROR") as server:
        server.key("admin")
        print(server.cli("import", given.memories, "--namespace", NAMESPACE).strip())
        seconds = asyncio.run(measure(server, given.rounds))
    recall = statistics.median(seconds["recall"])
    for kind, taken in seconds.items():
        median, p95 = statistics.median(taken), statistics.quantiles(taken, n=20)[-1]
        print(
            f"{kind:34} median {median * 1e3:5.1f} ms  p95 {p95 * 1e3:5.1f} ms  "
            f"{median / recall:.2f} x recall"
        )


if __name__ == "__main__":
    main()
