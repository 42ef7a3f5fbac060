"""The example page, beside the demo.

It has a server and an origin of its own, as a real frontend does. So no route of Sentinel's
gives out a token without a key, whatever the settings.
"""

import os
import runpy
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sentinel.settings import comma_separated, variable_name

_IN_A_WHEEL = Path(__file__).parent / "examples"
EXAMPLES = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else Path(__file__).parents[2] / "examples"


@contextmanager
def example_page(sentinel_url: str, namespace: str, key: str) -> Iterator[str]:
    """Serve the example page on loopback, and yield its origin."""
    for everywhere, loopback in (("//0.0.0.0:", "//127.0.0.1:"), ("//[::]:", "//[::1]:")):
        sentinel_url = sentinel_url.replace(everywhere, loopback)
    example_server = runpy.run_path(str(EXAMPLES / "server.py"))["example_server"]
    with example_server(sentinel_url, namespace, key, port=0) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def allow_origin(origin: str) -> None:
    """Let `origin` call the server that this process is about to start."""
    variable = variable_name("cors_origins")
    if (listed := comma_separated(os.environ.get(variable, ""))) != ["*"]:
        os.environ[variable] = ",".join([*listed, origin])
