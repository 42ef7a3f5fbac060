import json

from jsonschema import Draft202012Validator
from msgspec import Struct

from sentinel.schemas.assessment import Assessment
from sentinel.schemas.schema import full_schema, portable_schema


class Finding(Struct):
    pattern: str
    severity: str | None = None


class Findings(Struct):
    findings: list[Finding]


def test_the_full_schema_has_the_bounds_and_no_references():
    schema = full_schema(Assessment)

    Draft202012Validator.check_schema(schema)
    assert schema["properties"]["confidence"]["maximum"] == 1
    assert "$ref" not in json.dumps(schema)


def test_the_portable_schema_has_no_bounds_and_keeps_the_order_of_fields():
    schema = portable_schema(Assessment)

    assert list(schema["properties"]) == list(Assessment.__struct_fields__)
    for keyword in ("maximum", "minimum", "maxLength", "maxItems", "pattern", "$schema"):
        assert f'"{keyword}"' not in json.dumps(schema)


def test_portable_objects_are_closed_and_require_even_their_optional_fields():
    assert portable_schema(Findings)["properties"]["findings"]["items"] == {
        "type": "object",
        "properties": {
            "pattern": {"type": "string"},
            "severity": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        },
        "required": ["pattern", "severity"],
        "additionalProperties": False,
    }
