"""Programs from conda-forge, installed into the cache folder on first use."""

import hashlib
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from sentinel.db.embedded.locks import locked
from sentinel.errors import SetupError
from sentinel.paths import make_folder

_INSTALLER = Path(__file__).with_name("conda_installer.py")


def conda_install(specs: Sequence[str], cache: Path) -> Path:
    """The bin folder of an environment holding `specs`, such as `["postgresql=18"]`."""
    # Packages have their final path written into them, so an environment can't be built aside and
    # renamed. It counts as installed only once the installer has left this marker.
    marker = cache / "programs" / _environment_name(specs) / ".installed"
    prefix = marker.parent
    try:
        if not marker.exists():
            make_folder(prefix.parent, 0o755)
            with locked(prefix.with_name(f"{prefix.name}.lock")) as lock:
                assert lock is not None
                if not marker.exists():
                    _install(specs, marker, cache / "packages", lock)
    except OSError as error:
        raise SetupError(
            f"{', '.join(specs)} can't be installed in {cache} ({error}). "
            "Set SENTINEL_CACHE_DIR to a folder that you can write to."
        ) from error
    return prefix / "bin"


def _environment_name(specs: Sequence[str]) -> str:
    identity = " ".join([sys.platform, platform.machine(), *sorted(specs)])
    digest = hashlib.sha256(identity.encode()).hexdigest()[:8]
    return "-".join([*re.findall(r"\w+", specs[0]), digest])


def _install(specs: Sequence[str], marker: Path, downloads: Path, lock: int) -> None:
    names = ", ".join(specs)
    print(f"Installing {names} from conda-forge (first use only)...", file=sys.stderr, flush=True)
    shutil.rmtree(marker.parent, ignore_errors=True)
    # py-rattler can crash as the interpreter exits, so it gets a process of its own.
    installer = subprocess.run(
        [sys.executable, "-P", _INSTALLER, marker, downloads, *specs],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        pass_fds=[lock],
        umask=0o022,
    )
    if not marker.exists():
        cause = " ".join(installer.stdout.split()) or f"exit status {installer.returncode}"
        raise SetupError(
            f"{names} could not be installed from conda-forge ({cause}). The first run needs the "
            "internet: check the connection or HTTPS_PROXY and try again, or set "
            "SENTINEL_DATABASE_URL to a PostgreSQL of your own."
        )
