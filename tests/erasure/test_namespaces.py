import json

from sentinel.db.jobs import enqueue
from tests.support.harness import ok, refused
from tests.support.ledger import MARKER, problems


async def filled(sentinel, namespace, word):
    admin = await sentinel.user("admin", namespace=namespace)
    incident = {"id": "INC-1", "text": f"{word} leaked payroll records.", "risk_level": "HIGH"}
    await admin.write(incident | {"category": "incident"})
    await admin.ask(f"Should we give {word} payroll records?")
    async with sentinel.services.database.connection() as connection:
        await enqueue(connection, "any_job", {"namespace": namespace})
    return admin


async def test_team_goes_and_team1_keeps_everything(start, sentinel, holders):
    team = await filled(sentinel, "team", MARKER)
    team1 = await filled(sentinel, "team1", "Globex")
    replica = await start()
    assert "INC-1" in await replica.bearer(team.key, "team").recalled_ids(MARKER)
    kept = [await team1.items(path) for path in ("/memories", "/decisions", "/events")]
    url = "http://testserver/v1/namespaces/team"
    assert "confirm" in refused(await team.delete(url), 422)
    assert ok(await team.delete(f"{url}?dry_run=true"))["decisions"] == 1
    checkpoint = ok(await team.get("/checkpoint"))
    indexed = sentinel.services.indexes.nbytes

    report = ok(await team.delete(f"{url}?confirm=team"))

    assert report["head_hash"] == checkpoint["heads"][0]["head_hash"]
    assert await holders() == await holders("team\t") == await holders('"team"') == set()
    assert "pgqueuer" in await holders('"team1"')
    assert sentinel.services.indexes.nbytes < indexed
    refused(await team.get("/memories"), 401)
    assert [await team1.items(path) for path in ("/memories", "/decisions", "/events")] == kept
    assert "INC-1" in await team1.recalled_ids("Globex")
    assert await problems(sentinel, "team1") == []

    newcomer = await replica.user("admin", namespace="team")
    assert await newcomer.recall(MARKER) == []
    assert not ok(await newcomer.post("/verify", json={"checkpoint": checkpoint}))["ok"]


async def test_the_command_erases_only_what_it_is_plainly_told_to(sentinel, command, holders):
    await filled(sentinel, "team", MARKER)
    erase = ("erase", "--namespace", "team")

    assert "exactly one" in command.fails(*erase)
    assert "--confirm team" in command.fails(*erase, "--everything")
    assert "INC-1" in command(*erase, "--memory", "INC-1", "--dry-run")
    assert await holders("leaked")
    assert not json.loads(command(*erase, "--memory", "INC-1", "--json"))["dry_run"]
    assert await holders("leaked") == set()
    command(*erase, "--everything", "--confirm", "team")
    assert await sentinel.services.journal.namespaces() == []
