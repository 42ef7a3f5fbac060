"""JSON Schemas of the API's structs, with what msgspec leaves out and client generators need."""

import re
from typing import Any

import msgspec
from msgspec import inspect

from sentinel.schemas.fields import Input
from sentinel.schemas.schema import Schema

REFERENCE = "#/components/schemas/{name}"


def schemas_of(types: list[Any]) -> tuple[dict[Any, Schema], dict[str, Schema]]:
    """Return a reference for each type, and the components that they refer to."""
    references, components = _with_short_names(
        msgspec.json.schema_components(types, schema_hook=_instant_schema, ref_template=REFERENCE)
    )
    unvisited = dict(components)
    for kind, reference in zip(inspect.multi_type_info(types), references, strict=True):
        _complete(kind, reference, unvisited)
    for name, schema in components.items():
        # Generators name a class by its title, and drop one whose title is taken.
        schema["title"] = name
        if schema.get("description") == Input.__doc__:
            del schema["description"]
    return dict(zip(types, references, strict=True)), components


def standalone_schema(kind: type) -> Schema:
    """Return one struct's JSON Schema, with the types that it uses under `$defs`."""
    whole: Schema = _with_short_names(msgspec.json.schema(kind, schema_hook=_instant_schema))
    root: Schema = whole["$defs"].pop(referenced_name(whole))
    return root | ({"$defs": whole["$defs"]} if whole["$defs"] else {})


def _with_short_names(schemas: object) -> Any:
    """Shorten the names of types that share one: msgspec spells out their modules."""

    def shortened(found: re.Match[str]) -> str:
        feature, name = found.groups()
        return name if feature in ("api", "schemas") else feature.capitalize() + name

    written = msgspec.json.encode(schemas).decode()
    return msgspec.json.decode(re.sub(r"sentinel\.(\w+)\.(?:[a-z_]+\.)*(\w+)", shortened, written))


def referenced_name(schema: Schema) -> str:
    return str(schema.get("$ref", "")).rpartition("/")[2]


def _instant_schema(_kind: type) -> Schema:
    forms = [{"format": "date-time"}, {"format": "date"}, {"pattern": r"^\d{4}"}]
    return {
        "type": "string",
        "anyOf": [{"type": "string", **form} for form in forms],
        "description": "RFC 3339. A bare date, or a time with no offset, means UTC.",
    }


def _complete(kind: inspect.Type, schema: Schema, unvisited: dict[str, Schema]) -> None:
    """Give each time its format, and say which of an answer's fields are always there."""
    inner: list[tuple[inspect.Type, Schema]] = []
    match kind:
        case inspect.DateTimeType() if schema.get("type") == "string":
            schema["format"] = "date-time"
        case inspect.Metadata():
            inner = [(kind.type, schema)]
        case inspect.UnionType():
            inner = [
                (one, option) for one in kind.types for option in schema.get("anyOf", [schema])
            ]
        case inspect.CollectionType() if "items" in schema:
            inner = [(kind.item_type, schema["items"])]
        case inspect.DictType() if "additionalProperties" in schema:
            inner = [(kind.value_type, schema["additionalProperties"])]
        case inspect.StructType() if struct := unvisited.pop(referenced_name(schema), None):
            # A default makes a field optional to send, but only UNSET leaves one out of an answer.
            if not kind.forbid_unknown_fields:
                struct["required"] = [one.encode_name for one in kind.fields if _is_always_set(one)]
            inner = [(one.type, struct["properties"][one.encode_name]) for one in kind.fields]
    for one, its_schema in inner:
        _complete(one, its_schema, unvisited)


def _is_always_set(field: inspect.Field) -> bool:
    return field.required or not (field.default is field.default_factory is msgspec.NODEFAULT)
