"""An ASGI app on a real loopback socket, in this process, so it shares its clock and mocks."""

import asyncio
import socket
from contextlib import asynccontextmanager, nullcontext

import uvicorn


@asynccontextmanager
async def listening(app):
    """Its origin."""
    config = uvicorn.Config(
        app, lifespan="off", log_config=None, interface="asgi3", timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    server.capture_signals = nullcontext
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await serving


def noting_statuses(app, note):
    """The app, but it calls `note(scope, status)` as each answer starts."""

    async def noting(scope, receive, send):
        async def note_and_send(message):
            if "status" in message:
                note(scope, message["status"])
            await send(message)

        await app(scope, receive, note_and_send)

    return noting
