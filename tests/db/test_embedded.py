import asyncio
import os
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import asyncpg
import pytest

from sentinel.db.embedded import embedded_postgres
from sentinel.errors import SetupError
from sentinel.settings import Settings
from tests.support.harness import eventually

# Imports come first, because an ordinary user may be unable to read this Python's own files.
HOLD = """
import ctypes, os, sys
from sentinel.db.embedded import embedded_postgres
from sentinel.settings import Settings
if len(sys.argv) > 2:
    os.setgroups([]); os.setgid(65534); os.setuid(65534)
    ctypes.CDLL(None).prctl(4, 1)  # Dumpable again, as after a real login.
    sys.executable = sys.argv[2]
with embedded_postgres(Settings(data_dir=sys.argv[1], cache_dir=os.environ.get("CACHE"))) as server:
    print(server.url, flush=True)
    sys.stdin.read()
"""


@contextmanager
def other_command(folder, *more, **variables):
    arguments = [sys.executable, "-c", HOLD, folder, *more]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(arguments, env=os.environ | variables, **pipes) as process:
        yield process


def opened(folder):
    return embedded_postgres(Settings(data_dir=str(folder)))


async def sql(url, statement):
    connection = await asyncpg.connect(url)
    try:
        return await connection.fetchval(statement)
    finally:
        await connection.close()


def processes_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(folder):
                found.append(int(process.name))
    return found


async def test_data_outlives_the_server_which_leaves_nothing_running_or_opened(tmp_path):
    folder = tmp_path / ("a long name, with spaces " * 6) / "data"
    tmp_path.chmod(0o700)

    with opened(folder) as server:
        await sql(server.url, "CREATE TABLE kept AS SELECT 'é' AS word")
        assert await sql(server.url, "SHOW listen_addresses") == ""
        assert await sql(server.url, "SHOW is_superuser") == "off"

    assert processes_in(folder) == []
    assert {stat.S_IMODE(one.stat().st_mode) for one in (tmp_path, folder)} == {0o700}
    with opened(folder) as server:
        assert await sql(server.url, "SELECT word FROM kept") == "é"


async def test_commands_that_start_at_once_share_a_server_until_the_last_is_killed(tmp_path):
    with other_command(tmp_path) as first, other_command(tmp_path) as second:
        urls = [process.stdout.readline().strip() for process in (first, second)]
        started = [await sql(url, "SELECT pg_postmaster_start_time()") for url in urls]
        first.communicate()
        assert started == [await sql(urls[1], "SELECT pg_postmaster_start_time()")] * 2

        second.kill()

    async def all_gone():
        return not await asyncio.to_thread(processes_in, tmp_path)

    await eventually(all_gone)


async def test_a_killed_server_comes_back_with_its_data(tmp_path):
    with opened(tmp_path) as server:
        await sql(server.url, "CREATE TABLE kept AS SELECT 1 AS one")
        for pid in processes_in(tmp_path):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

        async def answer():
            with suppress(OSError, asyncpg.PostgresError):
                return await sql(server.url, "SELECT one FROM kept")

        assert await eventually(answer) == 1


async def test_a_busy_backend_does_not_keep_a_killed_server_from_coming_back(tmp_path):
    with opened(tmp_path) as server:
        busy = await asyncpg.connect(server.url)
        looping = asyncio.Event()
        busy.add_log_listener(lambda *_: looping.set())
        await busy.execute("SET statement_timeout = '90s'")
        endless = asyncio.create_task(
            busy.execute("DO $$BEGIN RAISE NOTICE ''; LOOP END LOOP; END$$")
        )
        await looping.wait()

        pid_file = tmp_path / "postgres" / "cluster" / "postmaster.pid"
        os.kill(int(pid_file.read_text().split()[0]), signal.SIGKILL)

        async def answer():
            with suppress(OSError, asyncpg.PostgresError):
                return await sql(server.url, "SELECT 1")

        assert await eventually(answer) == 1
        with pytest.raises(asyncpg.PostgresConnectionError):
            await endless


def test_a_folder_of_another_major_version_is_refused(tmp_path):
    cluster = tmp_path / "postgres" / "cluster"
    cluster.mkdir(parents=True)
    (cluster / "PG_VERSION").write_text("17\n")

    with pytest.raises(SetupError, match="written by PostgreSQL 17"), opened(tmp_path):
        pass


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run as an ordinary user")
async def test_it_runs_for_an_ordinary_user(postgres):
    python = shutil.which("python3", path=os.defpath)
    if not python:
        pytest.skip("there is no system Python that an ordinary user can run")
    with tempfile.TemporaryDirectory() as home:
        os.chown(home, 65534, 65534)
        cache = str(postgres.bin_dir.parents[2])

        with other_command(f"{home}/data", python, CACHE=cache) as process:
            assert await sql(process.stdout.readline().strip(), "SELECT current_user") == "sentinel"

        assert process.returncode == 0
        assert processes_in(home) == []
