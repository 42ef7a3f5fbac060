"""Once its downloads are cached, a default server calls nothing that its settings don't name.

The test runs this file as a program in an empty network namespace, with a stand-in as the proxy.
"""

import json
import socketserver
import subprocess
import sys
import threading
from contextlib import nullcontext
from pathlib import Path

import httpx
import pytest

from tests.support.frontend import INCIDENT, QUESTION
from tests.support.live import LiveServer
from tests.support.stub_model import REWORD, StubModel

EMPTY_NETWORK = ["unshare", "--net", "--map-current-user", "--keep-caps"]
LOOPBACK_UP = ["sh", "-c", 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"', "sh"]


def use_a_server(with_model, variables=None):
    with (
        StubModel() if with_model else nullcontext() as model,
        LiveServer(variables=variables, **(model.settings if model else {})) as server,
    ):
        client = httpx.Client(
            base_url=f"{server.url}/v1/namespaces/acme",
            headers={"Authorization": f"Bearer {server.key('admin')}"},
            timeout=120,
            trust_env=False,
        )
        for path, body in [
            ("/memories", {"memories": [INCIDENT]}),
            ("/recall", {"query": QUESTION}),
            ("/decisions", {"question": QUESTION, "facts": {REWORD: True}}),
            ("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
        ]:
            client.post(path, json=body).raise_for_status()
        for page in ("/console/sign-in", "/docs", "/readyz"):
            client.get(server.url + page).raise_for_status()


def unroutable_packets():
    """What ignores the proxy finds no route, or no resolver on loopback. The kernel counts both."""
    lines = [line.split() for line in Path("/proc/net/snmp").read_text().splitlines()]
    counts = {
        names[0] + name: int(value)
        for names, values in zip(lines[::2], lines[1::2], strict=True)
        for name, value in zip(names[1:], values[1:], strict=True)
    }
    return counts["Ip:OutNoRoutes"] + counts["Udp:NoPorts"]


def calls_made(with_model):
    asked = []

    class Proxy(socketserver.StreamRequestHandler):
        def handle(self):
            asked.append(self.rfile.readline().decode().strip())

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{proxy.server_address[1]}"
        proxies = {"http_proxy": url, "https_proxy": url, "all_proxy": url, "no_proxy": "127.0.0.1"}
        use_a_server(with_model, proxies | {name.upper(): to for name, to in proxies.items()})
        proxy.shutdown()
    return {"through the proxy": asked, "direct": unroutable_packets()}


@pytest.mark.slow
@pytest.mark.parametrize("with_model", [False, True], ids=["no model", "a local model"])
def test_a_server_with_its_downloads_cached_calls_nothing(with_model):
    prefix = [*(EMPTY_NETWORK[:2] if Path("/proc/self").owner() == "root" else EMPTY_NETWORK)]
    if subprocess.run(["env", *prefix, *LOOPBACK_UP, "true"], capture_output=True).returncode:
        pytest.skip("Needs unshare and ip, and leave to make a network namespace.")
    use_a_server(with_model)
    program = [sys.executable, "-m", "tests.production.test_nothing_leaves", json.dumps(with_model)]

    done = subprocess.run(
        [*prefix, *LOOPBACK_UP, *program], cwd=Path(__file__).parents[2], capture_output=True
    )

    assert done.returncode == 0, done.stderr.decode()
    assert json.loads(done.stdout) == {"through the proxy": [], "direct": 0}


if __name__ == "__main__":
    print(json.dumps(calls_made(json.loads(sys.argv[1]))))
