"""Example requests and answers for an operation."""

import json
from urllib.parse import urlencode

from sentinel.api.browser.operations import Operation, camel_case
from sentinel.api.endpoints import JSON, PREFIX
from sentinel.api.openapi import Schema, referenced_name

_TIME = "2026-03-04T09:30:00Z"
_SCALARS = {"string": "...", "integer": 1, "number": 0.5, "boolean": False}


def curl_example(one: Operation) -> str:
    path = one.path
    for name in ["namespace", *(part["name"] for part in one.parameters("path"))]:
        path = path.replace(f"{{{name}}}", f"${name.upper()}")
    query = f"?{urlencode(_required_query(one))}" if _required_query(one) else ""
    method = "" if one.method == "GET" else f" -X {one.method}"
    lines = [f'curl{method} "$SENTINEL{path}{query}"']
    if one.path.startswith(PREFIX):
        lines.append('-H "Authorization: Bearer $KEY"')
    lines += [f'-H "Content-Type: {media}"' for media in one.body]
    if one.body:
        is_json = JSON in one.body
        lines.append(f"-d @- <<'JSON'\n{_body(one)}\nJSON" if is_json else '--data-binary "@$FILE"')
    return " \\\n  ".join(lines)


def javascript_example(one: Operation) -> str | None:
    if not one.path.startswith(PREFIX):
        return None
    arguments = [camel_case(part["name"]) for part in one.parameters("path")]
    if one.body:
        arguments.append(_body(one) if JSON in one.body else "file")
    if query := _required_query(one):
        arguments.append(json.dumps(query))
    call = f"sentinel.{one.name}({', '.join(arguments)})"
    return f"for await (const item of {call}) {{ ... }}" if one.page_item else f"await {call};"


def answer_example(one: Operation) -> str | None:
    if JSON not in one.answers:
        return None
    return json.dumps(_sample(one.answers[JSON]["schema"], one.schemas), indent=2)


def _body(one: Operation) -> str:
    body = one.body[JSON]
    example = body["example"] if "example" in body else _sample(body["schema"], one.schemas)
    return json.dumps(example, ensure_ascii=False)


def _required_query(one: Operation) -> dict[str, object]:
    return {
        part["name"]: _sample(part["schema"], one.schemas, part["name"])
        for part in one.parameters("query")
        if part["required"]
    }


def _sample(
    schema: Schema, schemas: dict[str, Schema], field: str = "", within: tuple[str, ...] = ()
) -> object:
    """A value of the right shape."""
    if name := referenced_name(schema):
        return None if name in within else _sample(schemas[name], schemas, field, (*within, name))
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") in _SCALARS:
        is_time = schema["type"] == "string" and f"_{field}".endswith(("_at", "_until", "_as_of"))
        return _TIME if is_time else _SCALARS[schema["type"]]
    if "anyOf" in schema:
        return _sample(schema["anyOf"][0], schemas, field, within)
    if schema.get("type") == "array":
        items = schema.get("prefixItems") or [schema.get("items", {})]
        return [_sample(item, schemas, field, within) for item in items]
    fields = schema.get("properties", {})
    return {name: _sample(inner, schemas, name, within) for name, inner in fields.items()}
