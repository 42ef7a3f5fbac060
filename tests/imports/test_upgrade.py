"""Importing the same files after an upgrade doubles nothing."""

from sentinel.operations.restore import restore
from tests.fixtures.make_imports import BACKUP, FILES
from tests.support.folders import Doors, counts
from tests.support.harness import ok, running_sentinel


async def test_what_an_earlier_release_imported_keeps_its_ids(new_database, encoder, tmp_path):
    url = await new_database(empty=True)
    await restore(url, BACKUP)
    async with running_sentinel(url, encoder) as sentinel:
        admin = await sentinel.user("admin")
        doors = Doors(sentinel, admin, tmp_path)

        async def stored():
            return {
                one["id"]: (one["status"], one["scopes"]) for one in await admin.items("/memories")
            }

        before = await stored()
        first, second = [await doors.folder(FILES, scopes=["hr"]) for _ in "12"]

        assert await stored() == before
        assert (first["created"], counts(second)) == (0, (0, 0, len(before) - 2, 2))
        assert ok(await admin.post("/verify"))["ok"]

        fewer = {name: text for name, text in FILES.items() if name != "us/Leave.md"}
        [withdrawn] = (await doors.folder(fewer))["withdrawn"]
        assert "Boston" in (await admin.memory(withdrawn))["text"]
