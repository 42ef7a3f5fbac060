"""A stand-in for something remote, on loopback: a webhook receiver or a model."""

import asyncio
import socket
from contextlib import asynccontextmanager
from dataclasses import dataclass

import uvicorn


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes


def asgi_stub(respond):
    """`await respond(received)` gives a status, a body and headers."""

    async def app(scope, receive, send):
        body, more = b"", True
        while more:
            message = await receive()
            body, more = body + message.get("body", b""), message.get("more_body")
        headers = {name.decode(): value.decode() for name, value in scope["headers"]}
        status, answer, answer_headers = await respond(Received(scope["path"], headers, body))
        fields = [*answer_headers.items(), ("content-length", str(len(answer)))]
        encoded = [(name.encode(), value.encode()) for name, value in fields]
        await send({"type": "http.response.start", "status": status, "headers": encoded})
        await send({"type": "http.response.body", "body": answer})

    return app


@asynccontextmanager
async def http_stub(respond):
    """Serves on this event loop, and yields its port."""
    config = uvicorn.Config(asgi_stub(respond), lifespan="off", log_config=None, access_log=False)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            await serving
