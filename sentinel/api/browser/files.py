"""The files that a frontend loads: the sources here, with what the OpenAPI document adds."""

import json
import re
from functools import cache
from pathlib import Path

from sentinel.api.browser.declarations import declarations
from sentinel.api.browser.operations import client_operations
from sentinel.api.endpoints import PREFIX
from sentinel.api.openapi import openapi_document
from sentinel.schemas.schema import Schema

FOLDER = Path(__file__).parent


@cache
def browser_files() -> dict[str, str]:
    document = openapi_document()
    styles = _without_layout(source("decision.css") + source("component.css"))
    return {
        "client.js": _filled(source("client.js"), "OPERATIONS", _method_table(document)),
        "client.d.ts": (
            "// Generated from Sentinel's OpenAPI document. Don't edit it.\n\n"
            f"{source('client.d.ts')}\n{declarations(document)}"
        ),
        "decision.js": _filled(_component(), "STYLES", json.dumps(styles)),
        "decision.d.ts": source("decision.d.ts"),
    }


def source(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def _method_table(document: Schema) -> str:
    table = {
        one.name: [one.method, one.path.removeprefix(PREFIX), " ".join(one.traits)]
        for one in client_operations(document)
    }
    return json.dumps(table, separators=(",", ":"))


def _component() -> str:
    """Join the component's two modules, so that a page loads one file."""
    answer = re.sub(r"(?m)^export ", "", source("answer.js"))
    return re.sub(r'(?m)^import .* "./answer.js";$', lambda _: answer, source("decision.js"))


def _filled(script: str, constant: str, value: str) -> str:
    """Give a constant its value, and leave out the script's indentation and comments."""
    script = re.sub(r"(?m)^ *//(?! @).*\n|^ +|^\n", "", script)
    line = f"const {constant} = {value};"
    return re.sub(rf"(?m)^const {constant} = .*$", lambda _: line, script)


def _without_layout(css: str) -> str:
    return (
        re.sub(r"\s*([{};,]|:(?= ))\s*", r"\1", re.sub(r"(?s)/\*.*?\*/", "", css))
        .replace(";}", "}")
        .strip()
    )
