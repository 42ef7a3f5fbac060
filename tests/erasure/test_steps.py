"""A large erasure goes in steps, and its report is kept."""

from contextlib import asynccontextmanager

import pytest

from sentinel.db.jobs import RetryLaterError, waiting_jobs
from sentinel.erasure import eraser
from sentinel.erasure.eraser import FINISH_JOB
from sentinel.schemas.caller import Caller
from tests.support.harness import NAMESPACE, ok, refused
from tests.support.ledger import MARKER, problems
from tests.support.model import assessment, history_shown

SECRET = {
    "id": "INC-1",
    "text": f"The contractor {MARKER} copied payroll records to a private laptop.",
    "category": "incident",
    "risk_level": "HIGH",
}


@pytest.fixture
async def cited(admin, asker, monkeypatch):
    monkeypatch.setattr(eraser, "DECISIONS_AT_ONCE", 2)
    await admin.write(SECRET)
    asked = [await asker.ask(f"Should contractor {n} copy payroll records?") for n in range(6)]
    assert all(MARKER in one["summary"] for one in asked)
    return [one["id"] for one in asked]


def between_steps(monkeypatch, journal, act):
    """Run `act` before each of an erasure's changes but the first."""
    change, steps = journal.change, []

    @asynccontextmanager
    async def interleaved(namespace, actor):
        if actor == "admin" and steps.append(actor) is None and len(steps) > 1:
            await act()
        async with change(namespace, actor) as opened:
            yield opened

    monkeypatch.setattr(journal, "change", interleaved)


async def test_questions_are_answered_between_steps_and_lose_the_words_too(
    cited, sentinel, admin, asker, holders, monkeypatch
):
    meanwhile = []

    async def ask():
        meanwhile.append(await asker.ask(f"Should we copy payroll records {len(meanwhile)} times?"))
        assert await problems(sentinel) == []

    between_steps(monkeypatch, sentinel.services.journal, ask)

    report = ok(await admin.delete("/memories/INC-1"))

    assert len(meanwhile) == 2
    assert [one["id"] for one in report["decisions"]] == cited + [one["id"] for one in meanwhile]
    assert await holders() == set()
    assert await problems(sentinel) == []


async def test_a_job_finishes_an_erasure_whose_process_stopped(
    cited, sentinel, admin, holders, monkeypatch
):
    async def stop():
        raise ConnectionAbortedError

    services = sentinel.services
    with monkeypatch.context() as patch, pytest.raises(ConnectionAbortedError):
        between_steps(patch, services.journal, stop)
        await services.eraser.memory(Caller.operator(NAMESPACE, "admin"), "INC-1")
    [stopped] = await admin.items("/erasures")
    assert stopped["finished"] is False
    async with services.database.transaction(NAMESPACE) as transaction:
        assert FINISH_JOB in dict(await waiting_jobs(transaction))
    with pytest.raises(RetryLaterError):
        await services.eraser.finish(NAMESPACE, stopped["id"])

    sentinel.clock.advance(minutes=2)
    await services.eraser.finish(NAMESPACE, stopped["id"])

    [report] = await admin.items("/erasures")
    assert (report["finished"], [one["id"] for one in report["decisions"]]) == (True, cited)
    assert await holders() == set()
    assert await problems(sentinel) == []


async def test_a_report_can_be_fetched_again(cited, sentinel, admin, command):
    first = ok(await admin.delete(f"/decisions/{cited[-1]}"))
    ok(await admin.delete("/memories/INC-1?dry_run=true"))
    second = ok(await admin.delete("/memories/INC-1"))
    auditor = await sentinel.user("auditor", scopes=["*"])

    assert (second["kind"], second["record_id"], second["erased_by"]) == (
        "memory",
        "INC-1",
        "admin",
    )
    assert ok(await auditor.get(f"/erasures/{first['id']}")) == first
    assert await auditor.items("/erasures") == [second, first]
    assert await auditor.items("/erasures", record_id="INC-1") == [second]
    assert f"Report: {second['id']}" in command("erase", "-n", "acme", "--report", second["id"])
    refused(await (await sentinel.user("auditor", name="site")).get("/erasures"), 403)
    refused(await admin.get("/erasures/none"), 404)


async def test_a_question_is_answered_though_each_step_erases_some_of_its_history(
    model, admin, asker
):
    """The model is slow, so whatever precedent it was shown is gone by the time it answers."""
    await admin.write(SECRET)
    model.says(assessment(risk_level="HIGH"))
    for number in range(6):
        await asker.ask(f"Should contractor {number} copy payroll records?")

    async def erase_what_it_saw(request):
        for memory_id in [one for one in history_shown(request) if one != "INC-1"][:1]:
            ok(await admin.delete(f"/memories/{memory_id}"))
        return assessment()

    model.says(erase_what_it_saw)

    answered = await asker.ask("Should a contractor copy payroll records?")

    assert "INC-1" in [entry["id"] for entry in answered["history"]]
