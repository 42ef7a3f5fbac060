"""Opening the embedded server: install it, start or join it, and leave it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from sentinel.db.embedded import cluster
from sentinel.db.embedded.accounts import open_to_all
from sentinel.db.embedded.conda import conda_install
from sentinel.db.embedded.sockets import short_name
from sentinel.db.embedded.supervision import CLUSTER_NAME, LOG_NAME, Supervisor
from sentinel.errors import SetupError
from sentinel.paths import SYSTEM_CACHE, cache_folder, data_folder, is_root, make_folder
from sentinel.settings import Settings


@dataclass(frozen=True)
class EmbeddedPostgres:
    bin_dir: Path
    socket_folder: Path

    @property
    def url(self) -> str:
        """For a plain role that owns Sentinel's database, so row-level security can bind it."""
        return self.url_for(cluster.DATABASE)

    @property
    def log(self) -> Path:
        return self.socket_folder.parent / LOG_NAME

    @property
    def admin_url(self) -> str:
        return self.url_for("postgres", role=cluster.ADMIN_ROLE)

    def url_for(self, database: str, *, role: str = cluster.ROLE) -> str:
        address = f"host={quote(str(self.socket_folder))}&port={cluster.PORT}&sslmode=disable"
        return f"postgresql://{quote(role)}@/{quote(database)}?{address}"


@contextmanager
def embedded_postgres(settings: Settings) -> Iterator[EmbeddedPostgres]:
    """The data folder's server, kept running until its last user, in any process, has left."""
    folder = data_folder(settings) / "postgres"
    with ExitStack() as stack:
        try:
            make_folder(folder, 0o700)
            cluster.check_version(folder / CLUSTER_NAME)
            bin_dir = conda_install([f"postgresql={cluster.MAJOR_VERSION}"], server_cache(settings))
            socket_folder = stack.enter_context(short_name(folder)) / CLUSTER_NAME
            stack.enter_context(Supervisor(folder, bin_dir, socket_folder).running())
        except OSError as error:
            raise SetupError(
                f"The database in {folder} can't be opened ({error}). Run Sentinel as the user "
                "who owns it, or set SENTINEL_DATA_DIR to a folder that you can write to."
            ) from error
        yield EmbeddedPostgres(bin_dir, socket_folder)


def server_cache(settings: Settings) -> Path:
    """The cache folder, or the system's if root's is closed to the account that runs a server."""
    cache = cache_folder(settings)
    if not is_root() or open_to_all(cache):
        return cache
    if not open_to_all(make_folder(SYSTEM_CACHE, 0o755)):
        raise SetupError(
            f"PostgreSQL runs as an unprivileged account, which can't enter {cache}. "
            "Set SENTINEL_CACHE_DIR to a folder that every user may read."
        )
    return SYSTEM_CACHE
