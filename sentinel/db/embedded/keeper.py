"""A script that runs PostgreSQL for as long as any process shares the users' lock.

It is a process of its own so that the server stops even when its last user is killed. It imports
only the standard library, because every command waits for it to start.

    keeper.py USERS_LOCK SERVER_LOCK_DESCRIPTOR UID GID COMMAND...
"""

import ctypes
import fcntl
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

SHUTDOWN_SECONDS = 60
PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36


def keep(users_lock: str, server_lock: int, uid: int, gid: int, command: list[str]) -> None:
    users = os.open(users_lock, os.O_RDWR)
    _set_process_option(PR_SET_CHILD_SUBREAPER, 1)
    # Nothing can be imported after this: the account may be unable to read this Python's files.
    if os.geteuid() == 0:
        os.setgroups([])
        os.setgid(gid)
        os.setuid(uid)
    server = subprocess.Popen(
        command,
        pass_fds=[server_lock],
        preexec_fn=lambda: _set_process_option(PR_SET_PDEATHSIG, signal.SIGINT),
    )
    signal.signal(signal.SIGTERM, lambda *_: server.send_signal(signal.SIGINT))
    threading.Thread(target=_stop_when_unused, args=(server, users), daemon=True).start()
    server.wait()
    _end_orphans()


def _stop_when_unused(server: subprocess.Popen[bytes], users: int) -> None:
    # Held until this process ends, so a new user waits for the shutdown to finish.
    fcntl.flock(users, fcntl.LOCK_EX)
    server.send_signal(signal.SIGINT)
    time.sleep(SHUTDOWN_SECONDS)
    server.kill()


def _end_orphans() -> None:
    """A busy backend outlives a killed server, and no new server may start beside it."""
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG) == (0, 0):
                for pid in _children():
                    os.kill(pid, signal.SIGQUIT)
                time.sleep(0.01)


def _children() -> list[int]:
    children = []
    for status in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"\nPPid:\t{os.getpid()}\n".encode() in (status / "status").read_bytes():
                children.append(int(status.name))
    return children


def _set_process_option(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value))


if __name__ == "__main__":
    keep(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]), sys.argv[5:])
    os._exit(0)
