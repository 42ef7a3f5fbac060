"""The example page, and the API reference."""

import re

import httpx
import pytest
from selenium.webdriver import Keys

from tests.support.frontend import QUESTION, QUOTE
from tests.support.live import LiveServer
from tests.support.site import Tab


@pytest.fixture
def demo(database_url):
    with LiveServer("demo", database_url=database_url) as server:
        yield server


async def test_the_demos_page_gives_a_cited_decision_with_no_key_in_it(driver, demo):
    page = re.search(r"browser: (http://127\.0\.0\.1:\d+)", demo.log)[1]
    tab = Tab(driver, demo.url)
    await tab.open(page)

    await tab.press(Keys.TAB, QUESTION, Keys.ENTER)

    await tab.reaches("decided")
    decision = await tab.run("return element.decision")
    await tab.screenshot("example")
    assert (decision["asked_by"], decision["asked_via"]) == ("example-visitor", "demo-app")
    assert any(QUOTE in cited["quote"] for cited in decision["citations"])
    async with httpx.AsyncClient() as http:
        assert "snt_" not in (await http.get(page)).text
        elsewhere = await http.post(f"{page}/token", headers={"Origin": "https://other.example"})
        assert elsewhere.status_code == 403
        assert (await http.post(f"{demo.url}/token")).status_code == 404


async def test_the_reference_is_styled_with_nothing_from_elsewhere(tab):
    await tab.open(f"{tab.sentinel_url}/docs")

    loaded = tab.driver.execute_script("return performance.getEntriesByType('resource')")

    assert [one["name"] for one in loaded] == [f"{tab.sentinel_url}/docs.css"]
    assert tab.driver.get_log("browser") == []
