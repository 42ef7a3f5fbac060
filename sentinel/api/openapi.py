"""The OpenAPI 3.1 document, from the same types that decode requests and encode answers."""

import inspect
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import msgspec

from sentinel.api import problems
from sentinel.api.call import IDEMPOTENCY_KEY_PATTERN
from sentinel.api.endpoints import JSON, PREFIX, Endpoint
from sentinel.api.error_codes import ERROR_CODES
from sentinel.api.json_schemas import REFERENCE, referenced_name, schemas_of
from sentinel.api.router import all_endpoints
from sentinel.api.routes.health import Health
from sentinel.api.streaming import EVENT_DATA, EVENT_STREAM
from sentinel.schemas.schema import Schema

_BYTES = "application/octet-stream"
_ANY_ROUTE_ERRORS = {
    401: "No key was sent, or it is unknown, revoked or expired.",
    403: "The key lacks the role or a scope, or belongs to another namespace.",
    422: "A field or parameter is unknown or not valid. Nothing was stored.",
    429: "A rate limit was reached. Wait as long as `Retry-After` says.",
    500: "A fault in Sentinel or its settings. The log has it under `X-Request-Id`.",
    503: "The server is full, or something that it needs is down. Wait as `Retry-After` says.",
}
_BODY_ERRORS = {400: "The body can't be parsed.", 408: "The body stopped arriving."}
_PATH_ERRORS = {404: "There is no such record within the caller's scopes."}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Makes a retry safe for 24 hours: the same request takes effect once.",
    "schema": {"type": "string", "pattern": IDEMPOTENCY_KEY_PATTERN},
}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}


