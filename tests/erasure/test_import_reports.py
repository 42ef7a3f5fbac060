from sentinel.imports.options import ImportOptions
from sentinel.schemas.caller import Caller
from tests.support.harness import ok
from tests.support.ledger import MARKER, problems


async def test_a_name_in_a_files_name_goes_with_its_memory(sentinel, admin, asker, holders):
    uploads, caller = sentinel.services.uploads, Caller.operator("acme")
    complaint = b"A manager shouted at an engineer during the night shift."
    upload = await uploads.submit(caller, [(f"{MARKER} complaint.md", complaint)], ImportOptions())
    await uploads.run("acme", upload.id)
    [memory] = await admin.items("/memories")
    asked = await asker.ask("Should a manager who shouted at an engineer stay on the night shift?")
    assert MARKER in str(asked)

    ok(await admin.delete(f"/memories/{memory['id']}"))

    assert await holders() == set()
    assert await problems(sentinel) == []


async def test_an_id_that_spells_a_name_is_not_passed_over_in_silence(admin):
    named = {
        "id": "jane-roe-complaint",
        "text": "She was shouted at.",
        "source": "Jane Roe complaint.md",
    }
    await admin.write(named, {"id": "INC-2041", "text": "In INC-2041 the disk filled."})

    [warning] = ok(await admin.delete("/memories/jane-roe-complaint"))["warnings"]

    assert "id repeats words" in warning
    assert ok(await admin.delete("/memories/INC-2041"))["warnings"] == []
