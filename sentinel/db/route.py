"""What lies between this process and PostgreSQL, found by asking and not by a setting."""

import secrets
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import asyncpg

from sentinel.errors import SetupError

CONNECT_TIMEOUT_SECONDS = 10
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
    """A cursor's statement is always named, and other clients use the same server connection."""

    def _get_unique_id(self, prefix: str) -> str:
        return f"{prefix}_{secrets.token_hex(12)}"


_THROUGH_A_POOLER = {"statement_cache_size": 0, "connection_class": _SharedConnection}


@dataclass(frozen=True)
class Route:
    """`role` is what a transaction becomes when the URL's user would skip row-level security."""

    url: str
    is_pooled: bool
    role: str | None
    has_row_security: bool

    @property
    def options(self) -> dict[str, Any]:
        return {"timeout": CONNECT_TIMEOUT_SECONDS, **(_THROUGH_A_POOLER if self.is_pooled else {})}

    async def connect(self, **options: Any) -> OwnConnection:
        connection: OwnConnection = await asyncpg.connect(self.url, **self.options, **options)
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
    """For setting up: it works by any route, and a failure is the operator's to mend."""
    try:
        return await Route(url, is_pooled=True, role=None, has_row_security=False).connect()
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        cause = str(error) or type(error).__name__
        raise SetupError(
            f"Can't connect to PostgreSQL: {cause}. Check SENTINEL_DATABASE_URL."
        ) from error
