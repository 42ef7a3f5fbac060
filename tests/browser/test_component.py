"""<sentinel-decision> in Chromium, on a second origin, under a strict CSP, with a token."""

import asyncio

import httpx
from selenium.webdriver import Keys

from tests.support.browser import prefer_colour_scheme
from tests.support.frontend import ADVICE, INCIDENT, QUESTION, QUOTE, HeldReply
from tests.support.harness import ok
from tests.support.model import assessment, citation, citing_history

FOCUSED = "return root.activeElement?.innerText || root.activeElement?.ariaLabel"
ANNOUNCED = "return root.querySelector('[role=status]').textContent"
OPEN_ALL = "for (const one of root.querySelectorAll('details')) one.open = true;"


async def ask(tab, question=QUESTION):
    await tab.run("await element.ask(given.question)", question=question)
    return await tab.text()


async def passages(tab):
    """Each quoted passage, and the part of it that is highlighted."""
    return await tab.run(
        """return [...root.querySelectorAll("blockquote")].map((passage) =>
          [passage.textContent, passage.querySelector("mark")?.textContent])"""
    )


async def test_the_keyboard_alone_asks_opens_a_citation_and_gives_feedback(tab, model, sentinel):
    model.says(held := HeldReply(ADVICE))

    await tab.press(Keys.TAB, QUESTION, Keys.ENTER, Keys.ENTER)
    await tab.run("await until(() => root.querySelector('li'))")
    assert QUOTE in await tab.reaches("loading")
    await tab.screenshot("loading")
    held.release()
    shown = await tab.reaches("decided")

    order = [QUESTION, "No, don't go ahead", "A reviewer has been asked", QUOTE, "Don't, until"]
    assert sorted(order, key=shown.index) == order
    announced = await tab.run(ANNOUNCED)
    assert announced.startswith("No, don't go ahead.") and ADVICE["recommendation"] in announced
    assert "High risk" not in shown
    await tab.screenshot("decided")
    await tab.press(Keys.TAB, Keys.TAB, Keys.ENTER)
    for part in ("High risk", "Awaiting review", "data residency", *ADVICE["tradeoffs"]):
        assert part in await tab.text()
    assert [marked for _, marked in await passages(tab)] == [QUOTE]

    tree = await asyncio.to_thread(tab.driver.execute_cdp_cmd, "Accessibility.getFullAXTree", {})
    controls = ("button", "textbox", "DisclosureTriangle")
    named = [one["name"]["value"] for one in tree["nodes"] if one["role"]["value"] in controls]
    assert len(named) == 9 and all(named)

    await tab.press(Keys.TAB, Keys.TAB, "It missed the audit.", Keys.TAB, Keys.TAB)
    assert await tab.run(FOCUSED) == "Not useful"
    await tab.press(Keys.ENTER)
    await tab.run("await until(() => !root.querySelector('footer input'))")
    assert "Thank you" in await tab.run(FOCUSED)
    ((feedback,),) = await sentinel.sql("SELECT feedback FROM feedback WHERE namespace = $1")
    assert '"useful":false,"note":"It missed the audit."' in feedback
    assert len(model.requests) == 1
    assert tab.driver.get_log("browser") == []


async def test_it_says_what_is_remembered_and_for_how_long(tab, model, admin):
    ok(await admin.patch("/settings", json={"ttl_days": {"decision": 90}}))
    model.says(citing_history(), ADVICE)

    assert "It is not remembered for later questions." in await ask(tab)
    await ask(tab)
    await tab.run(f"await until(() => root.textContent.includes('Every question')); {OPEN_ALL}")

    shown = await tab.text()
    assert "It is remembered for later questions for 90 days." in shown
    assert all(line in shown for line in ok(await admin.get("/retention"))["statements"])


