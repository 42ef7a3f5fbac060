"""The console's styles and scripts, under addresses that change when they do."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from litestar import Request, Response, get
from litestar.exceptions import NotFoundException

from sentinel.api import browser

_STATIC = Path(__file__).parent / "static"
_SHARED_STYLES = Path(browser.__file__).parent / "decision.css"
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@cache
def _assets() -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in [*_STATIC.iterdir(), _SHARED_STYLES]}


@cache
def asset_url(name: str) -> str:
    return f"/console/static/{name}?v={hashlib.sha256(_assets()[name]).hexdigest()[:12]}"


@get("/console/static/{name:str}", sync_to_thread=False)
def serve_asset(request: Request[Any, Any, Any]) -> Response[bytes]:
    name = request.path_params["name"]
    if name not in _assets():
        raise NotFoundException
    return Response(
        _assets()[name],
        media_type=_MEDIA_TYPES[Path(name).suffix],
        headers={"Cache-Control": "public, max-age=31536000, immutable"},
    )
