"""Every example at /docs runs as pasted, after the set-up that the page gives."""

import asyncio
import html
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.browser import chromium
from tests.support.command import SENTINEL, environment
from tests.support.listening import listening, noting_statuses
from tests.support.webhooks import keep_webhooks_in


@pytest.fixture
async def sentinel(start):
    """With one connection, a route that took a second while it held the first would time out."""
    return await start(database_pool_size=1)


@pytest.fixture
async def served(sentinel, monkeypatch):
    """The server's address, and every status that it has given."""
    keep_webhooks_in(monkeypatch)
    statuses = []

    def note(scope, status):
        statuses.append((status, scope["method"], scope["path"]))

    async with listening(noting_statuses(sentinel.app, note)) as url:
        yield url, statuses


async def examples_in(sentinel, language):
    """The set-up, and each operation's example."""
    page = (await sentinel.anonymous.get("/docs")).text
    blocks = re.findall(rf'<pre class="(?:set-up )?{language}">(.*?)</pre>', page, re.DOTALL)
    set_up, *examples = map(html.unescape, blocks)
    return set_up, examples


def failures(statuses):
    return [one for one in statuses if one[0] >= 300]


@pytest.mark.skipif(not shutil.which("jq"), reason="Needs jq, as the examples do.")
async def test_every_shell_example_runs(sentinel, served, database_url, tmp_path):
    (url, statuses), (set_up, examples) = served, await examples_in(sentinel, "shell")
    variables = environment(database_url=database_url) | {"SENTINEL": url}
    variables["PATH"] = f"{Path(SENTINEL).parent}{os.pathsep}{variables['PATH']}"
    script = "\n".join([set_up, *examples])

    done = await asyncio.to_thread(
        subprocess.run, ["bash", "-ec", script], env=variables, cwd=tmp_path, capture_output=True
    )

    assert done.returncode == 0, done.stderr
    assert failures(statuses) == []
    assert len(statuses) == script.count("curl ") > 60


@pytest.mark.slow
async def test_every_javascript_example_runs_in_the_page_s_own_console(sentinel, served):
    (url, statuses), (set_up, examples) = served, await examples_in(sentinel, "javascript")
    admin = await sentinel.user("admin", name="risk-lead", namespace="sandbox")
    asker = await sentinel.user("asker", name="web-app", namespace="sandbox")
    answers = f"window.prompt = (name) => name == 'KEY' ? '{admin.key}' : '{asker.key}';"

    def paste():
        with chromium() as browser:
            browser.get(f"{url}/docs")
            for code in [answers, set_up, *examples]:
                typed = {"expression": code, "replMode": True, "awaitPromise": True}
                result = browser.execute_cdp_cmd("Runtime.evaluate", typed)
                assert "exceptionDetails" not in result, (code, result)

    await asyncio.to_thread(paste)

    assert failures(statuses) == []
    assert len(statuses) > len(examples) > 50
