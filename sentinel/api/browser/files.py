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
        "client.js": _filled("client.js", "OPERATIONS", _method_table(document)),
        "client.d.ts": (
            "// Generated from Sentinel's OpenAPI document. Don't edit it.\n\n"
            f"{source('client.d.ts')}\n{declarations(document)}"
        ),
        "decision.js": _filled("decision.js", "STYLES", json.dumps(styles)),
        "decision.d.ts": source("decision.d.ts"),
    }


def source(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def _method_table(document: Schema) -> str:
    rows = (
        f"  {one.name}: {json.dumps([one.method, one.path.removeprefix(PREFIX), one.traits])},\n"
        for one in client_operations(document)
    )
    return f"{{\n{''.join(rows)}}}"


def _filled(name: str, constant: str, value: str) -> str:
    line = f"const {constant} = {value};"
    return re.sub(rf"(?m)^const {constant} = .*$", lambda _: line, source(name))


def _without_layout(css: str) -> str:
    return re.sub(r"\s*([{};,])\s*", r"\1", re.sub(r"(?s)/\*.*?\*/", "", css)).strip()
