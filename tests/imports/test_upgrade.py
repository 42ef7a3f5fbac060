"""Importing the same files after an upgrade doubles nothing."""

import pytest

from sentinel.operations.restore import restore
from tests.fixtures.make_imports import FILES_BY_FORMAT, backup_of
from tests.support.folders import Doors, counts
from tests.support.harness import ok, running_sentinel
from tests.support.imports import write


@pytest.mark.parametrize("stored_format", FILES_BY_FORMAT)
async def test_what_an_earlier_release_imported_keeps_its_ids(
    new_database, encoder, tmp_path, stored_format
):
    files = FILES_BY_FORMAT[stored_format]
    url = await new_database(empty=True)
    await restore(url, backup_of(stored_format))
    async with running_sentinel(url, encoder) as sentinel:
        admin = await sentinel.user("admin")
        doors = Doors(sentinel, admin, tmp_path)

        async def stored():
            return {
                one["id"]: (one["status"], one["scopes"]) for one in await admin.items("/memories")
            }

        before = await stored()
        first, second = [await doors.folder(files, scopes=["hr"]) for _ in "12"]

        assert await stored() == before
        assert (first["created"], counts(second)) == (0, (0, 0, len(before) - 2, 2))
        assert ok(await admin.post("/verify"))["ok"]

        edition = write(tmp_path / "Travel Policy v3.md", "# Travel policy\n\nNobody flies.")
        [changed] = (await doors.paths(edition, scopes=["hr"]))["changed"]
        assert changed.startswith("travel-policy.")

        fewer = {name: text for name, text in files.items() if name != "us/Leave.md"}
        [withdrawn] = (await doors.folder(fewer))["withdrawn"]
        assert "Boston" in (await admin.memory(withdrawn))["text"]
