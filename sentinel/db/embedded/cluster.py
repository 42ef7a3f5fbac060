"""The database's files: creating them, checking their version, and the command that serves them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from sentinel.db.embedded.accounts import PRIVATE_ACCOUNT, Account, named_account, owner_of
from sentinel.errors import SetupError
from sentinel.paths import is_root

MAJOR_VERSION = "18"
PORT = 5432
SOCKET_NAME = f".s.PGSQL.{PORT}"
ADMIN_ROLE = "postgres"
ROLE = DATABASE = "sentinel"

# None of the caller's variables: PG* ones would steer the server, and others hold secrets.
ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}

# PostgreSQL's programs start inside the folder, and by this name they reach it without passing
# through its parents, which their account may not be allowed to enter.
_WORKING_FOLDER = "/proc/self/cwd" if sys.platform == "linux" else "."

_SERVER_SETTINGS = {
    "listen_addresses": "",
    "port": PORT,
    "unix_socket_directories": ".",
    "unix_socket_permissions": "0700",
    "timezone": "UTC",
    "log_timezone": "UTC",
    "fsync": "on",
    "synchronous_commit": "on",
    "max_connections": 200,
    "shared_buffers": "128MB",
    "work_mem": "16MB",
    "random_page_cost": 1.1,
    "jit": "off",
    # Fewer processes to start and stop, and no need for more shared memory than a container has.
    "io_method": "sync",
    "max_logical_replication_workers": 0,
    "max_parallel_workers_per_gather": 0,
    # A failed statement and its details can quote a user's text.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}

_INITDB_OPTIONS = [
    f"--username={ADMIN_ROLE}",
    "--auth-local=trust",
    "--auth-host=reject",
    "--encoding=UTF8",
    "--locale=C",
    "--locale-provider=builtin",
    "--builtin-locale=C.UTF-8",
    # In MB. Every commit waits while a new segment of the log is filled with zeros.
    "--wal-segsize=4",
]

_FIRST_STATEMENTS = f"CREATE ROLE {ROLE} LOGIN\nCREATE DATABASE {DATABASE} OWNER {ROLE}\n"


def check_version(cluster: Path) -> None:
    if not cluster.exists():
        return
    if not (cluster / "PG_VERSION").exists():
        raise SetupError(
            f"{cluster} is not a whole PostgreSQL database: PG_VERSION is missing. "
            "Restore it from a backup, or set SENTINEL_DATA_DIR to another folder."
        )
    version = (cluster / "PG_VERSION").read_text().strip()
    if version != MAJOR_VERSION:
        raise SetupError(
            f"{cluster} was written by PostgreSQL {version}, and this Sentinel runs PostgreSQL "
            f"{MAJOR_VERSION}. Move the data with `sentinel backup` from the Sentinel that wrote "
            "it and `sentinel restore` into a new SENTINEL_DATA_DIR."
        )


def create(cluster: Path, bin_dir: Path, lock: int) -> None:
    """Builds the database aside and renames it, so it is there whole or not at all."""
    draft = cluster.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(0o700)
    account = named_account()
    account.take(draft)

    def run(program: str, *options: str, statements: str = "") -> None:
        result = subprocess.run(
            [bin_dir / program, *options],
            input=statements,
            capture_output=True,
            text=True,
            errors="replace",
            cwd=draft,
            env=ENVIRONMENT | {"PGDATA": _WORKING_FOLDER},
            pass_fds=[lock],
            **account.process_options(),
        )
        if result.returncode:
            cause = " ".join(result.stderr.split())
            raise SetupError(f"The database could not be created in {cluster}: {cause}")

    run("initdb", *_INITDB_OPTIONS)
    run("postgres", "--single", "-c", "exit_on_error=on", "postgres", statements=_FIRST_STATEMENTS)
    if is_root():
        PRIVATE_ACCOUNT.take(draft)
    draft.rename(cluster)
    _flush(cluster.parent)
    _flush(cluster.parent.parent)


def prepare_to_serve(cluster: Path) -> Account:
    """Gives the account to serve as. The caller holds the lock that proves no server is alive."""
    # PostgreSQL would trust these if another process has since been given the pid in them.
    for stale in ("postmaster.pid", f"{SOCKET_NAME}.lock"):
        (cluster / stale).unlink(missing_ok=True)
    # A copy or a restored archive can arrive with another owner and looser permissions.
    if owner_of(cluster).uid == 0:
        PRIVATE_ACCOUNT.take(cluster)
    cluster.chmod(0o700)
    return owner_of(cluster)


def server_command(bin_dir: Path) -> list[str]:
    options = [f"--{name}={value}" for name, value in _SERVER_SETTINGS.items()]
    return [str(bin_dir / "postgres"), "-D", _WORKING_FOLDER, *options]


def _flush(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
