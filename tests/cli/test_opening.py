"""A command opens only what it needs."""

import json
import zipfile

import asyncpg

from sentinel.db.migrate import applied_migrations, known_migrations, migrate
from tests.support.command import Command

HALF_SET_MODEL = {"model": "qwen3:8b", "support_checker": "judge"}


def test_a_half_set_model_stops_only_the_commands_that_ask_it(database_url, tmp_path):
    command = Command(database_url=database_url, **HALF_SET_MODEL)
    (tmp_path / "note.md").write_text("# Badges\n\nVisitors wear badges.")

    command("keys", "create", "-n", "acme", "--name", "web-app", "--role", "asker")
    assert "Revoked" in command("keys", "revoke", command("keys", "list").split()[0])
    assert json.loads(command("import", tmp_path / "note.md", "-n", "acme", "--json"))["created"]
    assert "1 namespace" in command("backup", tmp_path / "backup.zip")
    assert "SENTINEL_MODEL_URL" in command.fails("ask", "Do visitors need badges?", "-n", "acme")


async def test_a_backup_copies_an_older_format_without_upgrading_it(new_database, tmp_path):
    url, older = await new_database(empty=True), known_migrations()[:-1]
    await migrate(url, older)

    Command(database_url=url)("backup", tmp_path / "backup.zip")

    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        assert json.loads(archive.read("manifest.json"))["migrations"] == older
    connection = await asyncpg.connect(url)
    assert await applied_migrations(connection) == older
    await connection.close()
