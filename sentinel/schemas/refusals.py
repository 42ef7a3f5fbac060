"""Turn msgspec's account of a bad value into a sentence that names the field."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import ValidationError, inspect

from sentinel.schemas.fields import ID_PATTERN, NOT_BLANK

_KINDS = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "an object",
    "datetime": "a time",
    "date": "a date",
}
_BOUNDS = {">": "more than", ">=": "at least", "<": "less than", "<=": "at most"}
_PATTERNS = {
    repr(NOT_BLANK): "Must not be blank",
    repr(ID_PATTERN): "May hold only letters, digits and ._:-()",
}
_LONGEST = 300


def refusal(error: ValidationError, kind: object) -> str:
    """Return `field: Sentence`, or the sentence alone where the whole value is at fault."""
    found = re.fullmatch(r"(.*?)(?: - at (`key` in )?`\$(.*)`)?", str(error), re.DOTALL)
    assert found
    cause, is_key, path = found[1], bool(found[2]), found[3] or ""
    if named := re.fullmatch(r"Object (missing|contains) \w+ field `(.*)`", cause, re.DOTALL):
        path += f".{named[2][:100]}"
        cause = "This field is required" if named[1] == "missing" else "This is an unknown field"
    elif cause.startswith("Invalid enum value") and (choices := _choices(kind, path, is_key)):
        cause = f"{'Each key must' if is_key else 'Must'} be {_either(choices)}"
    for pattern, sentence in _SENTENCES.items():
        if parts := re.fullmatch(pattern, cause):
            cause = sentence(*parts.groups())
    field = path.replace("[...]", "").strip(".")
    return f"{field}: {cause[:_LONGEST]}" if field else cause[:_LONGEST]


def _of_length(kind: str, bound: str, length: str) -> str:
    if (bound, length) == (">=", "1"):
        return "Must not be empty"
    return (
        f"Must have {_BOUNDS[bound]} {_figure(length)} {'characters' if kind == 'str' else 'items'}"
    )


def _of_kind(wanted: str) -> str:
    kinds = [_KINDS.get(kind, kind) for kind in wanted.split(" | ") if kind != "null"]
    return f"Must be {_either(kinds or ['null'])}"


_SENTENCES: dict[str, Callable[..., str]] = {
    r"Expected `(?:int|float)` ([<>]=?) (\S+)": lambda bound, limit: (
        f"Must be {_BOUNDS[bound]} {_figure(limit)}"
    ),
    r"Expected `(\w+)` of length ([<>]=) (\d+)": _of_length,
    r"Expected `array` of length (\d+).*": lambda count: f"Must have exactly {count} items",
    r"Expected `([\w |]+)`, got `\w+`": _of_kind,
    r"Expected `str` matching regex (.*)": lambda pattern: _PATTERNS.get(
        pattern, f"Must match the pattern {pattern}"
    ),
    r"Invalid RFC3339 encoded date.*": lambda: "Must be a time such as 2026-03-04T09:30:00Z",
    r"(?:Number|Integer value) out of range": lambda: "The number is too large",
}


def _figure(written: str) -> str:
    return f"{float(written):,.15g}"


def _either(options: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(options[:-1]), options[-1]]))


def _choices(kind: Any, path: str, is_key: bool) -> list[str]:
    """List the values that `kind` allows at `path`."""
    types = members_of([inspect.type_info(kind)])
    for step in [*re.findall(r"\.(\w+)|\[[^]]*\]", path), *(["key"] if is_key else [])]:
        types = members_of([inner for outer in types for inner in _inside(outer, step)])
    literals = (one for one in types if isinstance(one, inspect.LiteralType))
    return [str(value) for one in literals for value in one.values]


def _inside(outer: inspect.Type, step: str) -> list[inspect.Type]:
    match outer:
        case inspect.StructType():
            return [field.type for field in outer.fields if field.encode_name == step]
        case inspect.DictType():
            return [outer.key_type if step else outer.value_type]
        case inspect.CollectionType():
            return [outer.item_type]
    return []


def members_of(types: list[inspect.Type]) -> list[inspect.Type]:
    """Replace each union with its members, and leave out annotations."""
    members = []
    for one in types:
        if isinstance(one, inspect.UnionType):
            members += members_of(list(one.types))
        else:
            members += members_of([one.type]) if isinstance(one, inspect.Metadata) else [one]
    return members
