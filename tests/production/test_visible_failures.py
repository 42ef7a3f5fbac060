"""What goes wrong shows in /readyz and in the log, with its cause and without any record's text."""

import errno
import json
import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import asyncpg
import httpx
import pytest
import structlog
from structlog.testing import capture_logs

from sentinel.db.embedded import embedded_postgres
from sentinel.settings import Settings
from sentinel.telemetry.logs import fault_fields
from tests.support.command import Command
from tests.support.harness import eventually, ok, refused
from tests.support.live import LiveServer, together


@pytest.fixture
def small_disk():
    with tempfile.TemporaryDirectory() as folder:
        mount = ["env", "mount", "-t", "tmpfs", "-o", "size=200m,mode=755", "tmpfs", folder]
        if subprocess.run(mount, capture_output=True).returncode:
            pytest.skip("Needs leave to mount a small file system.")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def fill(path):
    with path.open("wb", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(2**20))


def logged(server, event):
    lines = [json.loads(line) for line in server.log.splitlines() if line.startswith("{")]
    return [line for line in lines if line["event"] == event]


@pytest.mark.slow
async def test_a_full_disk_fails_readiness_is_logged_and_loses_nothing(small_disk):
    data_dir, note = str(small_disk / "data"), {"id": "N-1", "text": "Kept before the disk filled."}
    with (
        embedded_postgres(Settings(data_dir=data_dir)) as postgres,
        together(LiveServer(data_dir=data_dir), LiveServer(database_url=postgres.url)) as servers,
    ):
        beside, remote = servers
        admin, probe = remote.bearer(beside.key("admin")), httpx.AsyncClient()
        await admin.write(note)
        fill(small_disk / "filler")

        for server in servers:
            report = ok(await probe.get(f"{server.url}/readyz"), 503)
            assert report["checks"]["storage"] == "The database's disk is full."
            assert logged(server, "not_ready")[0]["storage"] == "The database's disk is full."
        large = {"memories": [{"text": os.urandom(10_000).hex()}]}
        assert "disk is full" in refused(await admin.post("/memories", json=large), 503)
        assert "No space left" in logged(remote, "database_failed")[0]["reason"]

        (small_disk / "filler").unlink()

        async def is_ready():
            return (await probe.get(f"{remote.url}/readyz")).is_success

        await eventually(is_ready)
        assert [one["id"] for one in await admin.items("/memories")] == ["N-1"]
        ok(await admin.post("/memories", json=large))


@pytest.mark.slow
def test_a_purge_with_too_little_room_is_refused_and_stops_nothing(small_disk):
    data_dir, filler = small_disk / "data", small_disk / "filler"
    command = Command(data_dir=data_dir)
    with embedded_postgres(Settings(data_dir=str(data_dir))) as postgres:
        command("keys", "create", "-n", "acme", "--name", "app", "--role", "asker")
        fill(filler)
        os.truncate(filler, filler.stat().st_size - 10 * 2**20)

        assert "MiB free" in command.fails("purge")

        assert "PANIC" not in postgres.log.read_text()
        filler.unlink()
        assert "Purged" in command("purge")


@pytest.mark.slow
def test_a_database_that_cannot_start_on_a_full_disk_says_so(small_disk):
    command = Command(data_dir=small_disk / "data")
    command("keys", "create", "-n", "acme", "--name", "app", "--role", "asker")
    fill(small_disk / "filler")

    assert "is full" in command.fails("keys", "list")

    (small_disk / "filler").unlink()
    assert "app" in command("keys", "list")


async def test_a_read_only_database_fails_readiness(start, admin, superuser, database_url):
    connection = await asyncpg.connect(database_url)
    name = await connection.fetchval("SELECT current_database()")
    await connection.close()
    await superuser.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    sentinel = await start()

    report = ok(await sentinel.anonymous.get("/readyz"), 503)
    written = await sentinel.bearer(admin.key).post("/memories", json={"memories": [{"text": "a"}]})

    assert "read-only" in report["checks"]["storage"] and "read-only" in refused(written, 503)


async def test_an_unexpected_error_is_logged_with_its_traceback_and_its_causes(
    sentinel, admin, monkeypatch
):
    def read_the_record():
        raise KeyError("private words")

    async def fail(*_arguments):
        try:
            read_the_record()
        except KeyError as error:
            raise RuntimeError("private words") from error

    monkeypatch.setattr(sentinel.services.memories, "page", fail)

    with capture_logs() as lines:
        monkeypatch.setattr("sentinel.api.problems._log", structlog.get_logger())
        refused(await admin.get("/memories"), 500)

    (line,) = [line for line in lines if line["event"] == "unexpected_error"]
    assert (line["error"], line["frames"][-1].split()[-1]) == ("RuntimeError", "fail")
    assert line["caused_by"][0]["frames"][-1].endswith("read_the_record")
    assert "private" not in str(line)


def test_the_system_s_own_reason_is_logged_and_a_file_s_name_is_not():
    fields = fault_fields(OSError(errno.ENOSPC, "No space left on device", "Jane Roe.md"))

    assert fields == {"error": "OSError", "reason": "No space left on device", "frames": []}
