"""TypeScript declarations for the API's types and the client's methods."""

import json
from collections.abc import Iterator

from sentinel.api.browser.operations import (
    Operation,
    camel_case,
    client_operations,
)
from sentinel.api.endpoints import JSON
from sentinel.api.json_schemas import referenced_name
from sentinel.api.streaming import EVENT_STREAM
from sentinel.schemas.schema import Schema

_SCALARS = {"integer": "number", "number": "number", "string": "string"}
_SCALARS |= {"boolean": "boolean", "null": "null"}
_UPLOAD = "Blob | ArrayBuffer | Uint8Array | string"


def declarations(document: Schema) -> str:
    schemas = document["components"]["schemas"]
    codes = schemas["Problem"]["properties"]["code"]["x-codes"]
    methods = [line for one in client_operations(document) for line in _methods(one)]
    parts = [
        _block("export interface Sentinel", methods),
        f"export type ErrorCode = {type_of({'enum': list(codes)})};",
        *(_named_type(name, schema) for name, schema in schemas.items()),
    ]
    return "\n\n".join(parts) + "\n"


def type_of(schema: Schema) -> str:
    kind = schema.get("type")
    if "$ref" in schema:
        return referenced_name(schema)
    if "const" in schema or "enum" in schema:
        return " | ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    if kind in _SCALARS:
        return _SCALARS[kind]
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " | ".join(dict.fromkeys(map(type_of, options)))
    if "prefixItems" in schema:
        return f"[{', '.join(map(type_of, schema['prefixItems']))}]"
    if kind == "array":
        item = type_of(schema.get("items", {}))
        return f"({item})[]" if " | " in item else f"{item}[]"
    if kind == "object":
        values = schema.get("additionalProperties")
        value = type_of(values if isinstance(values, dict) else {})
        if "enum" in (names := schema.get("propertyNames", {})):
            return f"Partial<Record<{type_of(names)}, {value}>>"
        return f"Record<string, {value}>"
    return "unknown"


def _named_type(name: str, schema: Schema) -> str:
    comment = "".join(f"{line}\n" for line in _comment(schema.get("description")))
    if "properties" not in schema:
        return f"{comment}export type {name} = {type_of(schema)};"
    lines = []
    for field, inner in schema["properties"].items():
        lines += _comment(inner.get("description"))
        lines.append(f"{_field(field, inner, field in schema.get('required', ()))};")
    return comment + _block(f"export interface {name}", lines)


def _methods(one: Operation) -> Iterator[str]:
    signature = f"({', '.join(_arguments(one))})"
    yield from _comment(f"{one.spec['summary']} {one.spec['description']}")
    yield f"{one.name}{signature}: {_result(one)};"
    if EVENT_STREAM in one.answers:
        yield from _comment(f"`{one.name}`, streamed: the history at once, then the decision.")
        yield f"{one.name}Stream{signature}: AsyncGenerator<DecisionEvent, void>;"


def _arguments(one: Operation) -> Iterator[str]:
    yield from (f"{camel_case(part['name'])}: string" for part in one.parameters("path"))
    query = one.parameters("query")
    needs_query = any(part["required"] for part in query)
    if one.body:
        kind = type_of(one.body[JSON]["schema"]) if JSON in one.body else _UPLOAD
        yield f"body{'' if needs_query or one.spec['requestBody']['required'] else '?'}: {kind}"
    if query:
        fields = "; ".join(_field(part["name"], part["schema"], part["required"]) for part in query)
        yield f"query{'' if needs_query else '?'}: {{ {fields} }}"
    yield "options?: CallOptions"


def _result(one: Operation) -> str:
    if one.page_item:
        return f"Pages<{type_of(one.page_item)}>"
    kinds = [
        type_of(content["schema"]) if media == JSON else "Response"
        for media, content in one.answers.items()
        if media != EVENT_STREAM
    ]
    return f"Promise<{' | '.join(dict.fromkeys(kinds)) or 'Response'}>"


def _field(name: str, schema: Schema, is_required: bool) -> str:
    written = name if name.isidentifier() else json.dumps(name)
    return f"{written}{'' if is_required else '?'}: {type_of(schema)}"


def _comment(text: str | None) -> list[str]:
    return [f"/** {' '.join(text.split()).replace('*/', '* /')} */"] if text else []


def _block(head: str, lines: list[str]) -> str:
    return "\n".join([f"{head} {{", *(f"  {line}" for line in lines), "}"])
