"""One question is one record, and its asker can come back to it."""

import asyncio

import pytest

from tests.support.frontend import ADVICE, QUESTION, HeldReply
from tests.support.model import citing_history
from tests.support.site import cut_short

RETURN_TO_TAB = "document.dispatchEvent(new Event('visibilitychange'));"
CORRECTION = {"outcome": "proceed", "conditions": ["Keep it in Frankfurt."], "summary": "Mended."}


async def shows(tab, words):
    await tab.run("await until(() => root.textContent.includes(given.words))", words=words)
    return await tab.text()


async def test_a_verdict_shows_when_it_comes_and_after_a_reload(tab, model, asker, reviewer):
    model.says(ADVICE)
    await tab.submit(QUESTION)
    await tab.reaches("decided")
    (decision,) = await asker.items("/decisions")

    await reviewer.review(decision["id"], "correct", "Acme has moved.", correction=CORRECTION)
    await tab.run(RETURN_TO_TAB)

    assert "Keep it in Frankfurt." in await shows(tab, "Yes, on conditions")
    await tab.reload()
    assert "Corrected by risk-lead" in await tab.reaches("decided")
    await tab.click("My questions")
    await shows(tab, " · Yes, on conditions")
    await tab.screenshot("my-questions")


@pytest.mark.parametrize("retry", ["twice", "stop", "reload", "reload and retype"])
async def test_however_it_is_retried_a_question_is_one_record(tab, model, asker, retry):
    model.says(held := HeldReply())
    await tab.submit(QUESTION)
    await asyncio.wait_for(held.asked.wait(), 30)

    if retry == "stop":
        await tab.click("Stop")
    elif retry.startswith("reload"):
        await tab.reload()
    if retry != "reload":
        await tab.submit(QUESTION)
    held.release()

    assert QUESTION in await tab.reaches("decided")
    await tab.click("Ask")
    assert len(await asker.items("/decisions")) == len(model.requests) == 1


async def test_asking_a_reviewer_is_recorded_once_though_its_reply_is_lost(
    tab, model, gateway, sentinel, asker
):
    model.says(citing_history(risk_level="MEDIUM"))
    await tab.submit(QUESTION)
    await shows(tab, "Every question")
    gateway.faults += [cut_short(stays_open=False)] * 3

    await tab.click("Ask a reviewer")
    await shows(tab, "No answer arrived")
    await tab.click("Ask a reviewer")

    assert "A reviewer has been asked" in await shows(tab, "That was recorded")
    assert len(await sentinel.sql("SELECT FROM feedback WHERE namespace = $1")) == 1


async def test_a_follow_up_continues_the_question_on_show(tab, model, asker):
    model.says(ADVICE)
    await tab.submit(QUESTION)
    await tab.click("Ask a follow-up")
    await tab.submit("And if Acme encrypts the records?")
    await tab.run("await until(() => element.decision?.follows)")
    await tab.submit("Should we keep Acme?")
    await tab.run("await until(() => element.decision?.question.endsWith('keep Acme?'))")

    third, second, first = await asker.items("/decisions")
    assert (second["follows"], third["follows"]) == (first["id"], None)


async def test_the_next_person_to_sign_in_asks_as_themselves_and_sees_nothing_of_the_last(
    tab, site, model, asker
):
    model.says(ADVICE)
    await tab.submit(QUESTION)
    await tab.reaches("decided")
    assert "Acme" not in await tab.run("return JSON.stringify(sessionStorage)")

    site.signed_in = "user-18"
    await tab.run(RETURN_TO_TAB)
    assert await tab.reaches("idle") == ""
    await tab.click("My questions")
    await shows(tab, "You haven't asked anything yet.")
    await tab.submit(QUESTION)
    await tab.reaches("decided")

    assert [one["asked_by"] for one in await asker.items("/decisions")] == ["user-18", "user-17"]


async def test_a_token_source_that_hangs_once_is_called_again(tab, model):
    model.says(ADVICE)
    await tab.run(
        """const tokens = [new Promise(() => {}), fetch("/token", { method: "POST" })];
        const token = async () => (await tokens.shift()).json();
        element.client = new client.Sentinel({ token })"""
    )

    await tab.submit(QUESTION)
    await tab.click("Stop")
    await tab.click("Resume")

    assert "No, don't go ahead" in await tab.reaches("decided")
