import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.listening import listening
from tests.support.servers import python_programs

VERSION = "0.29.1"
PROGRAM = Path(__file__).with_name("generated_client_program.py")


@pytest.mark.slow
async def test_openapi_python_client_makes_a_typed_client_that_works(
    sentinel, admin, asker, tmp_path
):
    programs = python_programs(
        f"openapi-python-client-{VERSION}", f"openapi-python-client=={VERSION}"
    )
    paths = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": str(tmp_path)}

    async def run(*command):
        options = {"cwd": tmp_path, "env": os.environ | paths, "capture_output": True, "text": True}
        done = await asyncio.to_thread(subprocess.run, command, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    async with listening(sentinel.app) as url:
        options = ["--url", f"{url}/openapi.json", "--meta", "none", "--fail-on-warning"]
        await run(programs / "openapi-python-client", "generate", *options)
        assert await run(programs / "python", PROGRAM, url, admin.key, asker.key) == "Done.\n"

    their_python = f"--python-executable={programs / 'python'}"
    await run(sys.executable, "-m", "mypy", their_python, "--follow-imports=silent", PROGRAM)
