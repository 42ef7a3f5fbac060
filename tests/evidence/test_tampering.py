"""Rows are edited directly, as someone with the database's password would."""

import json
from contextlib import nullcontext

import asyncpg
import pytest

from sentinel.evidence.verification import verify
from sentinel.ledger.chain import Event, event_hash
from sentinel.schemas.caller import Caller
from tests.support.harness import ok, refused
from tests.support.ledger import problems
from tests.support.model import assessment

POLICY = "id = 'POL-1' AND version = 2"
COPY = "CREATE TEMP TABLE copy AS SELECT * FROM {0} WHERE {1} LIMIT 1; UPDATE copy SET {2};"
COPY += "INSERT INTO {0} SELECT * FROM copy"
# Each edit, and how the first problem found starts. `{d}` is the decision's id.
EDITS = {
    "UPDATE events SET actor = 'someone' WHERE number = 4": "event 4 was altered",
    "UPDATE events SET detail = 'not json' WHERE number = 4": "event 4 was altered",
    "UPDATE events SET at = 'infinity' WHERE number = 4": "event 4 was altered",
    "DELETE FROM events WHERE number = 4": "event 4 was removed",
    "DELETE FROM events WHERE number >= 9": "event 9 was removed",
    """UPDATE events SET number = -number WHERE number IN (4, 6);
       UPDATE events SET number = 10 + number WHERE number < 0""": "event 4 was reordered",
    """UPDATE events SET number = -number - 1 WHERE number >= 4;
       UPDATE events SET number = -number WHERE number < 0;"""
    + COPY.format("events", "number = 3", "number = 4"): "event 4 was inserted",
    COPY.format("events", "number = 3", "number = 0"): "event 0 was inserted",
    "UPDATE namespaces SET event_count = 5": "event 6 was inserted",
    "UPDATE namespaces SET head_hash = 'x'": "event ",
    f"UPDATE memories SET text = 'Anywhere.' WHERE {POLICY}": "memory POL-1 version 2 was altered",
    f"UPDATE memories SET text = '', salt = NULL, erased_at = now() WHERE {POLICY}": "memory POL-1",
    f"UPDATE memories SET erased_at = now() WHERE {POLICY}": "memory POL-1 version 2 was altered",
    f"UPDATE memories SET retracted_at = now() WHERE {POLICY}": "memory POL-1 version 2",
    f"UPDATE memories SET expires_at = NULL WHERE {POLICY}": "memory POL-1 version 2",
    f"UPDATE memories SET grounds_end_at = now() WHERE {POLICY}": "memory POL-1 version 2",
    f"UPDATE memories SET scopes = '{{hidden}}' WHERE {POLICY}": "memory POL-1 version 2",
    "UPDATE reaffirmations SET expires_at = now()": "memory POL-1 version 2",
    """UPDATE memories SET replaced_at = recorded_at WHERE id = 'POL-1';
       UPDATE memories SET replaced_at = NULL WHERE id = 'POL-1' AND version = 1""": "memory POL-1",
    "UPDATE memories SET scopes = '{}' WHERE id = 'HR-1'": "memory HR-1 version 1 was altered",
    "UPDATE memories SET retracted_at = NULL WHERE id = 'WRONG'": "memory WRONG",
    "UPDATE memories SET retraction_reason = 'Typo.' WHERE id = 'WRONG'": "memory WRONG",
    "UPDATE memories SET superseded_from = NULL WHERE id = 'POL-0'": "memory POL-0",
    "UPDATE memories SET superseded_from = NULL, superseded_by = NULL": "memory POL-0",
    "DELETE FROM memories WHERE id = 'HR-1'": "memory HR-1 version 1 was removed",
    """INSERT INTO memories (namespace, id, version, serial, changed, recorded_at, text, category,
                             tags, written_scopes, scopes)
       VALUES ('acme', 'NEW', 1, 99, 99, now(), 'Forged.', 'note', '{}', '{}', '{}')
    """: "memory NEW version 1 was inserted",
    "UPDATE memories SET grounds_end_at = NULL WHERE category = 'decision'": "decision {d}",
    "UPDATE decisions SET answer = replace(answer, 'HIGH', 'LOW')": "decision {d} was altered",
    "UPDATE decisions SET risk_level = 'LOW'": "decision {d} was altered",
    "UPDATE decisions SET standing_risk = 'LOW'": "decision {d} was altered",
    "UPDATE decisions SET standing_outcome = 'proceed'": "decision {d} was altered",
    "UPDATE decisions SET audience = '0::someone'": "decision {d} was altered",
    "UPDATE decisions SET asker_scopes = '{hr}'": "decision {d} was altered",
    "UPDATE decisions SET question_key = 'another'": "decision {d} was altered",
    "UPDATE decisions SET ruling_id = id": "decision {d} was altered",
    "UPDATE decisions SET ruled_at = NULL": "decision {d} was altered",
    "UPDATE decisions SET valid_until = '2099-01-01'": "decision {d} was altered",
    "UPDATE memories SET audience = NULL": "decision {d} was altered",
    "UPDATE decision_memories SET ground_version = NULL": "decision {d} was altered",
    "UPDATE decision_memories SET ground_version = 1": "decision {d} was altered",
    "UPDATE decision_memories SET span_end = 3": "decision {d} was altered",
    "UPDATE decision_memories SET is_historic = true": "decision {d} was altered",
    "DELETE FROM decision_memories WHERE part = 'ground'": "decision {d} was altered",
    "UPDATE decisions SET asked_by = 'someone'": "decision {d} was altered",
    "UPDATE decisions SET matter = NULL": "decision {d} was altered",
    "UPDATE decisions SET review_status = 'rejected'": "decision {d} was altered",
    "UPDATE decisions SET review_revision = 0": "decision {d} was altered",
    "UPDATE decisions SET retention_reason = 'low_signal'": "decision {d} was altered",
    "UPDATE decisions SET memory_id = 'POL-0'": "decision {d} was altered",
    "UPDATE decisions SET grounds_end_at = NULL": "decision {d} was altered",
    "UPDATE decisions SET erased_at = now()": "decision {d} was altered",
    "DELETE FROM decision_memories": "decision {d} was altered",
    "DELETE FROM decisions": "decision {d} was removed",
    "UPDATE reviews SET review = replace(review, 'follows', 'breaks')": "review 1 of decision {d}",
    "DELETE FROM reviews": "review 1 of decision {d} was removed",
    COPY.format("reviews", "true", "revision = 2"): "review 2 of decision {d} was inserted",
    "UPDATE feedback SET feedback = '{}'": "feedback 1 of decision {d} was altered",
    "UPDATE model_attempts SET attempt = ''": "attempt 1 of decision {d} was altered",
    "UPDATE model_attempts SET memory_ids = '{}'": "attempt 1 of decision {d} was altered",
    "DELETE FROM model_attempts": "attempt 1 of decision {d} was removed",
    "UPDATE audit_findings SET claim = 'All is well.'": "audit run ",
    "UPDATE audit_findings SET claim = NULL, salt = NULL": "audit run ",
    "DELETE FROM audit_runs": "audit run ",
    "UPDATE credentials SET roles = '{admin}' WHERE name = 'web-app'": "key ",
    "UPDATE credentials SET scopes = '{*}' WHERE name = 'web-app'": "key ",
    "UPDATE credentials SET revoked_at = now() WHERE name = 'web-app'": "key ",
    "UPDATE credentials SET secret_hash = 'mine' WHERE name = 'web-app'": "key ",
    COPY.format("credentials", "true", "id = 'x', secret_hash = 'x'"): "key x was inserted",
    COPY.format("credentials", "true", "id = 'x', secret_hash = 'x', kind = 'token'"): "token x",
    "INSERT INTO webhooks VALUES ('acme', 'x', '', '{}', '', '', now())": "webhook x was inserted",
    "UPDATE namespaces SET settings = '{}'": "the settings record of acme was altered",
    "UPDATE namespaces SET settings = 'junk'": "the settings record of acme was altered",
}


