import asyncio
import os
import subprocess

import pytest

from tests.support.browser import chromium, prefer_colour_scheme
from tests.support.command import Command
from tests.support.frontend import INCIDENT
from tests.support.listening import listening
from tests.support.model import MODEL_SETTINGS
from tests.support.servers import programs
from tests.support.site import Gateway, Site, Tab


@pytest.fixture(scope="module")
def driver():
    with chromium(900, 1400) as driver:
        driver.set_script_timeout(60)
        yield driver


@pytest.fixture
async def site():
    site = Site()
    async with listening(site.app) as site.url:
        yield site


@pytest.fixture
async def sentinel(start, site, model):
    return await start(cors_origins=site.url, **MODEL_SETTINGS)


@pytest.fixture
def gateway(sentinel):
    return Gateway(sentinel.app)


@pytest.fixture
async def tab(driver, site, gateway, admin, asker):
    """The site's page, open, with one incident on record."""
    await admin.write(INCIDENT)
    async with listening(gateway) as url:
        site.sentinel_url, site.key_holder = url, asker
        prefer_colour_scheme(driver, "light")
        driver.get_log("browser")
        tab = Tab(driver, url)
        await tab.open(site.url)
        yield tab
        await tab.open("about:blank")


@pytest.fixture
def deno(tmp_path):
    Command()("client", tmp_path)

    async def run(*arguments, **variables):
        quiet = {"DENO_DIR": str(tmp_path / "cache"), "DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"}
        done = await asyncio.to_thread(
            subprocess.run,
            [programs("deno=2") / "deno", *arguments],
            cwd=tmp_path,
            env=os.environ | quiet | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
