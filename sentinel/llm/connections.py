"""HTTP calls to one endpoint: a bounded number in flight, each with a bounded reply."""

from dataclasses import dataclass

import httpx

from sentinel.llm.endpoint import Endpoint
from sentinel.llm.errors import ModelError, ModelUnavailableError
from sentinel.shares import Turns

MAX_REPLY_BYTES = 2 * 1024 * 1024
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Response:
    status: int
    headers: httpx.Headers
    body: bytes


class Connections:
    """One httpx client for each call in flight, kept for the next call.

    httpcore's pool looks at every connection for every waiting request, so one shared pool takes
    quadratic time when hundreds of calls wait on a slow model. A pool of one has nothing to search.
    """

    def __init__(self, endpoint: Endpoint, most_in_flight: int) -> None:
        self._endpoint = endpoint
        self._slots = Turns("model calls", most_in_flight)
        self._tls = httpx.create_ssl_context()
        self._clients: list[httpx.AsyncClient] = []
        self._idle = [self._new_client()]

    async def post(self, body: bytes) -> Response:
        return await self._send("POST", self._endpoint.url, body)

    async def get(self, url: httpx.URL) -> Response:
        return await self._send("GET", url, None)

    async def aclose(self) -> None:
        for client in self._clients:
            await client.aclose()

    async def _send(self, method: str, url: httpx.URL, body: bytes | None) -> Response:
        async with self._slots.turn():
            client = self._idle.pop() if self._idle else self._new_client()
            try:
                async with client.stream(method, url, content=body) as response:
                    return await _read(response)
            except httpx.HTTPError as error:
                raise ModelUnavailableError(
                    "The model's server could not be reached, or dropped the connection. "
                    "Check that it is running at SENTINEL_MODEL_URL.",
                    server_said=f"{type(error).__name__}: {error}",
                ) from None
            finally:
                self._idle.append(client)

    def _new_client(self) -> httpx.AsyncClient:
        client = httpx.AsyncClient(
            headers=self._endpoint.headers,
            verify=self._tls,
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            # Prompts for a model on this machine must not leave it through a proxy.
            trust_env=not self._endpoint.is_on_this_machine,
        )
        self._clients.append(client)
        return client


async def _read(response: httpx.Response) -> Response:
    received = bytearray()
    async for chunk in response.aiter_bytes():
        received += chunk
        if len(received) > MAX_REPLY_BYTES:
            raise ModelError(f"The model's reply is over {MAX_REPLY_BYTES // 2**20} MiB.")
    return Response(response.status_code, response.headers, bytes(received))
