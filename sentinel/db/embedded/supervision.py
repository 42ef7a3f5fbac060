"""Sharing one server between processes, by two locks.

Every user shares the users' lock, and the keeper stops the server once it can take that lock alone.
The keeper and all of the server's processes hold the server's lock, so whoever can take it knows
that they are gone, and starts new ones.
"""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sentinel.db.embedded import cluster
from sentinel.db.embedded.locks import can_lock, locked
from sentinel.db.embedded.sockets import accepts_connections
from sentinel.errors import SetupError
from sentinel.paths import is_full

CLUSTER_NAME = "cluster"
LOG_NAME = "server.log"

_KEEPER = Path(__file__).with_name("keeper.py")
_START_SECONDS = 300  # Recovery after a crash can be long.
_START_SECONDS_ON_A_FULL_DISK = 10  # It would fail and begin again for ever.
_STOP_SECONDS = 70
_WATCH_SECONDS = 0.25
_LOG_BYTES = 1_000_000


class Supervisor:
    def __init__(self, folder: Path, bin_dir: Path, socket_folder: Path) -> None:
        self._bin_dir = bin_dir
        self._socket_folder = socket_folder
        self._cluster = folder / CLUSTER_NAME
        self._users_lock = folder / "users.lock"
        self._server_lock = folder / "server.lock"
        self._log = folder / LOG_NAME

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            with locked(self._users_lock, shared=True):
                self._start()
                with self._restarting():
                    yield
        finally:
            with suppress(FileNotFoundError):
                self._wait_for_stop()

    def _start(self) -> None:
        keeper, folder = None, self._cluster.parent
        for _ in _attempts(_START_SECONDS_ON_A_FULL_DISK if is_full(folder) else _START_SECONDS):
            keeper = keeper or self._launch_if_absent(may_create=True)
            if accepts_connections(self._socket_folder):
                return
            if keeper and not keeper.is_alive():
                break
        if is_full(folder):
            raise SetupError(f"The database did not start: the disk that holds {folder} is full.")
        raise SetupError(f"The database did not start. {self._log} ends: {self._end_of_log()}")

    def _launch_if_absent(self, *, may_create: bool) -> threading.Thread | None:
        """Gives a thread that lasts as long as the new keeper, and reaps it."""
        with locked(self._server_lock, wait=False) as lock:
            if lock is None:
                return None
            if may_create and not self._cluster.exists():
                cluster.create(self._cluster, self._bin_dir, lock)
            account = cluster.prepare_to_serve(self._cluster)
            arguments = [str(value) for value in (_KEEPER, self._users_lock, lock, *account)]
            with self._log.open("ab") as log:
                if log.tell() > _LOG_BYTES:
                    log.truncate(0)
                keeper = subprocess.Popen(
                    [sys.executable, "-IS", *arguments, *cluster.server_command(self._bin_dir)],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    cwd=self._cluster,
                    env=cluster.ENVIRONMENT,
                    pass_fds=[lock],
                    start_new_session=True,
                )
        reaper = threading.Thread(target=keeper.wait, daemon=True)
        reaper.start()
        return reaper

    @contextmanager
    def _restarting(self) -> Iterator[None]:
        leaving = threading.Event()

        def watch() -> None:
            while not leaving.wait(_WATCH_SECONDS):
                # If the files are gone, queries must fail rather than meet an empty database.
                with suppress(OSError):
                    self._launch_if_absent(may_create=False)

        watcher = threading.Thread(target=watch, name="embedded-postgres", daemon=True)
        watcher.start()
        try:
            yield
        finally:
            leaving.set()
            watcher.join()

    def _wait_for_stop(self) -> None:
        for _ in _attempts(_STOP_SECONDS):
            if can_lock(self._server_lock) or self._has_users():
                return

    def _has_users(self) -> bool:
        return not can_lock(self._users_lock) and can_lock(self._users_lock, shared=True)

    def _end_of_log(self) -> str:
        lines = self._log.read_text(errors="replace").splitlines() if self._log.exists() else []
        return " | ".join(lines[-4:])


def _attempts(seconds: float) -> Iterator[None]:
    """Paces a wait: quickly at first, and more slowly as it goes on."""
    started = time.monotonic()
    while (elapsed := time.monotonic() - started) < seconds:
        yield
        time.sleep(min(0.003 + elapsed / 20, 0.2))
