"""What `sentinel client` writes, as a team that bundles or uses TypeScript meets it."""

import gzip
import re
import shutil

from sentinel.api.browser.files import browser_files
from sentinel.api.browser.operations import camel_case
from sentinel.api.router import all_endpoints
from sentinel.demo.example import EXAMPLES
from tests.support.command import Command
from tests.support.frontend import INCIDENT, QUESTION, QUOTE
from tests.support.listening import listening
from tests.support.model import citing_history

USES_OF_TYPES = """
import { type Decision, Sentinel, SentinelError } from "./client.js";
import "./decision.js";
const sentinel = new Sentinel({ tokenUrl: "/token" });
const decision: Decision = await sentinel.ask({ question: "?", facts: { a: 1 } });
const next: string | null = (await sentinel.listMemories({ limit: 1 })).next_cursor;
document.createElement("sentinel-decision").decision = decision;
const isConflict = (error: unknown) => error instanceof SentinelError && error.code === "conflict";
// @ts-expect-error
sentinel.ask({});
// @ts-expect-error
sentinel.ask({ question: "?", topK: 3 });
// @ts-expect-error
sentinel.listDecisions({ risk_level: "SEVERE" });
// @ts-expect-error
decision.citations[0].occurred_at.length;
"""


def test_the_client_and_the_component_stay_under_12_kb_gzipped():
    modules = [browser_files()[name].encode() for name in ("client.js", "decision.js")]
    assert sum(len(gzip.compress(module, 6)) for module in modules) < 12_000


async def test_the_command_writes_what_is_served_and_spares_other_files(sentinel, tmp_path):
    folder = tmp_path / "new" / "vendor"
    for _ in range(2):
        Command()("client", folder)
    for name in browser_files():
        assert (folder / name).read_bytes() == (await sentinel.anonymous.get(f"/v1/{name}")).content

    (folder / "client.js").write_text("// Our own client.")
    assert "client.js exists" in Command().fails("client", folder)
    assert (folder / "client.js").read_text() == "// Our own client."


async def test_the_example_type_checks_and_runs(deno, tmp_path, model, sentinel, admin, asker):
    await admin.write(INCIDENT)
    model.says(citing_history(risk_level="HIGH", outcome="proceed"))
    shutil.copy(EXAMPLES / "ask.ts", tmp_path)

    async with listening(sentinel.app) as url:
        printed = await deno(
            *("run", "--check=all", "--allow-net=127.0.0.1", "--allow-env", "ask.ts", QUESTION),
            SENTINEL_URL=url,
            SENTINEL_KEY=asker.key,
        )

    assert printed.startswith(f"Recalled: INC-2041\nproceed, HIGH: Go ahead.\n[INC-2041] {QUOTE}")
    assert printed.endswith(f"Awaiting review: {QUESTION}\n")


async def test_the_types_catch_mistakes_and_name_every_method_there_is(deno, tmp_path):
    (tmp_path / "uses.ts").write_text(USES_OF_TYPES)
    (tmp_path / "deno.json").write_text('{"compilerOptions": {"lib": ["dom", "esnext"]}}')
    await deno("check", "--all", "uses.ts")

    methods = await deno(
        "eval",
        """import { Sentinel } from "./client.js";
        console.log(Object.keys(new Sentinel({ url: "", token: "none" })).join(" "))""",
    )

    declared = re.findall(r"(?m)^  (\w+)\(.*CallOptions", browser_files()["client.d.ts"])
    assert methods.split() == declared
    assert {camel_case(one.route.__name__) for one in all_endpoints()} < set(declared)
