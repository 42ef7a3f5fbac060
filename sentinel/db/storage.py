"""Whether there is room to write, in the database and in this machine's own folders."""

import tempfile
from contextlib import suppress

import asyncpg

from sentinel.db.database import Database
from sentinel.errors import UnavailableError
from sentinel.paths import data_folder, is_full
from sentinel.settings import Settings

# With so little memory the series spills to a file, which tries the disk and leaves nothing.
_TRY_THE_DISK = """
    SET LOCAL work_mem = '64kB';
    SELECT count(*) FROM generate_series(1, 10000)
"""
_DATABASE_IS_FULL = "The database's disk is full."


async def storage_problem(database: Database, settings: Settings | None = None) -> str | None:
    """Say why writes would fail, or return None. A database that is down raises an error.

    With `settings`, this machine's temporary folder and the embedded database's are checked too.
    """
    if settings and (problem := _local_problem(settings)):
        return problem
    try:
        async with database.connection() as connection:
            if await connection.fetchval("SHOW transaction_read_only") == "on":
                return "The database is read-only."
            # An operator's `temp_file_limit` says nothing about the disk.
            with suppress(asyncpg.ConfigurationLimitExceededError):
                await connection.execute(_TRY_THE_DISK)
    except UnavailableError as error:
        if not isinstance(error.__cause__, asyncpg.DiskFullError):
            raise
    return _DATABASE_IS_FULL if database.was_lately_full else None


def _local_problem(settings: Settings) -> str | None:
    if not settings.database_url and is_full(data_folder(settings)):
        return _DATABASE_IS_FULL
    try:
        has_room = not is_full(tempfile.gettempdir())
    except OSError:
        has_room = False
    return None if has_room else "The temporary folder's disk is full."
