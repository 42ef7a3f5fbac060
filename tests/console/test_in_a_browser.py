import asyncio
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from sentinel.background import running_in_background
from tests.support.browser import chromium, prefer_colour_scheme
from tests.support.console import link_for, listener, serving
from tests.support.desk import RENEWAL, every_page, fill_desk
from tests.support.frontend import HeldReply
from tests.support.model import assessment, citation
from tests.support.oidc import local_provider, provider_settings

FAULTS = Path(__file__).with_name("page_faults.js").read_text()


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


@pytest.fixture
async def url(sentinel):
    listening, address = listener()
    async with serving(sentinel, listening):
        yield address


def find(browser, selector):
    return browser.find_element("css selector", selector)


def wait_for(browser, text):
    script = "return document.readyState == 'complete' && document.body.innerText"
    WebDriverWait(browser, 30, 0.05).until(lambda _: text in (browser.execute_script(script) or ""))


def press(browser, *keys):
    ActionChains(browser, duration=0).send_keys(*keys).perform()


def follow(browser, link):
    browser.get(link)
    find(browser, "#continue").click()
    WebDriverWait(browser, 30, 0.05).until(lambda _: "/sign-in" not in browser.current_url)


async def test_a_reviewer_works_the_queue_by_keyboard(browser, sentinel, model, url):
    desk = await fill_desk(sentinel, model)

    def work():
        browser.get(f"{url}/console")
        press(browser, desk.reviewer.key, Keys.ENTER)
        wait_for(browser, "The riskiest first")
        press(browser, "j", "j", "k", Keys.ENTER)
        wait_for(browser, "Rejected citations")
        press(browser, "j")
        wait_for(browser, "Also open on this matter")
        find(browser, f"[name=repeat-{desk.renewals[2]}]").click()
        press(browser, "a", "Acme jacked up its controls.", Keys.ESCAPE, "j")
        assert find(browser, "h1").text == RENEWAL
        find(browser, "#rationale").send_keys(Keys.CONTROL, Keys.ENTER)
        wait_for(browser, "Reopened: what changed")

    await asyncio.to_thread(work)

    reviews = [(await desk.admin.decision(one))["review"] for one in desk.renewals]
    assert [review["status"] for review in reviews] == ["approved", "approved", "pending"]
    assert reviews[0]["rationale"] == "Acme jacked up its controls."


async def test_every_page_is_legible_light_and_dark_and_fits_a_phone(browser, sentinel, model, url):
    desk, link = await fill_desk(sentinel, model), await link_for(sentinel, "admin")
    phone = {"width": 340, "height": 700, "deviceScaleFactor": 1, "mobile": False}

    def look():
        browser.get_log("browser")
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        follow(browser, url + link)
        faults = {}
        for path in [*every_page(desk), "sign-in"]:
            browser.get(f"{url}/console/{path}")
            for scheme in ("light", "dark"):
                prefer_colour_scheme(browser, scheme)
                faults[path, scheme] = browser.execute_script(FAULTS)
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        assert {where: found for where, found in faults.items() if found} == {}
        assert browser.get_log("browser") == []

    await asyncio.to_thread(look)


async def test_a_quote_after_an_emoji_is_marked_and_markup_is_inert(
    browser, sentinel, model, admin, url
):
    quote = "Two unencrypted laptops were stolen"
    await admin.write({"id": "INC-1", "text": f"🚨🚨 <b>Alert</b>: {quote} from a car."})
    model.says(assessment(citations=[citation("INC-1", quote)]))
    question = "Were unencrypted laptops stolen? <img src=x onerror=alert(1)>"
    link = await link_for(sentinel, "reviewer")

    def ask():
        follow(browser, f"{url}{link}&next=/console/ask")
        find(browser, "[name=question]").send_keys(question, Keys.CONTROL, Keys.ENTER)
        wait_for(browser, "A trial.")
        assert (find(browser, "h1").text, find(browser, "mark").text) == (question, quote)
        assert not browser.find_elements("css selector", "main img, main b")

    await asyncio.to_thread(ask)


