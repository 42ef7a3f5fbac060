"""The event loop's CPU time for one decision, on a real server with a real handbook.

The model is a stub. Where it cites nothing, the checks have next to nothing to do, so those rows
are the cost of everything else. A decision that is retained is also queued, and joins the index.
"""

import asyncio
import time

import psutil

from benchmarks.answers import HANDBOOKS
from sentinel.evaluation.answer_sets import read_answer_set
from tests.support.live import LiveServer
from tests.support.stub_model import CITE_NOTHING, RATE_UNKNOWN, StubModel

AT_ONCE = 4
ROUNDS = 2


def loop_seconds(server):
    threads = psutil.Process(server.process.pid).threads()
    main = next(thread for thread in threads if thread.id == server.process.pid)
    return main.user_time + main.system_time


async def measure(server, rows):
    server.cli("import", HANDBOOKS[0] / "documents", "--category", "policy", "-n", "acme")
    questions = [one.question for one in read_answer_set(HANDBOOKS[0]).questions]
    async with server.bearer(server.key("asker")) as asker:
        for question in questions[:10]:
            await asker.ask(question)
        for name, facts in rows.items():
            waiting = iter(
                [(one, {"round": n} | facts) for n in range(ROUNDS) for one in questions]
            )
            before, started = loop_seconds(server), time.perf_counter()

            async def work(waiting=waiting):
                for question, facts in waiting:
                    await asker.ask(question, facts=facts)

            await asyncio.gather(*(work() for _ in range(AT_ONCE)))
            count = ROUNDS * len(questions)
            print(
                f"{name:32} {(loop_seconds(server) - before) * 1000 / count:5.2f} ms of the loop, "
                f"{count / (time.perf_counter() - started):.0f} decisions a second"
            )


def main():
    with LiveServer(rate_limit=0) as server:
        asyncio.run(measure(server, {"no model": {}}))
    with StubModel() as model, LiveServer(rate_limit=0, **model.settings) as server:
        rows = {
            "a model, no checks, logged": {CITE_NOTHING: True, RATE_UNKNOWN: True},
            "a model, no checks, retained": {CITE_NOTHING: True},
            "three citations, retained": {},
        }
        asyncio.run(measure(server, rows))


if __name__ == "__main__":
    main()
