"""The client, the web component and the API reference, which need no key."""

import asyncio
from typing import Any

from litestar import Request, Response, get

from sentinel.api.published import published

_PATHS = [
    "/v1/client.js",
    "/v1/client.d.ts",
    "/v1/decision.js",
    "/v1/decision.d.ts",
    "/openapi.json",
    "/docs",
    "/docs.css",
]


@get(_PATHS)
async def published_file(request: Request[Any, Any, Any]) -> Response[bytes]:
    name = request.scope["path_template"].rpartition("/")[2]
    return await asyncio.to_thread(published, name, request)
