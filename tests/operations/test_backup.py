import asyncio
import os
import shutil
import signal
import stat
import subprocess
import zipfile
from pathlib import Path

import asyncpg
import pytest

from sentinel.db import migrate
from sentinel.errors import InvalidInputError, SetupError
from sentinel.operations.archive import stored_columns
from sentinel.operations.backup import back_up
from sentinel.operations.restore import restore
from tests.support.command import SENTINEL, Command, environment
from tests.support.harness import eventually, ok, running_sentinel
from tests.support.ledger import dump, problems
from tests.support.model import citing_history

RELEASED = Path(__file__).parents[1] / "fixtures" / "format-0007.zip"
AWKWARD = "Refunds need two approvers.\n\\.\n\\N\ttabbed \r 😀"


@pytest.fixture
async def filled(model, sentinel, admin, asker):
    model.says(citing_history(risk_level="HIGH"))
    ok(await admin.post("/webhooks", json={"url": "https://hooks.example/x"}), 201)
    await admin.write({"id": "POL-7", "text": AWKWARD, "category": "policy", "tags": ['a,"b"']})
    await admin.review((await asker.ask("Should refunds need two approvers?"))["id"], "approve")
    await asker.ask("Should refunds need approvers at all?")
    await (await sentinel.user("admin", namespace="other")).write({"text": "Theirs."})


async def every_row(sentinel, namespace):
    async with sentinel.services.database.transaction(namespace) as transaction:
        tables = await stored_columns(transaction.connection)
        selects = {
            table: f"SELECT ({', '.join(names)})::text FROM {table}"
            for table, names in tables.items()
        }
        selects["jobs"] = "SELECT (entrypoint, payload)::text FROM pgqueuer"
        return {
            table: sorted(map(tuple, await transaction.connection.fetch(sql)))
            for table, sql in selects.items()
        }


async def test_a_restore_gives_back_every_row_and_waiting_job(
    filled, sentinel, admin, command, new_database, encoder, tmp_path
):
    file, url = tmp_path / "backup.zip", await new_database(empty=True)

    assert "2 namespaces" in command("backup", file)
    command("restore", file, database_url=url)

    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "already exists" in command.fails("backup", file)
    assert "already here" in command.fails("restore", file, database_url=url)
    command("verify", database_url=url)
    async with running_sentinel(url, encoder) as restored:
        for namespace in ("acme", "other"):
            assert await every_row(restored, namespace) == await every_row(sentinel, namespace)
        assert await restored.bearer(admin.key).recall("refunds") == await admin.recall("refunds")


@pytest.mark.parametrize("batch_bytes", [1, 300])
async def test_a_restore_s_batches_end_between_rows(
    filled, sentinel, new_database, encoder, tmp_path, monkeypatch, batch_bytes
):
    monkeypatch.setattr("sentinel.operations.restore._BATCH_BYTES", batch_bytes)
    file, url = tmp_path / "backup.zip", await new_database()
    await back_up(sentinel.services.journal, file)

    await restore(url, file, "other")
    await restore(url, file, "acme")

    async with running_sentinel(url, encoder) as restored:
        assert await every_row(restored, "acme") == await every_row(sentinel, "acme")


def test_a_team_moves_from_the_embedded_database_to_its_own(database_url, tmp_path):
    embedded = Command(data_dir=tmp_path / "data")
    embedded("keys", "create", "--namespace", "acme", "--name", "app", "--role", "asker")
    embedded("backup", tmp_path / "move.zip")

    embedded("restore", tmp_path / "move.zip", database_url=database_url)

    assert "\tacme\tapp\t" in embedded("keys", "list", database_url=database_url)


async def test_a_damaged_backup_restores_nothing(filled, sentinel, new_database, encoder, tmp_path):
    file, url = tmp_path / "backup.zip", await new_database()
    await back_up(sentinel.services.journal, file)
    with zipfile.ZipFile(file) as archive:
        member = archive.getinfo("other/memories.tsv")
    data = bytearray(file.read_bytes())
    data[member.header_offset + 90] ^= 0xFF
    file.write_bytes(data)

    with pytest.raises(InvalidInputError, match="damaged"):
        await restore(url, file)

    async with running_sentinel(url, encoder) as restored:
        assert await restored.services.journal.namespaces() == []


