"""`sentinel serve` as a process of its own."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import httpx

from tests.support.command import SENTINEL, Command, environment
from tests.support.harness import NAMESPACE, User
from tests.support.servers import Server


class LiveServer(Server):
    """With no `database_url`, it runs the embedded database in a folder of its own."""

    def __init__(self, *arguments, variables=None, **settings):
        super().__init__()
        self.variables = variables or {}
        self.arguments = arguments or ("serve",)
        self.settings = settings
        self.url = f"http://127.0.0.1:{self.port}"

    def prepare(self):
        self.settings.setdefault("data_dir", self.folder / "data")
        self.cli = Command(**self.settings)

    def command(self):
        return [SENTINEL, *self.arguments, "--port", self.port]

    def environment(self):
        return environment(**self.settings) | self.variables

    def is_ready(self):
        if not super().is_ready():
            return False
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz").is_success
        return False

    def key(self, *roles, name=None, namespace=NAMESPACE):
        options = [part for role in roles for part in ("--role", role)]
        return self.cli(
            "keys", "create", "-n", namespace, "--name", name or roles[0], *options
        ).strip()

    def bearer(self, key, namespace=NAMESPACE):
        return User(self.url, namespace, key)


class LiveWorker(LiveServer):
    """`sentinel worker`."""

    def command(self):
        return [SENTINEL, "worker"]

    def start(self, wait=True):
        self._earlier_starts = self.log.count("worker_started") if self.process else 0
        super().start(wait)

    def is_ready(self):
        return self.log.count("worker_started") > self._earlier_starts


@contextmanager
def together(*servers):
    """Starts them all at the same moment."""
    with ExitStack() as stack:
        with ThreadPoolExecutor(len(servers)) as threads:
            list(threads.map(stack.enter_context, servers))
        yield servers
