"""Routes as plain typed functions, from which both the handler and its OpenAPI entry are made.

A route takes a `Call`, then its path parameters, then `body` or `query` as a struct. These are
decoded strictly by msgspec, since Litestar's own decoding would read `"5"` as a number.
"""

import asyncio
import inspect
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from litestar import Request, Response
from litestar.handlers import HTTPRouteHandler

from sentinel.api.bodies import MOST_BYTES, USUAL_BODY_BYTES
from sentinel.api.call import Call, authenticated_call
from sentinel.errors import InvalidInputError
from sentinel.schemas import codec
from sentinel.schemas.fields import MAX_BODY_BYTES
from sentinel.schemas.json_values import refuse_too_many_values

PREFIX = "/v1/namespaces/{namespace}"
JSON = "application/json"
PRIVATE = {"Cache-Control": "no-store"}
_LARGEST_DECODED_ON_THE_LOOP = 2**16

Method = Literal["GET", "POST", "PATCH", "DELETE"]
Route = Callable[..., Awaitable[Any]]


@dataclass(frozen=True)
class Endpoint:
    """A route, with what OpenAPI needs to describe it.

    `returns` names the JSON type where a route may also return a `Response` of its own.
    `errors` are statuses beyond those that any route can give, each with when it happens.
    `other_media` maps further media types of the answer to what they hold. `upload` describes a
    body of raw bytes, which the route reads for itself. Only an upload or a `large_body` may pass
    1 MiB, and either takes the role `writer` before any of it is read.
    """

    method: Method
    path: str
    route: Route
    status: int = 200
    returns: Any = None
    idempotent: bool = False
    errors: Mapping[int, str] = field(default_factory=dict)
    other_media: Mapping[str, str] = field(default_factory=dict)
    upload: str | None = None
    large_body: bool = False
    example: object = None

    @cached_property
    def types(self) -> dict[str, Any]:
        return inspect.get_annotations(self.route)

    @cached_property
    def path_parameters(self) -> list[str]:
        return re.findall(r"{(\w+)}", self.path)

    @cached_property
    def most_body_bytes(self) -> int:
        return MAX_BODY_BYTES if self.large_body or self.upload else USUAL_BODY_BYTES

    def handler(self) -> HTTPRouteHandler:
        async def handle(request: Request[Any, Any, Any]) -> Response[Any]:
            call = await authenticated_call(request)
            with request.app.state.admission.admit(call.caller):
                result = await self._answer(call)
            if isinstance(result, Response):
                return result
            body = codec.encode(result)
            return Response(body, status_code=self.status, media_type=JSON, headers=PRIVATE)

        return HTTPRouteHandler(
            routed(self.path),
            http_method=self.method,
            status_code=self.status,
            opt={MOST_BYTES: self.most_body_bytes},
        )(handle)

    async def _answer(self, call: Call) -> object:
        request = call.request
        arguments: dict[str, Any] = {}
        if self.path_parameters:
            in_path = {name: request.path_params[name] for name in self.path_parameters}
            arguments = codec.convert(in_path, dict[str, str])
        if "query" in self.types:
            given = request.query_params.dict()
            values = {name: all_[0] if len(all_) == 1 else all_ for name, all_ in given.items()}
            arguments["query"] = codec.convert(values, self.types["query"], strict=False)
            # msgspec reads the text `null` as no value, which would silently drop a filter.
            if nulls := [name for name in values if getattr(arguments["query"], name) is None]:
                raise InvalidInputError(f"{nulls[0]}: Leave it out, rather than send null")
        elif request.scope["query_string"] and request.query_params:
            raise InvalidInputError(f"{next(iter(request.query_params))!r}: Unknown parameter")
        if self.large_body or self.upload:
            call.caller.require("writer")
        body = await request.body() if "body" in self.types else b""
        if len(body) > _LARGEST_DECODED_ON_THE_LOOP:
            await asyncio.to_thread(self._take_in, call, body, arguments)
        else:
            self._take_in(call, body, arguments)
        return await self.route(call, **arguments)

    def _take_in(self, call: Call, body: bytes, arguments: dict[str, Any]) -> None:
        """Add the decoded body to the arguments, and note what would repeat them."""
        if "body" in self.types:
            refuse_too_many_values(body, self.most_body_bytes)
            arguments["body"] = codec.decode(body or b"{}", self.types["body"])
        call.identify(call.request.headers.get("idempotency-key"), arguments)


def endpoint(method: Method, path: str, **options: Any) -> Callable[[Route], Endpoint]:
    return lambda route: Endpoint(method, path, route, **options)


def options_handler(path: str, methods: list[Method]) -> HTTPRouteHandler:
    """Answer OPTIONS with all of a path's methods; Litestar would list only the first."""

    async def handle() -> Response[None]:
        return Response(None, headers={"Allow": ", ".join(sorted([*methods, "OPTIONS"]))})

    return HTTPRouteHandler(routed(path), http_method="OPTIONS", status_code=204)(handle)


def routed(path: str) -> str:
    """Return a path under the namespace as Litestar writes it."""
    return re.sub(r"{(\w+)}", r"{\1:str}", PREFIX + path)
