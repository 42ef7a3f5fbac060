"""A webhook receiver in a process of its own. What it has taken outlives `kill -9`."""

import json
import os
import sys
from pathlib import Path

import uvicorn

from tests.support.servers import Server
from tests.support.stubs import asgi_stub

_FILE = "received.jsonl"


class Receiver(Server):
    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/hook"

    def prepare(self):
        (self.folder / _FILE).touch()

    def command(self):
        return [sys.executable, "-m", "tests.faults.receiver", self.port]

    def environment(self):
        return os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}

    def messages(self):
        return [json.loads(line) for line in (self.folder / _FILE).read_text().splitlines()]


def _serve(port):
    with Path(_FILE).open("ab", buffering=0) as file:

        async def respond(received):
            file.write(received.body + b"\n")
            return 200, b"", {}

        uvicorn.run(asgi_stub(respond), host="127.0.0.1", port=port, lifespan="off")


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
