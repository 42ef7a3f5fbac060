"""File locks that a child process can inherit. The kernel frees them, so none is ever stale."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(path: Path, *, shared: bool = False, wait: bool = True) -> Iterator[int | None]:
    """Gives the lock's descriptor, or None if it is taken and `wait` is off.

    A child that is given the descriptor goes on holding the lock after this block ends.
    """
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    operation = (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB)
    try:
        held: int | None = descriptor
        try:
            fcntl.flock(descriptor, operation)
        except BlockingIOError:
            held = None
        yield held
    finally:
        os.close(descriptor)


def can_lock(path: Path, *, shared: bool = False) -> bool:
    with locked(path, shared=shared, wait=False) as lock:
        return lock is not None