async def test_it_shows_the_recurrence_note_once_and_follows_review(tab, model, asker, reviewer):
    model.says(ADVICE)
    for _ in range(3):
        await ask(tab)
    third, second, _ = await asker.items("/decisions")
    await tab.run(OPEN_ALL)
    shown = await tab.text()
    assert shown.count(third["recurrence"]["note"]) == 1
    prefer_colour_scheme(tab.driver, "dark")
    await tab.screenshot("recurrence-dark")

    correction = {"risk_level": "CRITICAL", "recommendation": "End the contract."}
    correction["summary"] = "It broke the terms."
    await reviewer.review(third["id"], "correct", "It happened twice.", correction=correction)
    await reviewer.review(second["id"], "reject", "It is out of date.")
    show = """element.setAttribute("decision-id", given.id);
        await until(() => element.decision?.review.by && element.decision.id === given.id)"""

    await tab.run(show, id=third["id"])
    await tab.run(OPEN_ALL)
    shown = await tab.text()
    await tab.screenshot("corrected-dark")
    for part in ("Critical risk", "End the contract.", "Corrected by risk-lead", "twice."):
        assert part in shown
    assert ADVICE["recommendation"] not in shown
    assert ADVICE["summary"] not in shown and "It broke the terms." in shown
    await tab.run(show, id=second["id"])
    assert "Rejected by risk-lead" in await tab.text()
    assert "Not decided: this is not a yes. Rejected" in await tab.run(ANNOUNCED)


async def test_a_warning_is_shown_and_announced_before_the_advice(tab, model):
    model.says(ADVICE | {"summary": QUOTE.replace("11 days", "2 days")})

    shown = await ask(tab)

    warning, *_ = await tab.run("return element.decision.warnings")
    for told in (shown, await tab.run(ANNOUNCED)):
        assert told.index(warning["detail"]) < told.index(ADVICE["recommendation"])


async def test_a_model_failure_and_no_history_look_nothing_alike(tab, model):
    model.says(httpx.Response(400))
    await ask(tab)

    failed = await tab.reaches("error")
    await tab.screenshot("error")
    assert "The model failed" in await tab.run(
        "return root.querySelector('[role=alert]').innerText"
    )
    assert "risk" not in failed and "SENTINEL_" not in failed
    model.says(citing_history())
    await tab.run("root.querySelector('article button').click()")
    await tab.reaches("decided")

    model.says(assessment(risk_level="UNKNOWN", recommendation="Ask the office manager."))
    await ask(tab, "Should we paint the kitchen yellow?")
    assert "No related history" in await tab.reaches("no-history")
    await tab.screenshot("no-history")


async def test_errors_are_worded_for_the_asker_and_the_cause_goes_to_the_page(tab, site):
    listen = "element.addEventListener('sentinel-error', (event) => window.cause = event.detail)"
    site.signed_in = None
    await tab.run(listen)
    assert "You aren't signed in any more" in await ask(tab)
    assert await tab.run("return cause.detail") == "/token gave no token (401)."

    site.signed_in = "user-17"
    await tab.open(site.url.replace("127.0.0.1", "localhost"))
    await tab.run(listen)
    assert "It may have been logged" in await ask(tab)
    assert "doesn't allow this page's origin" in await tab.run("return cause.detail")


async def test_an_undetermined_answer_never_looks_like_a_yes(tab, model):
    model.says(assessment(outcome="proceed", recommendation="Go ahead.", conditions=["Be brief."]))

    shown = await ask(tab)

    assert "Not decided: this is not a yes" in shown
    for told in (shown, await tab.run(ANNOUNCED)):
        assert "Go ahead" not in told and "Be brief" not in told


async def test_the_rule_is_shown_with_its_title_heading_and_lead_in(tab, model, admin):
    text = (
        "## Storage\n\nVendors must not:\n\n- store **EU customer records** abroad\n- resell data"
    )
    await admin.write({"id": "POL-1", "title": "Vendor policy", "text": text, "category": "policy"})
    claim = "Vendors must not store EU customer records abroad."
    cited = citation("POL-1", "store EU customer records abroad") | {"claim": claim}
    model.says(ADVICE | {"summary": claim, "citations": [cited]})

    shown = await ask(tab)

    await tab.screenshot("rule")
    assert "Vendor policy › Storage" in shown
    assert "Vendors must not: store EU customer records abroad" in shown


