"""The account that PostgreSQL runs as. It refuses to run as root."""

import os
import pwd
import stat
from pathlib import Path
from typing import Any, NamedTuple

from sentinel.paths import is_root


class Account(NamedTuple):
    uid: int
    gid: int

    def process_options(self) -> dict[str, Any]:
        """What `subprocess` needs to start a program as this account."""
        return {"user": self.uid, "group": self.gid, "extra_groups": []} if is_root() else {}

    def take(self, folder: Path) -> None:
        # The folder itself goes last, so an interrupted change is seen and made again.
        if is_root():
            for path in [*folder.rglob("*"), folder]:
                os.chown(path, self.uid, self.gid, follow_symlinks=False)


# From a range that systems leave unassigned. Other daemons run as `nobody`, and could read the
# database if it did too.
PRIVATE_ACCOUNT = Account(65432, 65432)


def named_account() -> Account:
    """An unprivileged account with an entry in the user database, which initdb insists on."""
    if not is_root():
        return Account(os.geteuid(), os.getegid())
    nobody = pwd.getpwnam("nobody")
    return Account(nobody.pw_uid, nobody.pw_gid)


def owner_of(path: Path) -> Account:
    status = path.stat()
    return Account(status.st_uid, status.st_gid)


def open_to_all(folder: Path) -> bool:
    return all(step.stat().st_mode & stat.S_IXOTH for step in [folder, *folder.parents])
