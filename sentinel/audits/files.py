"""A run from a file: our own JSON, a SARIF log, or raw output."""

import json
from typing import Any, BinaryIO

from msgspec import Raw

from sentinel.audits.shapes import AuditRequest
from sentinel.errors import InvalidInputError, TooLargeError
from sentinel.schemas import codec
from sentinel.schemas.fields import MAX_BODY_BYTES


def request_from_file(file: BinaryIO, given: dict[str, Any], *, is_raw: bool) -> AuditRequest:
    """Read a run from a file. `given` are fields that override the file's."""
    content = file.read(MAX_BODY_BYTES + 1)
    if len(content) > MAX_BODY_BYTES:
        raise TooLargeError(f"The file is larger than {MAX_BODY_BYTES // 2**20} MiB.")
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        raise InvalidInputError(
            f"The file is not UTF-8 or UTF-16, from byte {error.start}."
        ) from error
    fields = {"output": text} if is_raw else _fields(text)
    sarif = Raw(codec.encode(fields.get("sarif")))
    return codec.convert(fields | given | {"sarif": sarif}, AuditRequest)


def _fields(text: str) -> dict[str, Any]:
    try:
        document = codec.decode(text, Any)
    except InvalidInputError as error:
        raise InvalidInputError(f"{error.detail}. For a check's raw output, add --raw.") from error
    if not isinstance(document, dict):
        return {"findings": document}
    return {"sarif": document} if "runs" in document else document