@pytest.fixture
async def edit(database_url):
    connection = await asyncpg.connect(database_url)
    await connection.execute("SET sentinel.namespace = 'acme'")
    yield connection.execute
    await connection.close()


class Uncommitted:
    """Stands in for the pool, so that verification reads one open transaction's edits."""

    def __init__(self, transaction):
        self.database, self._transaction = self, transaction

    def transaction(self, namespace, snapshot):
        return self

    def heavy_work(self, namespace):
        return nullcontext()

    async def __aenter__(self):
        return self._transaction

    async def __aexit__(self, *error):
        pass


async def test_each_edit_is_named(sentinel, decision):
    assert await problems(sentinel) == []
    missed = {}
    async with sentinel.services.database.transaction("acme") as transaction:
        for statement, expected in EDITS.items():
            await transaction.connection.execute(f"SAVEPOINT whole; {statement}")
            report = await verify(Uncommitted(transaction), Caller.operator("acme"))
            await transaction.connection.execute("ROLLBACK TO whole")
            first = str(report.problems[0]) if report.problems else "nothing"
            if not first.startswith(expected.format(d=decision["id"])):
                missed[statement] = first
    assert missed == {}


@pytest.mark.parametrize("table", ["decisions", "model_attempts", "memories"])
async def test_a_dropped_scope_is_found(model, sentinel, admin, edit, table):
    await admin.write({"id": "HR-1", "text": "Salaries rise in May.", "scopes": ["hr"]})
    model.says(assessment(risk_level="HIGH"))
    await admin.ask("Should salaries rise in May?")

    await edit(f"UPDATE {table} SET scopes = '{{}}'")

    assert "scope" in (await problems(sentinel))[0]


