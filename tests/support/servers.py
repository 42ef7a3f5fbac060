"""Real servers on loopback, which tests and benchmarks can start, kill, stall and restart."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from sentinel.db.embedded.conda import conda_install
from sentinel.db.embedded.locks import locked
from sentinel.db.embedded.server import server_cache
from sentinel.paths import cache_folder
from sentinel.settings import Settings

START_SECONDS = 240


def programs(*specs):
    """The bin folder of conda-forge's build of these, which is installed on first use."""
    return conda_install(specs, server_cache(Settings.from_environment()))


def python_programs(name, *requirements):
    """The bin folder of an environment of their own, for packages whose pins clash with ours."""
    python = "{}.{}".format(*sys.version_info)
    venv = cache_folder(Settings.from_environment()) / f"{name}-python{python}"
    marker = venv / ".installed"
    with locked(venv.with_name(f"{venv.name}.lock")) as lock:
        if not marker.exists():
            print(f"Installing {name} (first use only)...", file=sys.stderr)
            shutil.rmtree(venv, ignore_errors=True)
            for command in (
                [sys.executable, "-m", "venv", venv],
                [venv / "bin/python", "-m", "pip", "install", "--quiet", *requirements],
            ):
                done = subprocess.run(command, capture_output=True, text=True, pass_fds=[lock])
                assert done.returncode == 0, done.stderr[-3000:]
            marker.touch()
    return venv / "bin"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """A context manager. A subclass gives `command`, and `prepare` and `is_ready` if it needs."""

    refuses_root = False
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.port = free_port()
        self.process = None

    def prepare(self):
        pass

    def command(self):
        raise NotImplementedError

    def environment(self):
        return dict(os.environ)

    def is_ready(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), timeout=1):
            return True
        return False

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix=f"sentinel-{type(self).__name__.lower()}-"))
        self._account = {}
        if self.refuses_root and os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_error):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def run(self, *command, check=True):
        """Another program, as the server's account and in its folder."""
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, **self._account
        )
        assert done.returncode == 0 or not check, done.stderr
        return done

    def start(self, wait=True):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [str(part) for part in self.command()],
                cwd=self.folder,
                env=self.environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self._account,
            )
        if wait:
            self.wait_until_ready()

    def wait_until_ready(self):
        deadline = time.monotonic() + START_SECONDS
        while not self.is_ready():
            assert self.process.poll() is None and time.monotonic() < deadline, self.log[-3000:]
            time.sleep(0.03)

    def stop(self):
        if self.process and self.process.poll() is None:
            self.resume()
            self.process.send_signal(self.stop_signal)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(20)
            self.kill()

    def kill(self):
        self._signal_all(signal.SIGKILL)
        self.process.wait()

    def stall(self):
        self._signal_all(signal.SIGSTOP)

    def resume(self):
        self._signal_all(signal.SIGCONT)

    def memory_mib(self):
        """What its main process has resident."""
        return psutil.Process(self.process.pid).memory_info().rss / 2**20

    def _signal_all(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)


class Redis(Server):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"

    def command(self):
        program = programs("redis-server") / "redis-server"
        return [program, "--bind", "127.0.0.1", "--port", self.port, "--save", ""]


class Postgres(Server):
    """Over TCP, with pgvector. `url` is for a plain role that owns its database."""

    refuses_root = True
    stop_signal = signal.SIGINT

    def url_for(self, database="sentinel", role="sentinel"):
        return f"postgresql://{role}@127.0.0.1:{self.port}/{database}?sslmode=disable"

    @property
    def url(self):
        return self.url_for()

    def prepare(self):
        self.bin_dir = programs("postgresql=18", "pgvector")
        self.run(
            self.bin_dir / "initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8"
        )

    def __enter__(self):
        super().__enter__()
        self.sql("CREATE ROLE sentinel LOGIN")
        self.sql("CREATE DATABASE sentinel OWNER sentinel")
        return self

    def sql(self, statement, database="postgres"):
        """As the superuser."""
        return self.run(
            self.bin_dir / "psql", self.url_for(database, "postgres"), "-Atc", statement
        ).stdout

    def _signal_all(self, number):
        """Each backend leads a process group of its own."""
        if self.process.poll() is None:
            postmaster = psutil.Process(self.process.pid)
            postmaster.suspend()
            for process in [*postmaster.children(), postmaster]:
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(number)

    def wait_until_ready(self):
        """After `kill`, it refuses to start until the last backend has let go of its memory."""
        for _ in range(20):
            with suppress(AssertionError):
                return super().wait_until_ready()
            time.sleep(0.2)
            self.start(wait=False)
        return super().wait_until_ready()

    def command(self):
        options = ["-h", "127.0.0.1", "-p", self.port, "-k", "", "--jit=off"]
        return [self.bin_dir / "postgres", "-D", "data", *options]

    def is_ready(self):
        probe = self.run(
            self.bin_dir / "pg_isready",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-U",
            "postgres",
            check=False,
        )
        return probe.returncode == 0


class PgBouncer(Server):
    """In transaction mode, with so few server connections that every one is shared."""

    refuses_root = True
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")

    def __init__(self, postgres):
        super().__init__()
        self.postgres = postgres

    def url_for(self, database="sentinel"):
        return f"postgresql://sentinel@127.0.0.1:{self.port}/{database}?sslmode=disable"

    def prepare(self):
        lines = [
            "[databases]",
            f"* = host=127.0.0.1 port={self.postgres.port} user=sentinel",
            "[pgbouncer]",
            "listen_addr = 127.0.0.1",
            f"listen_port = {self.port}",
            "unix_socket_dir =",
            "auth_type = any",
            "pool_mode = transaction",
            "default_pool_size = 5",
            "server_round_robin = 1",
        ]
        (self.folder / "pgbouncer.ini").write_text("\n".join([*lines, ""]))

    def command(self):
        return [self.program, "pgbouncer.ini"]
