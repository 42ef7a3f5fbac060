"""Files that are the same for everyone and hold no data, so any origin may load them."""

import gzip
import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath
from typing import Any, Self

from litestar import Request, Response

from sentinel.api.browser.files import browser_files
from sentinel.api.openapi import openapi_document
from sentinel.api.reference.page import reference_page, reference_styles
from sentinel.schemas import codec

_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".ts": "application/typescript",
    ".json": "application/json",
    ".css": "text/css",
    "": "text/html",
}
_HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Cross-Origin-Resource-Policy": "cross-origin",
    "Cache-Control": "no-cache",
    # The reference has no script, but its examples are run from the browser's console.
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src data:; script-src 'self'; connect-src 'self'"
    ),
    "Vary": "Accept-Encoding",
}


@dataclass(frozen=True)
class _File:
    plain: bytes
    gzipped: bytes
    etag: str

    @classmethod
    def of(cls, text: str) -> Self:
        plain = text.encode()
        return cls(plain, gzip.compress(plain), f'W/"{hashlib.sha256(plain).hexdigest()[:24]}"')


def published(name: str, request: Request[Any, Any, Any]) -> Response[bytes]:
    file = _file(name)
    headers = {**_HEADERS, "ETag": file.etag}
    if file.etag in request.headers.get("if-none-match", ""):
        return Response(b"", status_code=304, headers=headers)
    content = file.plain
    if "gzip" in request.headers.get("accept-encoding", ""):
        content, headers["Content-Encoding"] = file.gzipped, "gzip"
    return Response(content, media_type=_MEDIA_TYPES[PurePath(name).suffix], headers=headers)


@cache
def _file(name: str) -> _File:
    match name:
        case "openapi.json":
            return _File.of(codec.encode(openapi_document()).decode())
        case "docs":
            return _File.of(reference_page(openapi_document()))
        case "docs.css":
            return _File.of(reference_styles())
    return _File.of(browser_files()[name])
