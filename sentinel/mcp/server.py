"""The Model Context Protocol over streamable HTTP, behind the API's own keys and limits."""

import logging
from collections.abc import MutableMapping
from importlib.metadata import version
from typing import Any

import mcp_types
import msgspec
import structlog
from litestar import Request, Response
from litestar.handlers import HTTPRouteHandler
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError

from sentinel.api.bodies import MOST_BYTES, USUAL_BODY_BYTES
from sentinel.api.call import Call, authenticated_call
from sentinel.api.endpoints import PRIVATE, routed
from sentinel.api.problems import problem_of
from sentinel.mcp.tools import INSTRUCTIONS, TOOLS
from sentinel.schemas import codec
from sentinel.schemas.json_values import refuse_too_many_values

_CALL = "sentinel.call"
_log = structlog.get_logger()
# The SDK's warnings quote what a client sent.
logging.getLogger("mcp").setLevel(logging.ERROR)

Context = ServerRequestContext[Any, Any]


def mcp_handler() -> HTTPRouteHandler:
    server = Server(
        "sentinel",
        version=version("sentinel-decisions"),
        instructions=INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=_call_tool,
    )

    async def handle(request: Request[Any, Any, Any]) -> Response[bytes]:
        call = await authenticated_call(request)
        with request.app.state.admission.admit(call.caller):
            body = await request.body()
            refuse_too_many_values(body, USUAL_BODY_BYTES)
            return await _exchange(server, call, body)

    options = {MOST_BYTES: USUAL_BODY_BYTES}
    return HTTPRouteHandler(routed("/mcp"), http_method="POST", opt=options)(handle)


async def _exchange(server: Server[Any], call: Call, body: bytes) -> Response[bytes]:
    """Have the SDK answer one message. Nothing is kept, so the next may go to any replica."""
    unread, sent = [{"type": "http.request", "body": body}], []

    async def receive() -> Any:
        return unread.pop() if unread else await call.request.receive()

    async def send(message: MutableMapping[str, Any]) -> None:
        sent.append(message)

    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request({**call.request.scope, _CALL: call}, receive, send)
    start, *parts = sent
    return Response(
        b"".join(part.get("body", b"") for part in parts),
        status_code=start["status"],
        media_type=dict(start["headers"]).get(b"content-type", b"text/plain").decode(),
        headers=PRIVATE,
    )


async def _list_tools(_context: Context, _paging: object) -> mcp_types.ListToolsResult:
    return mcp_types.ListToolsResult(tools=[tool.listing for tool in TOOLS.values()])


async def _call_tool(
    context: Context, request: mcp_types.CallToolRequestParams
) -> mcp_types.CallToolResult:
    """Run a tool. A refusal is a result that holds the API's problem, which a model can act on."""
    if (tool := TOOLS.get(request.name)) is None:
        raise MCPError(mcp_types.INVALID_PARAMS, f"The tools are {', '.join(TOOLS)}.")
    assert context.request
    try:
        result = await tool.run(context.request.scope[_CALL], request.arguments or {})
    except Exception as error:
        problem = problem_of(error)
        _log.info("mcp_tool", tool=request.name, error=problem.code)
        return mcp_types.CallToolResult(content=[_text(codec.encode(problem))], is_error=True)
    _log.info("mcp_tool", tool=request.name)
    written = codec.encode(result)
    return mcp_types.CallToolResult(
        content=[_text(written)], structured_content=msgspec.json.decode(written)
    )


def _text(written: bytes) -> mcp_types.TextContent:
    return mcp_types.TextContent(type="text", text=written.decode())
