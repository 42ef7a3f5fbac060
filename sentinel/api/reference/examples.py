"""An operation's example, written for a shell and for JavaScript, and the shape of its answer."""

import json
import shlex
from collections.abc import Mapping
from urllib.parse import urlencode

from sentinel.api.browser.operations import Operation, camel_case
from sentinel.api.endpoints import JSON, PREFIX
from sentinel.api.json_schemas import referenced_name
from sentinel.api.reference.steps import FRESH, PATH_VALUES, Step, example_steps
from sentinel.schemas.schema import Schema

Operations = Mapping[str, Operation]

_TIME = "2026-03-04T09:30:00Z"
_SCALARS = {"string": "...", "integer": 1, "number": 0.5, "boolean": False}


def curl_example(one: Operation, by_id: Operations) -> str:
    *earlier, own = example_steps(one)
    lines = []
    for step in earlier:
        command = _curl(step, by_id[step.operation_id])
        if step.gives:
            lines.append(f"{step.gives.upper()}=$({command} | jq -r '{step.path}')")
        else:
            lines.append(f"{command} > /dev/null")
    return "\n\n".join([*lines, _curl(own, one)])


def javascript_example(one: Operation, by_id: Operations) -> str | None:
    if not one.path.startswith(PREFIX):
        return None
    *earlier, own = example_steps(one)
    lines = []
    for step in earlier:
        call = f"await {_method_call(step, by_id[step.operation_id])}"
        # `var`, since a console refuses a second `const` of one name.
        lines.append(
            f"var {camel_case(step.gives)} = ({call}){step.path};" if step.gives else f"{call};"
        )
    call = _method_call(own, one)
    last = (
        f"for await (const item of {call}) console.log(item);"
        if one.page_item
        else f"await {call};"
    )
    return "\n".join([*lines, last])


def _curl(step: Step, one: Operation) -> str:
    path = one.path
    for name in ["namespace", *(part["name"] for part in one.parameters("path"))]:
        path = path.replace(f"{{{name}}}", PATH_VALUES.get(name, f"${name.upper()}"))
    query = f"?{urlencode(step.query).replace('=True', '=true')}" if step.query else ""
    method = "" if one.method == "GET" else f" -X {one.method}"
    lines = [f'curl -sS{method} "$SENTINEL{path}{query}"']
    if one.path.startswith(PREFIX):
        lines.append(f'-H "Authorization: Bearer ${"ASKER_KEY" if step.as_asker else "KEY"}"')
    lines += [f'-H "Content-Type: {media}"' for media in one.body]
    if JSON in one.body:
        written = json.dumps(step.body, ensure_ascii=False)
        lines.append("-d " + shlex.quote(written).replace(FRESH, "'$RANDOM$RANDOM'"))
    elif one.body:
        lines.append(f"--data-binary {shlex.quote(str(step.body))}")
    elif "application/zip" in one.answers:
        lines.append(f"-o {step.operation_id}.zip")
    return " \\\n  ".join(lines)


def _method_call(step: Step, one: Operation) -> str:
    arguments = [
        json.dumps(PATH_VALUES[name]) if name in PATH_VALUES else camel_case(name)
        for name in (part["name"] for part in one.parameters("path"))
    ]
    if one.body:
        written = json.dumps(step.body, ensure_ascii=False)
        arguments.append(written.replace(f'{FRESH}"', '" + Date.now()'))
    if step.query:
        arguments.append(json.dumps(step.query))
    return f"{'asker' if step.as_asker else 'sentinel'}.{one.name}({', '.join(arguments)})"


def answer_example(one: Operation) -> str | None:
    if JSON not in one.answers:
        return None
    return json.dumps(_sample(one.answers[JSON]["schema"], one.schemas), indent=2)


def _sample(schema: Schema, schemas: dict[str, Schema], within: tuple[str, ...] = ()) -> object:
    """Return a value of the right shape."""
    if name := referenced_name(schema):
        return None if name in within else _sample(schemas[name], schemas, (*within, name))
    if "enum" in schema:
        return schema["enum"][0]
    if "anyOf" in schema:
        return _sample(schema["anyOf"][0], schemas, within)
    if schema.get("type") in _SCALARS:
        return _TIME if schema.get("format") == "date-time" else _SCALARS[schema["type"]]
    if schema.get("type") == "array":
        items = schema.get("prefixItems") or [schema.get("items", {})]
        return [_sample(item, schemas, within) for item in items]
    fields = schema.get("properties", {})
    return {name: _sample(inner, schemas, within) for name, inner in fields.items()}
