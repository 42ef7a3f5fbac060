"""One authenticated request, as a route sees it."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from litestar import Request

from sentinel.access.credentials import authenticate
from sentinel.db import idempotency
from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.errors import ForbiddenError, InvalidInputError, UnauthenticatedError
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.wiring import Services

T = TypeVar("T")

IDEMPOTENCY_KEY_PATTERN = r"^[ -~]{1,255}$"

_in_sorted_order = msgspec.json.Encoder(enc_hook=codec.plain_instant, order="sorted").encode


@dataclass
class Call:
    """An authenticated request. `content` is its canonical form, by which a repeat is known."""

    request: Request[Any, Any, Any]
    services: Services
    caller: Caller
    secret: str
    content: bytes = b""
    _idempotency_key: str | None = None

    def identify(self, idempotency_key: str | None, arguments: object) -> None:
        """Note what makes a later request a repeat of this one."""
        if idempotency_key is not None:
            self._idempotency_key, self.content = idempotency_key, _in_sorted_order(arguments)

    async def once(
        self,
        perform: Callable[[IdempotencyReceipt], Awaitable[T]],
        replay: Callable[[str], Awaitable[T]],
    ) -> T:
        """Honour `Idempotency-Key`. `replay` gets the result that `perform` recorded."""
        if (key := self._idempotency_key) is None:
            return await perform(UNKEYED)
        if not re.match(IDEMPOTENCY_KEY_PATTERN, key):
            raise InvalidInputError("Idempotency-Key: Must be 1 to 255 printable ASCII characters")
        request = self.request.scope["path"].encode() + b"\n" + self.content
        return await idempotency.once(
            self.services.database, self.caller, key, request, perform, replay
        )


async def authenticated_call(request: Request[Any, Any, Any]) -> Call:
    services: Services = request.app.state.services
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise UnauthenticatedError("Send a key in the header `Authorization: Bearer KEY`.")
    secret = secret.strip()
    caller = await authenticate(services.database, secret, ("key", "token"), services.clock())
    await services.limits.count_request(caller)
    if caller.namespace != request.path_params["namespace"]:
        raise ForbiddenError("This key belongs to another namespace.")
    return Call(request, services, caller, secret)