async def test_a_decision_hidden_from_the_queue_is_found(sentinel, admin, decision, edit):
    pending = await admin.ask("Should we move customer records to the moon?")

    await edit("DELETE FROM queue_entries")

    assert (await problems(sentinel))[0].startswith(
        f"the queue's entry for decision {pending['id']}"
    )


async def test_what_erasure_leaves_is_still_sealed(sentinel, admin, decision, edit):
    ok(await admin.delete("/memories/POL-1"))
    assert await problems(sentinel) == []

    await edit("UPDATE decisions SET answer = replace(answer, 'out of', 'into')")
    await edit("UPDATE memories SET text = 'Back again.' WHERE id = 'POL-1' AND version = 2")

    assert {problem.partition(" was altered")[0] for problem in await problems(sentinel)} == {
        "memory POL-1 version 2",
        f"decision {decision['id']}",
    }


async def rehash(sentinel):
    """What a careful forger does after an edit."""
    head, fields = "", ", ".join(Event.__struct_fields__)
    rows = await sentinel.sql(f"SELECT {fields} FROM events WHERE namespace = $1 ORDER BY number")
    for row in rows:
        head = event_hash("acme", head, Event(**row))
        sql = "UPDATE events SET hash = $3 WHERE namespace = $1 AND number = $2"
        await sentinel.sql(sql, row["number"], head)
    sql = "UPDATE namespaces SET head_hash = $2, event_count = $3 WHERE name = $1"
    await sentinel.sql(sql, head, len(rows))


@pytest.mark.parametrize(
    ("statement", "detail"),
    [
        ("UPDATE events SET actor = 'someone' WHERE number = 2", "another hash"),
        (
            "DELETE FROM events WHERE subject = 'LAST'; DELETE FROM memories WHERE id = 'LAST'",
            "ends",
        ),
    ],
)
async def test_a_forged_chain_fails_only_against_a_checkpoint(
    sentinel, admin, edit, statement, detail
):
    early = ok(await admin.get("/checkpoint"))
    await admin.write({"text": "First."}, {"id": "LAST", "text": "Last."})
    kept = {"checkpoint": ok(await admin.get("/checkpoint"))}
    assert ok(await admin.post("/verify", json={"checkpoint": early}))["ok"]
    assert ok(await admin.post("/verify", json=kept))["ok"]

    await edit(statement)
    await rehash(sentinel)

    assert ok(await admin.post("/verify"))["ok"]
    (problem,) = ok(await admin.post("/verify", json=kept))["problems"]
    assert problem["fault"] == "rewritten"
    assert detail in problem["detail"]


async def test_a_checkpoint_of_another_namespace_proves_nothing(sentinel, admin):
    other = ok(await (await sentinel.user("admin", namespace="other")).get("/checkpoint"))

    assert "no head" in refused(await admin.post("/verify", json={"checkpoint": other}), 422)


async def test_the_commands_cover_every_namespace(sentinel, decision, command, edit, tmp_path):
    await sentinel.user("admin", namespace="other")
    kept = tmp_path / "checkpoint.json"
    kept.write_text(command("checkpoint"))
    assert command("verify", "--checkpoint", kept).count("verified") == 2

    await edit("UPDATE memories SET text = 'Edited.' WHERE id = 'HR-1'")
    await edit("DELETE FROM namespaces WHERE name = 'other'")

    done = command.run("verify", "--checkpoint", kept, "--json")
    assert done.returncode == 1
    assert done.stderr.startswith("sentinel: In acme, memory HR-1 version 1 was altered")
    gone = json.loads(done.stdout)["namespaces"][1]
    assert (gone["namespace"], gone["problems"][0]["fault"]) == ("other", "removed")
    kept.write_text("{}")
    assert "is not a checkpoint" in command.fails("verify", "--checkpoint", kept)
