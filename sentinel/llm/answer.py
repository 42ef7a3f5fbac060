"""From a model's text to a validated struct."""

import json
import re
from functools import cache
from itertools import islice
from typing import Any, NoReturn, TypeVar, cast

import msgspec
import referencing
from jsonschema import Draft202012Validator, ValidationError

from sentinel.llm.errors import InvalidAnswerError
from sentinel.schemas.codec import UNSTORABLE
from sentinel.schemas.schema import Schema, full_schema

T = TypeVar("T")

_OPENING_FENCE = re.compile(r"(`{3,})[ \t]*[A-Za-z]*")
_MOST_PROBLEMS = 3


def storable(text: str) -> str:
    """The text with U+FFFD for each NUL and lone surrogate, which PostgreSQL refuses."""
    return UNSTORABLE.sub("\ufffd", text)


def parse_answer(text: str, kind: type[T]) -> T:
    """Read a reply as a `kind`, or raise InvalidAnswerError with what is wrong with it."""
    try:
        written = json.loads(_unwrapped(text), parse_constant=_refuse_constant)
    except (ValueError, RecursionError):
        raise InvalidAnswerError("it is not one JSON object with nothing around it") from None
    validator, schema = _checks(cast(type, kind))
    value = _tidied(written, schema)
    try:
        if errors := list(islice(validator.iter_errors(value), _MOST_PROBLEMS)):
            raise InvalidAnswerError("; ".join(map(_problem, errors)))
        return msgspec.convert(value, kind)
    except (msgspec.ValidationError, RecursionError):
        raise InvalidAnswerError("it does not fit the schema") from None


@cache
def _checks(kind: type) -> tuple[Draft202012Validator, Schema]:
    schema = full_schema(kind)
    return Draft202012Validator(schema, registry=referencing.Registry()), schema


def _unwrapped(text: str) -> str:
    text = text.strip()
    if text.startswith("<think>"):
        text = text.partition("</think>")[2].strip()
    if (fence := _OPENING_FENCE.match(text)) and text.endswith(fence[1]):
        text = text[fence.end() : -len(fence[1])]
    return text


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _tidied(value: Any, schema: Schema) -> Any:
    """Strings made storable, and each enum value in the schema's own letter case."""
    for alternative in schema.get("anyOf", ()):
        value = _tidied(value, alternative)
    if isinstance(value, str):
        if "enum" not in schema or value in schema["enum"]:
            return storable(value)
        spellings = {str(choice).casefold(): choice for choice in schema["enum"]}
        return spellings.get(value.casefold(), value)
    if isinstance(value, list) and "items" in schema:
        return [_tidied(item, schema["items"]) for item in value]
    if isinstance(value, dict) and (properties := schema.get("properties")):
        return {name: _tidied(item, properties.get(name, {})) for name, item in value.items()}
    return value


def _problem(error: ValidationError) -> str:
    # The library's own messages repeat the model's words. These hold only the schema's.
    field = error.json_path.removeprefix("$").lstrip(".") or "the object"
    if error.validator == "required":
        return f"in {field}, {error.message}"
    if error.validator == "additionalProperties":
        return f"{field} has a property that the schema lacks"
    if error.validator == "anyOf":
        return f"{field} has none of the forms that the schema allows"
    return f'{field} must meet "{error.validator}": {json.dumps(error.validator_value)}'