async def test_an_import_shows_its_progress_until_it_is_done(browser, sentinel, url, tmp_path):
    file = tmp_path / "incidents.csv"
    file.write_text("id,date,title\nA-1,2026-01-20,The backup failed\n")
    link = await link_for(sentinel, "writer")

    def upload():
        follow(browser, f"{url}{link}&next=/console/imports")
        find(browser, "[type=file]").send_keys(str(file))
        find(browser, "main button").click()
        wait_for(browser, "The backup failed")
        find(browser, "#start button").click()
        wait_for(browser, "Queued")

    await asyncio.to_thread(upload)
    async with running_in_background(sentinel.services):
        await asyncio.to_thread(wait_for, browser, "See the memories")


async def test_a_typed_rationale_outlasts_assigning_and_an_expired_sign_in(
    browser, sentinel, model, url
):
    desk = await fill_desk(sentinel, model)

    def work():
        browser.get(f"{url}/console/sign-in?next=/console/decisions/{desk.invented}")
        press(browser, desk.reviewer.key, Keys.ENTER)
        wait_for(browser, "Your verdict")
        press(browser, "r", "It cites nothing real.")
        find(browser, "[name=assignee]").submit()
        wait_for(browser, "The assignment is saved.")
        assert find(browser, "#rationale").get_property("value") == "It cites nothing real."

        sentinel.clock.advance(hours=13)
        find(browser, "#verdict button:last-child").click()
        wait_for(browser, "Sign in")
        press(browser, desk.reviewer.key, Keys.ENTER)
        wait_for(browser, "Your verdict")
        find(browser, "#verdict button:last-child").click()
        wait_for(browser, "Your verdict is recorded.")
        assert find(browser, "#rationale").get_property("value") == ""

    await asyncio.to_thread(work)

    review = (await desk.admin.decision(desk.invented))["review"]
    assert (review["status"], review["rationale"]) == ("rejected", "It cites nothing real.")


async def test_a_stopped_submit_can_be_sent_again_and_asks_once(
    browser, sentinel, model, admin, url
):
    model.says(held := HeldReply())
    await asyncio.to_thread(follow, browser, url + await link_for(sentinel, "asker"))
    await asyncio.to_thread(browser.get, f"{url}/console/ask")
    twice = """
        const ask = document.querySelector("[name=for_real]");
        ask.form.question.value = "Should we renew Acme?";
        ask.click();
        setTimeout(() => window.stop(), 300);
        setTimeout(() => ask.click(), 1300);
    """
    asking = asyncio.create_task(asyncio.to_thread(browser.execute_script, twice))
    await asyncio.wait_for(held.asked.wait(), 30)
    await asyncio.sleep(1.5)
    held.release()
    await asking

    await asyncio.to_thread(wait_for, browser, "Your question is logged.")
    assert [one["trial"] for one in await admin.items("/decisions")] == [False]


async def test_signing_in_through_the_provider(browser, start):
    listening, url = listener()
    groups = {"risk": {"namespace": "acme", "roles": ["reviewer"]}}

    def sign_in():
        browser.get(f"{url}/console/overview")
        find(browser, "#provider").click()
        wait_for(browser, "Authorize")
        find(browser, "input[name=sub]").send_keys("u1", Keys.ENTER)
        wait_for(browser, "Risk over time")
        assert find(browser, ".account strong").text == "lead@acme.test"
        assert "sentinel" not in browser.execute_script("return document.cookie")

    with local_provider() as provider:
        provider.add_person("u1", email="lead@acme.test", email_verified=True, groups=["risk"])
        sentinel = await start(**provider_settings(provider, url, groups))
        await sentinel.services.journal.create_namespace("acme")
        async with serving(sentinel, listening):
            await asyncio.to_thread(sign_in)