async def test_markup_anywhere_stays_text(tab, model, admin):
    markup = '<img src=x onerror="document.title=1"><b>bold</b>'
    memory = {"text": f"{QUOTE} {markup}", "source": "javascript:document.title=1"}
    memory["title"] = markup
    await admin.write(INCIDENT | memory)
    texts = {"summary": markup, "recommendation": markup, "tradeoffs": [markup]}
    model.says(citing_history(**texts, governance_flags=["<i>flag</i>"]))

    await ask(tab, f"{QUESTION} {markup}")
    await tab.run(OPEN_ALL)

    shown = await tab.text()
    assert shown.count(markup) >= 6
    assert memory["source"] in shown
    assert await tab.run("return root.querySelectorAll('img, b, i, a').length") == 0
    assert tab.driver.get_log("browser") == []


async def test_a_quote_is_highlighted_after_an_emoji_in_a_short_and_a_long_text(tab, model, admin):
    short = f"🚨👩‍💻 {QUOTE} 🔥"
    await admin.write(INCIDENT | {"text": short, "source": "https://tracker.example/INC-2041"})
    model.says(assessment(citations=[citation("INC-2041", QUOTE)]))
    await ask(tab)
    ((clause, marked),) = await passages(tab)
    assert marked == QUOTE and clause in short
    assert (
        await tab.run("return root.querySelector('a').href") == "https://tracker.example/INC-2041"
    )

    filler = "\n\n".join(f"🍞 Menu {day} had soup, bread and a salad." for day in range(60))
    await admin.write(INCIDENT | {"text": f"{filler}\n\n🚨 {QUOTE}"})
    model.says(assessment(citations=[citation("INC-2041", QUOTE)]))
    await ask(tab)

    assert [marked for _, marked in await passages(tab)] == [QUOTE]


async def test_stopping_moving_or_re_rendering_never_asks_twice(tab, model, asker):
    model.says(held := HeldReply())
    await tab.run(
        """element.setAttribute("question", given.question);
        element.options = { facts: { region: "eu-west-1" } };
        await until(() => root.querySelector("li"));
        document.body.append(element);
        root.querySelector("article button").click()""",
        question=QUESTION,
    )
    await tab.reaches("stopped")
    held.release()

    await tab.run("root.querySelector('article button').click()")
    await tab.reaches("decided")
    await tab.run(
        "element.setAttribute('question', given.q); document.body.append(element)", q=QUESTION
    )

    assert await tab.run("return element.getAttribute('state')") == "decided"
    (decision,) = await asker.items("/decisions")
    assert decision["facts"] == {"region": "eu-west-1"}


async def test_a_slow_answer_never_replaces_a_later_one(tab, model, sentinel):
    model.says(held := HeldReply(), assessment(recommendation="The later answer."))
    await tab.run("element.ask(given.question)", question=QUESTION)
    await asyncio.wait_for(held.asked.wait(), 30)

    await ask(tab, "Should we keep Acme?")
    held.release()
    await sentinel.app.state.admission.drain()

    await tab.run(OPEN_ALL)
    assert "The later answer." in await tab.text()


async def test_it_follows_the_pages_colour_scheme_and_properties(tab):
    background = "return getComputedStyle(element).backgroundColor"
    assert await tab.run(background) == "rgb(255, 255, 255)"
    prefer_colour_scheme(tab.driver, "dark")
    assert await tab.run(background) == "rgb(23, 27, 35)"
    await tab.run("document.body.style.setProperty('--sentinel-surface', 'rgb(1, 2, 3)')")
    assert await tab.run(background) == "rgb(1, 2, 3)"
