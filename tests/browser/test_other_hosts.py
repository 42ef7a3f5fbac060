"""The component under real React, and in Firefox."""

import re
from pathlib import Path

from tests.support.browser import firefox
from tests.support.frontend import ADVICE, QUESTION, QUOTE
from tests.support.site import Tab

DOCS = (Path(__file__).parents[2] / "docs" / "frontend.md").read_text()
REACT = "npm:react@19.2.0", "npm:react-dom@19.2.0/client"
MOUNT = f"""
import React from "{REACT[0]}";
import {{ createRoot }} from "{REACT[1]}";
export function mount(question) {{
  const root = createRoot(document.body.appendChild(document.createElement("div")));
  return new Promise((done) =>
    root.render(<Advice question={{question}} facts={{{{ region: "eu" }}}} onDecision={{done}} />));
}}
"""


async def test_the_docs_react_example_sends_its_facts(tab, site, model, deno, tmp_path):
    example = re.search(r"```jsx\n(.*?)```", DOCS, re.DOTALL)[1]
    (tmp_path / "app.jsx").write_text(example + MOUNT)
    site.script = await deno(
        "bundle", "--quiet", "--platform=browser", "app.jsx", DENO_TLS_CA_STORE="system"
    )
    model.says(ADVICE)

    decision = await tab.run("return (await import('/app.js')).mount(given.asked)", asked=QUESTION)

    assert decision["facts"] == {"region": "eu"}
    assert len(model.requests) == 1


async def test_firefox_asks_and_keeps_its_place(tab, site, model):
    model.says(ADVICE)
    with firefox() as driver:
        other = Tab(driver, tab.sentinel_url)
        await other.open(site.url)

        await other.submit(QUESTION)
        shown = await other.reaches("decided")
        await other.reload()

        assert "No, don't go ahead" in shown and QUOTE in shown
        assert QUESTION in await other.reaches("decided")
        assert len(model.requests) == 1
        await other.screenshot("firefox")
