"""A model in a process of its own, for benchmarks: it takes a set time and next to no CPU.

Its answer is HIGH risk, so it is retained, with three citations that closely restate their quotes.
"""

import asyncio
import json
import os
import sys
from itertools import chain, islice, zip_longest
from pathlib import Path

import uvicorn

from tests.support.model import assessment, citation, clauses_shown, completion
from tests.support.servers import Server
from tests.support.stubs import asgi_stub

CITATIONS = 3
# In a question's facts, this asks for claims that only the full support check can pass.
REWORD = "reword_claims"
# These ask for an answer with no citations, and for one that is not retained.
CITE_NOTHING, RATE_UNKNOWN = "cite_nothing", "rate_unknown"
_FEWEST_WORDS, _MOST_WORDS = 4, 30


class StubModel(Server):
    def __init__(self, delay_seconds=0.0):
        super().__init__()
        self.delay_seconds = delay_seconds
        self.settings = {"model": "stub", "model_url": f"http://127.0.0.1:{self.port}/v1"}

    def command(self):
        return [sys.executable, "-m", "tests.support.stub_model", self.port, self.delay_seconds]

    def environment(self):
        return os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}


def answer_to(request):
    each = [_citations(*memory) for memory in islice(clauses_shown(request).items(), CITATIONS)]
    in_turn = filter(None, chain.from_iterable(zip_longest(*each)))
    cited = list(islice(in_turn, CITATIONS))
    if REWORD in request["messages"][-1]["content"]:
        cited = [one | {"claim": f"We know that {one['quote']}"} for one in cited]
    if CITE_NOTHING in request["messages"][-1]["content"]:
        cited = []
    return assessment(
        summary="The history shows that this has gone wrong before.",
        risk_level="UNKNOWN" if RATE_UNKNOWN in request["messages"][-1]["content"] else "HIGH",
        recommendation="Do not go ahead until the cause is fixed.",
        citations=cited,
    )


def _citations(memory_id, clauses):
    for clause in clauses[:CITATIONS]:
        words = clause.split()[:_MOST_WORDS]
        if len(words) >= _FEWEST_WORDS:
            quote = " ".join(words)
            yield citation(memory_id, quote, f"{memory_id} shows that {quote}")


def _serve(port, delay_seconds):
    async def respond(received):
        if delay_seconds:
            await asyncio.sleep(delay_seconds)
        body = completion(json.dumps(answer_to(json.loads(received.body))), usage=None).content
        return 200, body, {"content-type": "application/json"}

    options = {"lifespan": "off", "access_log": False, "timeout_keep_alive": 600}
    uvicorn.run(asgi_stub(respond), host="127.0.0.1", port=port, **options)


if __name__ == "__main__":
    _serve(int(sys.argv[1]), float(sys.argv[2]))
