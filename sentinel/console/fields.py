"""A form or a query string, and which of a form's fields its sender changed."""

import hashlib
import re
from collections.abc import Mapping
from typing import TypeVar
from urllib.parse import parse_qsl

from sentinel.errors import MalformedInputError
from sentinel.schemas import codec

T = TypeVar("T")

MOST_FIELDS = 500
# A day that is typed in one of these includes the whole of that day.
_ENDS = ("as_of", "known_at", "valid_until", "expires_at", "until")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def fingerprint(text: str) -> str:
    """Return a short digest of a field's text, which a browser's line endings don't change."""
    return hashlib.sha256("\n".join(text.strip().splitlines()).encode()).hexdigest()[:16]


class Fields(dict[str, str]):
    """The fields that were not left blank."""

    def __init__(self, encoded: bytes = b"") -> None:
        try:
            pairs = parse_qsl(encoded.decode(), max_num_fields=MOST_FIELDS, errors="strict")
        except ValueError as error:
            raise MalformedInputError("The form isn't UTF-8, or has too many fields.") from error
        super().__init__(
            codec.convert(
                {name: text.replace("\r\n", "\n") for name, text in pairs if text.strip()},
                dict[str, str],
            )
        )

    def read(self, kind: type[T], **more: object) -> T:
        """Build the struct `kind` from the fields that it has, and from `more`."""
        names = kind.__struct_fields__  # type: ignore[attr-defined]
        return struct_of(kind, {name: self[name] for name in names if name in self} | more)

    def starting(self, prefix: str) -> dict[str, str]:
        """Return the fields of a group, such as its ticked boxes, without their prefix."""
        return {name[len(prefix) :]: self[name] for name in self if name.startswith(prefix)}

    def changes(self, current: Mapping[str, str]) -> dict[str, str]:
        """Return the fields that differ from what the sender was shown.

        A form says what it showed in `seen-` fields. So a field that its sender left alone never
        undoes what a colleague has saved there since.
        """
        return {
            name: self.get(name, "")
            for name, text in current.items()
            if (name in self or f"seen-{name}" in self)
            and fingerprint(self.get(name, "")) != self.get(f"seen-{name}", fingerprint(text))
        }


def struct_of(kind: type[T], given: Mapping[str, object]) -> T:
    """Build a struct from values as people type them."""
    ends = {
        name: f"{text}T23:59:59Z"
        for name, text in given.items()
        if name in _ENDS and isinstance(text, str) and _DAY.fullmatch(text)
    }
    return codec.convert({**given, **ends}, kind, strict=False)
