"""The examples in docs/agents.md stop an action until a reviewer allows it."""

import asyncio
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.command import SENTINEL, environment
from tests.support.listening import listening

PAGE = (Path(__file__).parents[2] / "docs/agents.md").read_text()


def last_block(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[-1]


GATES = {
    "agent": [sys.executable, "-c", last_block("python")],
    "command": ["sh", "-c", yaml.safe_load(last_block("yaml"))[0]["run"]],
    "curl": ["sh", "-c", last_block("sh")],
}


@pytest.mark.slow
@pytest.mark.parametrize("gate", GATES)
async def test_a_gate_opens_only_on_a_ruling_to_proceed(sentinel, database_url, gate):
    if gate == "curl" and not shutil.which("jq"):
        pytest.skip("Needs jq, as the example does.")
    agent, admin = await sentinel.user("asker"), await sentinel.user("admin")
    variables = environment(database_url=database_url) | {"KEY": agent.key}
    variables["PATH"] = f"{Path(SENTINEL).parent}:{variables['PATH']}"

    async def is_open():
        options = {"env": variables, "capture_output": True, "text": True}
        done = await asyncio.to_thread(subprocess.run, GATES[gate], **options)
        assert "Traceback" not in done.stderr
        return "Deleting" in done.stdout if gate == "agent" else done.returncode == 0

    async with listening(sentinel.app) as url:
        variables["NAMESPACE_URL"] = f"{url}/v1/namespaces/acme"
        assert not await is_open()
        (asked,) = await admin.items("/decisions")
        ruling = {"outcome": "proceed", "recommendation": "Go ahead."}
        await admin.review(asked["id"], "correct", correction=ruling)
        assert await is_open()
