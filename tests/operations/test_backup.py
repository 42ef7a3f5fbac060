import shutil
import stat
import zipfile

import pytest

from sentinel.db import migrate
from sentinel.errors import InvalidInputError, SetupError
from sentinel.operations.archive import stored_columns
from sentinel.operations.backup import back_up
from sentinel.operations.restore import restore
from tests.support.command import Command
from tests.support.harness import ok, running_sentinel
from tests.support.model import citing_history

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
