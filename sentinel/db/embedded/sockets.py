"""Reaching the server's socket, which lies in the database's own private folder."""

import os
import re
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sentinel.db.embedded.cluster import ADMIN_ROLE, SOCKET_NAME
from sentinel.errors import SetupError

# A socket's whole path must fit in about 100 bytes, and clients read a comma as a list of hosts.
_USABLE_PATH = re.compile(r"[\w /.@-]{1,76}", re.ASCII)
_PROTOCOL_VERSION = 3 << 16
_CANNOT_CONNECT_NOW = b"C57P03\0"


@contextmanager
def short_name(folder: Path) -> Iterator[Path]:
    """A name for `folder` that a socket's path can start with, in any of this user's processes."""
    if _USABLE_PATH.fullmatch(str(folder)) and ".s.PGSQL." not in str(folder):
        yield folder
        return
    if sys.platform != "linux":
        raise SetupError(
            f"{folder} can't hold a socket. Set SENTINEL_DATA_DIR to a shorter, plainer path."
        )
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield Path(f"/proc/{os.getpid()}/fd/{descriptor}")
    finally:
        os.close(descriptor)


def accepts_connections(socket_folder: Path) -> bool:
    greeting = f"user\0{ADMIN_ROLE}\0\0".encode()
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(5)
            connection.connect(str(socket_folder / SOCKET_NAME))
            connection.sendall(struct.pack("!II", len(greeting) + 8, _PROTOCOL_VERSION) + greeting)
            answer = connection.recv(4096)
    except OSError:
        return False
    return bool(answer) and _CANNOT_CONNECT_NOW not in answer
