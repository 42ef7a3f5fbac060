"""The JSON Schema of a struct that a model writes. Results are shared: don't change them."""

from functools import cache
from typing import Any

import msgspec

Schema = dict[str, Any]

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_PORTABLE_KEYWORDS = ("type", "description", "enum")
_FRACTION = {"type": "number", "minimum": 0, "maximum": 1}


@cache
def full_schema(kind: type) -> Schema:
    """Every constraint, with no references: what an answer is validated against."""
    (root,), definitions = msgspec.json.schema_components([kind], ref_template="{name}")
    return {"$schema": _DIALECT, **_inlined(root, definitions)}


@cache
def portable_schema(kind: type, *, list_fractions: bool = False) -> Schema:
    """Only what every provider's constrained decoding accepts: no bounds, nothing optional.

    `list_fractions` turns a number from 0 to 1 into a choice, for servers that ignore its bounds.
    """
    return _portable(full_schema(kind), list_fractions)


@cache
def schema_text(kind: type) -> str:
    """The portable schema on one line, for a prompt: some servers never show it to the model."""
    return msgspec.json.encode(portable_schema(kind)).decode()


def _inlined(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    schema = dict(schema)
    if "$ref" in schema:
        schema = definitions[schema.pop("$ref")] | schema
    if "enum" in schema and all(isinstance(value, str) for value in schema["enum"]):
        schema["type"] = "string"
    if "properties" in schema:
        properties = schema["properties"].items()
        schema["properties"] = {name: _inlined(inner, definitions) for name, inner in properties}
    if "items" in schema:
        schema["items"] = _inlined(schema["items"], definitions)
    if "anyOf" in schema:
        schema["anyOf"] = [_inlined(inner, definitions) for inner in schema["anyOf"]]
    return schema


def _portable(schema: Schema, list_fractions: bool) -> Schema:
    portable = {keyword: schema[keyword] for keyword in _PORTABLE_KEYWORDS if keyword in schema}
    if list_fractions and schema.items() >= _FRACTION.items():
        portable["enum"] = [step / 20 for step in range(21)]
    if schema.get("type") == "object":
        properties = {
            name: _portable(inner, list_fractions) for name, inner in schema["properties"].items()
        }
        portable |= {
            "properties": properties,
            "required": list(properties),
            "additionalProperties": False,
        }
    if "items" in schema:
        portable["items"] = _portable(schema["items"], list_fractions)
    if "anyOf" in schema:
        portable["anyOf"] = [_portable(inner, list_fractions) for inner in schema["anyOf"]]
    return portable
