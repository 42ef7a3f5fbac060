from contextlib import aclosing

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from sentinel.errors import UnavailableError
from sentinel.recall.hindsight.client import Client


async def test_a_server_that_is_too_old_is_named_with_the_version_that_is_needed():
    async def version(_request):
        return web.json_response({"api_version": "0.8.11", "features": {"mcp": True}})

    app = web.Application()
    app.router.add_get("/version", version)
    async with (
        TestServer(app) as old,
        aclosing(Client(f"http://127.0.0.1:{old.port}", None)) as client,
    ):
        with pytest.raises(UnavailableError, match=r"version 0\.8\.11, and Sentinel needs 0\.9\.2"):
            await client.probe()
