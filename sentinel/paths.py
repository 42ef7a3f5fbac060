"""Where Sentinel keeps its data and its downloads. Each folder exists once it is asked for."""

import os
import shutil
from pathlib import Path

import platformdirs

from sentinel.errors import SetupError
from sentinel.settings import Settings, variable_name

SYSTEM_DATA = Path("/var/lib/sentinel")
SYSTEM_CACHE = Path("/var/cache/sentinel")
# One upload, or a segment of PostgreSQL's log.
LEAST_FREE_BYTES = 16 * 2**20


def is_root() -> bool:
    return os.geteuid() == 0


def is_full(folder: str | Path) -> bool:
    return shutil.disk_usage(folder).free < LEAST_FREE_BYTES


def data_folder(settings: Settings) -> Path:
    default = SYSTEM_DATA if is_root() else platformdirs.user_data_path("sentinel")
    return _made(settings.data_dir or default, 0o700, setting="data_dir")


def cache_folder(settings: Settings) -> Path:
    default = SYSTEM_CACHE if is_root() else platformdirs.user_cache_path("sentinel")
    return _made(settings.cache_dir or default, 0o755, setting="cache_dir")


def make_folder(folder: Path, mode: int) -> Path:
    """A new folder gets `mode` whatever the umask; one that exists is left as it is."""
    try:
        folder.mkdir(mode, parents=True)
    except FileExistsError:
        if not folder.is_dir():
            raise
    else:
        folder.chmod(mode)
    return folder


def _made(folder: str | Path, mode: int, *, setting: str) -> Path:
    try:
        return make_folder(Path(os.path.realpath(Path(folder).expanduser())), mode)
    except (OSError, RuntimeError) as error:
        raise SetupError(
            f"{folder} can't be used as a folder ({error}). "
            f"Set {variable_name(setting)} to a folder that you can write to."
        ) from error
