import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.support.command import SENTINEL, environment
from tests.support.servers import free_port

TUTORIAL = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text()
STEP = re.compile(r"```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.DOTALL)
END_OF_STEP = "== end of step =="


def test_the_tutorial_runs_and_prints_what_it_says(database_url, tmp_path):
    steps = STEP.findall(TUTORIAL.replace("8000", str(free_port())))
    script = "".join(f"{commands}echo; echo '{END_OF_STEP}'\n" for commands, _ in steps)
    path = f"{Path(SENTINEL).parent}{os.pathsep}{os.environ['PATH']}"

    with subprocess.Popen(
        ["bash", "-ec", script],
        cwd=tmp_path,
        env=environment(database_url=database_url) | {"PATH": path, "COLUMNS": "200"},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as shell:
        try:
            printed = shell.communicate(timeout=240)[0]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)

    assert shell.returncode == 0, printed
    for (_, expected), output in zip(steps, printed.split(END_OF_STEP)[:-1], strict=True):
        assert [line for line in expected.splitlines() if line not in output] == [], output
