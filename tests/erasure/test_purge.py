import pytest

from sentinel.db.embedded import embedded_postgres
from sentinel.db.migrate import migrate
from sentinel.db.route import connect
from sentinel.settings import Settings
from tests.support.command import Command
from tests.support.harness import ok, running_sentinel
from tests.support.ledger import MARKER, problems


def files_holding(word, folder):
    """In any case, as the search index stores words in lower case."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.name for path in files if word.lower().encode() in path.read_bytes().lower()}


@pytest.mark.slow
async def test_after_a_purge_the_data_folder_holds_no_erased_word(tmp_path, encoder):
    with embedded_postgres(Settings(data_dir=str(tmp_path))) as server:
        await migrate(server.url)
        async with running_sentinel(server.url, encoder) as sentinel:
            admin = await sentinel.user("admin")
            gone = await sentinel.user("admin", namespace="gone")
            text = f"The contractor {MARKER} copied payroll records."
            await admin.write({"id": "INC-1", "text": text, "risk_level": "HIGH", "tags": [MARKER]})
            await admin.write({"id": "POL-1", "text": "Quuxly signs off payroll access."})
            await gone.write({"text": text})
            finding = {"check_id": "hr", "claim": text}
            ok(await gone.post("/audits", json={"target": MARKER, "findings": [finding]}), 201)
            await admin.ask("Should a contractor copy payroll records?")
            superuser = await connect(server.url_for("sentinel", role="postgres"))
            # The planner samples the text, and its segments of the log are kept for reuse.
            for _ in range(3):
                await superuser.execute("ANALYZE; SELECT pg_switch_wal(); CHECKPOINT")
            await superuser.close()

            ok(await admin.delete("/memories/INC-1"))
            ok(await gone.delete("http://testserver/v1/namespaces/gone?confirm=gone"))
            assert files_holding(MARKER, tmp_path)

            assert "Purged" in Command(data_dir=tmp_path)("purge")

            assert files_holding(MARKER, tmp_path) == set()
            assert await admin.recalled_ids("Quuxly") == ["POL-1"]
            assert await problems(sentinel) == []
    assert files_holding(MARKER, tmp_path) == set()
    assert files_holding("Quuxly", tmp_path)


def test_another_database_is_not_called_purged(command):
    assert "VACUUM" in command.fails("purge")
