import gzip
import json
import re
import shlex
import socket
import subprocess
import sys

import httpx
import pytest

from tests.support.live import LiveServer
from tests.support.shared_data import shared_data


def test_help_loads_no_model_or_server_library():
    script = "import sys; from sentinel.cli.main import sentinel; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()

    assert "sentinel.cli.commands.serve" in loaded
    assert not {"onnxruntime", "numpy", "litestar", "uvicorn", "asyncpg", "httpx"} & set(loaded)


async def test_a_key_is_printed_alone_then_listed_and_revoked(command, sentinel):
    printed = command(
        "keys",
        "create",
        "--namespace",
        "acme",
        "--name",
        "app",
        "--role",
        "asker",
        "--role",
        "writer",
        "--scope",
        "hr",
    )
    user = sentinel.bearer(printed.removesuffix("\n"))
    await user.write({"text": "x", "scopes": ["hr"]})

    key_id, *columns = command("keys", "list").split()
    command("keys", "revoke", key_id)

    assert columns == ["acme", "app", "asker,writer", "hr", "active"]
    assert (await user.get("/memories")).status_code == 401


def test_an_import_reports_each_line_and_can_be_run_again(command, tmp_path):
    lines = [
        {"id": "a", "text": "Doors stay \x1b[31mlocked [bold]overnight."},
        {"id": "b", "text": " "},
        {"id": "a", "text": "Other words."},
        {"id": "c", "text": "Windows stay shut.", "supersedes": "nothing"},
    ]
    file = tmp_path / "memories.jsonl.gz"
    file.write_bytes(gzip.compress("\n".join(map(json.dumps, lines)).encode()))

    def imported(*options):
        return json.loads(command("import", file, "--namespace", "acme", "--json", *options))

    assert imported("--dry-run")["sources"][0]["samples"][0]["id"] == "a"
    first, again = imported(), imported()

    assert (first["created"], again["created"], again["updated"], again["unchanged"]) == (
        1,
        0,
        0,
        1,
    )
    assert [one["where"][-6:] for one in first["skipped"]] == ["line 2", "line 3", "line 4"]
    answer = command("ask", "Should doors stay locked overnight?", "--namespace", "acme")
    assert "[bold]overnight" in answer and "\x1b" not in answer


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["ask", "Why?", "--namespace", "nobody"], {}, "no namespace 'nobody'"),
        (["ask", "Why?", "-n", "acme", "--facts", "{"], {}, "facts"),
        (["ask", "Why?"], {}, "--namespace"),
        (["keys", "create", "-n", "a b", "--name", "x", "--role", "asker"], {}, "namespace"),
        (["import", "missing.csv", "-n", "acme"], {}, "missing.csv"),
        (["sweep"], {"policy_ttl_days": "soon"}, "SENTINEL_POLICY_TTL_DAYS"),
        (
            ["sweep"],
            {"database_url": "postgresql://u:hunter2@/db?host=/nowhere"},
            "SENTINEL_DATABASE_URL",
        ),
        (["serve"], {"model_url": "http://127.0.0.1:1/v1"}, "SENTINEL_MODEL"),
    ],
)
def test_a_failure_is_one_line_that_names_its_cause(command, arguments, settings, cause):
    line = command.fails(*arguments, **settings)

    assert cause in line
    assert "hunter2" not in line


def test_serving_on_a_taken_port_says_so(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in command.fails("serve", "--port", taken.getsockname()[1])


def test_the_demo_shows_its_five_things_and_prints_a_curl_command_that_works():
    with LiveServer("demo") as demo:
        shown = " ".join(demo.log.split())
        curl = shlex.split(re.search(r"curl .*", demo.log)[0])
        headers = dict(curl[at + 1].split(": ") for at, flag in enumerate(curl) if flag == "-H")
        answer = httpx.post(curl[1], headers=headers, content=curl[-1], timeout=60).json()
        demo.stop()

        assert demo.process.returncode == 0
    for expected in (
        "fictional",
        'Staff must not: "forward company documents',
        "Verified quote INC-2041",
        "Verified quote INC-1877",
        "assessed twice before",
        "POL-TRAVEL-2024 bears on this",
    ):
        assert expected in shown
    assert answer["citations"][0]["memory_id"] == "POL-ACCESS"


def test_the_contractor_question_quotes_the_relevant_controls(command):
    memories = shared_data("recall/nist-controls/memories.jsonl.gz")
    assert "Created: 1007 " in command("import", memories, "--namespace", "nist")
    question = "Should contractors get remote access without multi-factor authentication?"

    decision = json.loads(command("ask", question, "--namespace", "nist", "--json"))

    assert decision["rejected_citations"] == []
    assert any(
        one["memory_id"].startswith("IA-2") and "multi-factor" in one["quote"].lower()
        for one in decision["citations"]
    )
