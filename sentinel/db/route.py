"""What lies between this process and PostgreSQL, found by asking and not by a setting."""

import secrets
import ssl
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import asyncpg

from sentinel.db.url import connect_arguments
from sentinel.errors import SetupError

OLDEST_POSTGRESQL = 14
# Every database has this role, and row-level security binds it even if it doesn't bind the owner.
PLAIN_ROLE = "pg_database_owner"
SKIPS_ROW_SECURITY = "(SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user)"

OwnConnection: TypeAlias = "asyncpg.Connection[asyncpg.Record]"
if TYPE_CHECKING:
    _Connection: TypeAlias = OwnConnection
else:
    _Connection = asyncpg.Connection

_SURVEY = f"""
    SELECT pg_backend_pid(), {SKIPS_ROW_SECURITY},
           pg_has_role('{PLAIN_ROLE}', 'MEMBER')
           AND has_table_privilege('{PLAIN_ROLE}', to_regclass('namespaces'), 'SELECT')
"""


class _SharedConnection(_Connection):
    """Names its statements at random, since other clients use the same server connection."""

    def _get_unique_id(self, prefix: str) -> str:
        return f"{prefix}_{secrets.token_hex(12)}"


_THROUGH_A_POOLER = {"statement_cache_size": 0, "connection_class": _SharedConnection}


@dataclass(frozen=True)
class Route:
    """How to reach PostgreSQL. `role` is taken where the URL's user would skip row security."""

    url: str
    is_pooled: bool
    role: str | None
    has_row_security: bool

    @cached_property
    def options(self) -> dict[str, Any]:
        return connect_arguments(self.url) | (_THROUGH_A_POOLER if self.is_pooled else {})

    async def connect(self, **options: Any) -> OwnConnection:
        connection: OwnConnection = await asyncpg.connect(**self.options, **options)
        return connection


async def find_route(url: str) -> Route:
    connection = await connect(url)
    try:
        ((backend_pid, skips, can_step_down),) = await connection.fetch(_SURVEY)
        return Route(
            url=url,
            # A pooler greets its clients with a process id of its own making.
            is_pooled=backend_pid != connection.get_server_pid(),
            role=PLAIN_ROLE if skips and can_step_down else None,
            has_row_security=bool(can_step_down) or not skips,
        )
    finally:
        connection.terminate()


async def connect(url: str) -> OwnConnection:
    """Connect for set-up work, by any route. A failure is the operator's to mend."""
    try:
        connection = await Route(url, is_pooled=True, role=None, has_row_security=False).connect()
    except ssl.SSLCertVerificationError as error:
        raise SetupError(
            f"PostgreSQL's certificate isn't trusted: {error.verify_message}. Name its authority's "
            "file with sslrootcert= in SENTINEL_DATABASE_URL."
        ) from error
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        cause = str(error) or type(error).__name__
        raise SetupError(
            f"Can't connect to PostgreSQL: {cause}. Check SENTINEL_DATABASE_URL."
        ) from error
    if (major := connection.get_server_version().major) < OLDEST_POSTGRESQL:
        connection.terminate()
        raise SetupError(
            f"This is PostgreSQL {major}. Sentinel needs {OLDEST_POSTGRESQL} or newer."
        )
    return connection