def openapi_document() -> Schema:
    endpoints = all_endpoints()
    types = list(dict.fromkeys([Health, *EVENT_DATA.values(), *_types_in(endpoints)]))
    schemas, components = schemas_of(types)
    components["Problem"]["properties"]["code"]["x-codes"] = {
        code: {"status": status, "description": meaning}
        for code, (status, meaning) in ERROR_CODES.items()
    }
    paths = {
        "/healthz": {"get": _probe("health", "Whether the process is up.", schemas, [200])},
        "/readyz": {"get": _probe("readiness", "Whether it can answer.", schemas, [200, 503])},
    }
    for one in endpoints:
        operation = _operation(one, schemas, components)
        paths.setdefault(PREFIX + one.path, {})[one.method.lower()] = operation
    queries = [schemas[one.types["query"]] for one in endpoints if "query" in one.types]
    _drop_query_types(queries, paths, components)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Sentinel",
            "version": version("sentinel-decisions"),
            "description": 'Answers "should we...?" from an organisation\'s own history.',
        },
        "security": [{"key": []}],
        "paths": paths,
        "components": {
            "schemas": dict(sorted(components.items())),
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _drop_query_types(queries: list[Schema], paths: Schema, components: dict[str, Schema]) -> None:
    """Drop the structs whose fields are listed as parameters, unless a body or answer uses one."""
    written = msgspec.json.encode([paths, components]).decode()
    for name in set(map(referenced_name, queries)):
        if f'"{REFERENCE.format(name=name)}"' not in written:
            del components[name]


def _types_in(endpoints: list[Endpoint]) -> Iterator[Any]:
    for one in endpoints:
        yield from (one.types[part] for part in ("body", "query") if part in one.types)
        if answer := _answer_type(one):
            yield answer


def _answer_type(one: Endpoint) -> Any:
    answer = one.returns or one.types["return"]
    is_struct = issubclass(getattr(answer, "__origin__", answer), msgspec.Struct)
    return answer if is_struct else None


def _operation(one: Endpoint, schemas: dict[Any, Schema], components: dict[str, Schema]) -> Schema:
    summary, _, description = (inspect.getdoc(one.route) or "").partition("\n\n")
    errors = _ANY_ROUTE_ERRORS | (_PATH_ERRORS if one.path_parameters else {})
    operation: Schema = {
        "operationId": one.route.__name__,
        "tags": [one.route.__module__.rpartition(".")[2]],
        "summary": summary,
        "description": description,
        "parameters": list(_parameters(one, schemas, components)),
    }
    if "body" in one.types:
        body = one.types["body"]
        example = {} if one.example is None else {"example": one.example}
        operation["requestBody"] = {
            "required": bool(components[referenced_name(schemas[body])].get("required")),
            "content": {JSON: {"schema": schemas[body], **example}},
        }
    if one.upload:
        raw = {_BYTES: {"schema": _bytes_schema(_BYTES)}}
        operation["requestBody"] = {"required": True, "description": one.upload, "content": raw}
    if "requestBody" in operation:
        errors |= _BODY_ERRORS | {413: f"The body is over {one.most_body_bytes // 2**20} MiB."}
    problem = {problems.MEDIA_TYPE: {"schema": schemas[problems.Problem]}}
    operation["responses"] = _successes(one, summary, schemas) | {
        str(status): {"description": when, "content": problem}
        | ({"headers": _RETRY_AFTER} if status in (429, 503) else {})
        for status, when in sorted({**errors, **one.errors}.items())
    }
    return operation


def _successes(one: Endpoint, summary: str, schemas: dict[Any, Schema]) -> Schema:
    answer = _answer_type(one)
    content: Schema = {JSON: {"schema": schemas[answer]}} if answer else {}
    responses: Schema = {str(one.status): {"description": summary, "content": content}}
    for media, holds in one.other_media.items():
        if media == EVENT_STREAM:
            streamed = responses.setdefault("200", {"description": holds, "content": {}})
            streamed["content"][media] = {"schema": _event_schema(holds, schemas)}
        else:
            content[media] = {"schema": {"description": holds} | _bytes_schema(media)}
            if not media.startswith("text/"):
                # Generators know no other binary type, and would leave the answer out.
                content[_BYTES] = content[media]
    return responses


def _bytes_schema(media: str) -> Schema:
    return {"type": "string"} | ({} if media.startswith("text/") else {"format": "binary"})


def _event_schema(description: str, schemas: dict[Any, Schema]) -> Schema:
    """Return one event's schema, which by convention is a stream's: OpenAPI 3.1 has no sequence."""
    events = [
        {
            "type": "object",
            "required": ["event", "data"],
            "properties": {
                "event": {"const": name},
                "data": {
                    "type": "string",
                    "contentMediaType": JSON,
                    "contentSchema": schemas[kind],
                },
            },
        }
        for name, kind in EVENT_DATA.items()
    ]
    return {"description": description, "oneOf": events}


def _parameters(
    one: Endpoint, schemas: dict[Any, Schema], components: dict[str, Schema]
) -> Iterator[Schema]:
    for name in ["namespace", *one.path_parameters]:
        yield {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
    if "query" in one.types:
        query = components[referenced_name(schemas[one.types["query"]])]
        for name, schema in query["properties"].items():
            required = name in query.get("required", ())
            yield {"name": name, "in": "query", "required": required, "schema": _never_null(schema)}
    if one.idempotent:
        yield _IDEMPOTENCY_KEY


def _never_null(schema: Schema) -> Schema:
    """Take null out of a query parameter's schema: it is left out instead."""
    others = [option for option in schema.get("anyOf", ()) if option != {"type": "null"}]
    kept = {key: value for key, value in schema.items() if value is not None}
    if len(others) == 1:
        del kept["anyOf"]
        kept |= others[0]
    return kept


def _probe(name: str, summary: str, schemas: dict[Any, Schema], statuses: list[int]) -> Schema:
    answer = {"description": summary, "content": {JSON: {"schema": schemas[Health]}}}
    return {
        "operationId": name,
        "tags": ["health"],
        "summary": summary,
        "security": [],
        "responses": {str(status): answer for status in statuses},
    }
