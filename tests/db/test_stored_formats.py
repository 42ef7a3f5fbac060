import json
from datetime import datetime
from pathlib import Path

import pytest

from sentinel.db.migrate import known_migrations
from sentinel.operations.restore import restore
from tests.support.harness import ok, running_sentinel

BACKUPS = sorted((Path(__file__).parents[1] / "fixtures").glob("format-*.zip"))


def as_known_then(now, then):
    """Later releases may add fields; they may not lose or change one."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: as_known_then(now[name], then[name]) for name in then if name in now}
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        return list(map(as_known_then, now, then))
    return now


def test_todays_format_has_a_fixture():
    assert BACKUPS[-1].stem == f"format-{known_migrations()[-1][:4]}"


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda path: path.stem)
async def test_every_released_format_opens_whole(backup, new_database, encoder):
    said = json.loads(backup.with_suffix(".json").read_text())
    url = await new_database(empty=True)

    await restore(url, backup)

    async with running_sentinel(url, encoder, lambda: datetime.fromisoformat(said["at"])) as now:
        admin = now.bearer(said["key"])
        for path, then in said["lists"].items():
            assert then, path
            assert as_known_then(await admin.items(path, limit=200), then) == then, path
        assert ok(await admin.post("/verify"))["ok"]
        assert (await admin.recalled_ids("Do visitors need badges?"))[0] == "NEW"