async def test_an_older_backup_is_migrated_and_a_newer_one_refused(
    filled, sentinel, new_database, encoder, tmp_path, monkeypatch
):
    await back_up(sentinel.services.journal, tmp_path / "old.zip", "acme")
    later = shutil.copytree(migrate.MIGRATIONS, tmp_path / "migrations")
    (later / "9999_later.sql").write_text(
        f"-- Later\n-- depends: {migrate.known_migrations()[-1]}\n\n-- migrate: apply\n"
        "ALTER TABLE feedback RENAME number TO position;\n-- migrate: rollback\n"
    )
    url = await new_database(empty=True)

    with monkeypatch.context() as newer_program:
        newer_program.setattr(migrate, "MIGRATIONS", later)
        await restore(url, tmp_path / "old.zip")
        async with running_sentinel(url, encoder) as restored:
            assert await (await restored.user("asker")).recalled_ids(
                "refunds", categories=["policy"]
            ) == ["POL-7"]
            assert await restored.sql("SELECT position FROM feedback WHERE namespace = $1") == []
            await back_up(restored.services.journal, tmp_path / "new.zip")

    with pytest.raises(SetupError, match="newer Sentinel"):
        await restore(await new_database(), tmp_path / "new.zip")


async def test_the_first_format_restores_beside_live_namespaces_as_an_upgrade_leaves_it(
    sentinel, database_url
):
    neighbour = await sentinel.user("admin", namespace="neighbour")
    await neighbour.write({"id": "N-1", "text": "Ours."})

    manifest = await restore(database_url, RELEASED)

    for namespace, saved in manifest.namespaces.items():
        assert await problems(sentinel, namespace) == []
        for table in ("memories", "decisions", "reviews", "events", "queue_entries"):
            sql = f"SELECT count(*) FROM {table} WHERE namespace = $1"
            assert (await sentinel.sql(sql, namespace=namespace))[0][0] == saved.rows[table], table
    assert await problems(sentinel, "neighbour") == []
    assert not await sentinel.sql("SELECT FROM pg_namespace WHERE nspname ^@ 'restore' AND $1 > ''")


@pytest.mark.parametrize("is_old", [False, True])
async def test_a_restore_neither_waits_for_other_writers_nor_stops_them(
    filled, sentinel, new_database, encoder, tmp_path, is_old
):
    url = await new_database()
    await back_up(sentinel.services.journal, tmp_path / "backup.zip", "acme")
    async with running_sentinel(url, encoder) as live:
        await live.user("admin", namespace="busy")
        async with live.services.journal.change("busy", "writer") as change:
            # What every write holds. Any lock that would stop a write also waits for this one.
            tables = ", ".join(await stored_columns(change.connection))
            await change.connection.execute(f"LOCK {tables} IN ROW EXCLUSIVE MODE")
            await asyncio.wait_for(
                restore(url, RELEASED if is_old else tmp_path / "backup.zip"), 25
            )


async def test_a_database_that_has_been_through_pg_dump_takes_a_restore(
    filled, sentinel, postgres, new_database, encoder, tmp_path
):
    await back_up(sentinel.services.journal, tmp_path / "backup.zip")
    url = await new_database(empty=True)
    script = await dump(postgres, await new_database())
    load = [postgres.bin_dir / "psql", "--quiet", "--set=ON_ERROR_STOP=1", url]
    await asyncio.to_thread(subprocess.run, load, input=script.encode(), check=True)

    await restore(url, tmp_path / "backup.zip")

    async with running_sentinel(url, encoder) as restored:
        assert await every_row(restored, "acme") == await every_row(sentinel, "acme")


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
async def test_a_backup_that_is_stopped_leaves_nothing(admin, database_url, tmp_path, stop):
    if stop == signal.SIGKILL and not hasattr(os, "O_TMPFILE"):
        pytest.skip("Only Linux has files with no name.")
    blocker = await asyncpg.connect(database_url)
    await blocker.execute("BEGIN; LOCK memories")
    backup = await asyncio.create_subprocess_exec(
        SENTINEL, "backup", tmp_path / "backup.zip", env=environment(database_url=database_url)
    )
    await eventually(lambda: blocker.fetchval("SELECT true FROM pg_locks WHERE NOT granted"))

    backup.send_signal(stop)

    assert await backup.wait() != 0
    await blocker.close()
    assert list(tmp_path.iterdir()) == []


async def test_a_backup_is_written_where_files_must_have_names(
    sentinel, admin, tmp_path, monkeypatch
):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    await back_up(sentinel.services.journal, tmp_path / "backup.zip")
    with pytest.raises(InvalidInputError, match="exists"):
        await back_up(sentinel.services.journal, tmp_path / "backup.zip")
    assert [path.name for path in tmp_path.iterdir()] == ["backup.zip"]
