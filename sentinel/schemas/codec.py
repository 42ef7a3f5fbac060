"""Strict JSON in and out. Every refusal names the field and the cause."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, inspect

from sentinel.errors import InvalidInputError, MalformedInputError
from sentinel.schemas.fields import Instant
from sentinel.schemas.refusals import members_of, refusal

T = TypeVar("T")

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_OUTLINED_FROM_BYTES = 2**20
_MOST_VALUES_SEARCHED = 30_000


def decode(raw: bytes | str, kind: type[T], *, strict: bool = True) -> T:
    """Read untrusted JSON."""
    try:
        raw = raw.encode() if isinstance(raw, str) else raw
        if len(raw) > _OUTLINED_FROM_BYTES:
            _outline_decoder(kind).decode(raw)  # type: ignore[arg-type]
        value: T = _decoder(kind, strict).decode(raw)  # type: ignore[arg-type]
    except msgspec.ValidationError as error:
        raise InvalidInputError(refusal(error, kind)) from error
    except (msgspec.DecodeError, UnicodeError) as error:
        if isinstance(raw, str) or _has_few_values(raw):
            _refuse_unstorable_json(raw)
        raise MalformedInputError(f"Not valid JSON in UTF-8: {error}") from error
    except RecursionError as error:
        raise MalformedInputError("The JSON is nested too deeply.") from error
    if rb"\u0000" in raw and rb"\u0000" in raw.replace(rb"\\", b""):
        if _has_few_values(raw):
            _refuse_unstorable_json(raw)
        raise InvalidInputError("The JSON holds a NUL character, which can't be stored")
    return value


def convert(value: object, kind: type[T], *, strict: bool = True) -> T:
    """Read untrusted dicts, lists and strings, such as a form's or a command's."""
    _refuse_unstorable(value)
    try:
        return msgspec.convert(value, kind, strict=strict, dec_hook=_parse_instant)
    except msgspec.ValidationError as error:
        raise InvalidInputError(refusal(error, kind)) from error


def plain_instant(value: object) -> datetime:
    if not isinstance(value, Instant):
        raise NotImplementedError(f"{type(value).__name__} has no JSON form")
    return datetime.combine(value.date(), value.timetz())


encode = msgspec.json.Encoder(enc_hook=plain_instant).encode


@cache
def _decoder(kind: type, strict: bool) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind, strict=strict, dec_hook=_parse_instant)


@cache
def _outline_decoder(kind: type) -> msgspec.json.Decoder[Any]:
    """Return a decoder that only counts a struct's lists: msgspec builds each item, then counts."""
    return msgspec.json.Decoder(_outline(inspect.type_info(kind)))


def _outline(struct: inspect.Type) -> Any:
    if not isinstance(struct, inspect.StructType):
        return msgspec.Raw
    lists: list[Any] = [
        (field.encode_name, _list_of(_outline(one.item_type), one.max_length) | None, None)
        for field in struct.fields
        for one in members_of([field.type])
        if isinstance(one, inspect.ListType) and one.max_length
    ]
    return msgspec.defstruct("Outline", lists, gc=False) if lists else msgspec.Raw


def _list_of(item: Any, most: int) -> Any:
    return Annotated[list[item], Meta(max_length=most)]


def _parse_instant(_kind: type, written: object) -> Instant:
    return Instant.of(written) if isinstance(written, datetime) else Instant.parse(written)


def _has_few_values(raw: bytes) -> bool:
    """Say whether the values are few enough to walk, which is slow, to name a field."""
    return sum(map(raw.count, (b",", b"[", b"{"))) < _MOST_VALUES_SEARCHED


def _refuse_unstorable_json(raw: bytes | str) -> None:
    # msgspec gives only a byte offset for a lone surrogate; the lenient parser finds its field.
    try:
        value = json.loads(raw)
    except (ValueError, RecursionError):
        return
    _refuse_unstorable(value)


def _refuse_unstorable(value: object) -> None:
    for path, leaf in leaves(value):
        if isinstance(leaf, str) and (found := UNSTORABLE.search(leaf)):
            what = "a NUL character" if found[0] == "\x00" else "a lone surrogate"
            field = UNSTORABLE.sub("?", path) or "The text"
            raise InvalidInputError(f"{field}: Holds {what}, which can't be stored")


def leaves(value: object, root: str = "") -> Iterator[tuple[str, object]]:
    """Every key and scalar in a JSON value, with its path, in the order written."""
    levels: list[Iterator[tuple[str, object]]] = [iter([(root, value)])]
    while levels:
        for path, item in levels[-1]:
            if isinstance(item, dict | list | tuple):
                levels.append(_children(path, item))
                break
            yield path, item
        else:
            levels.pop()


def _children(path: str, item: Any) -> Iterator[tuple[str, object]]:
    if isinstance(item, dict):
        for key, inner in item.items():
            inner_path = f"{path}.{str(key)[:100]}".lstrip(".")
            yield from ((inner_path, key), (inner_path, inner))
    else:
        yield from ((f"{path}[{at}]", inner) for at, inner in enumerate(item))
