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
