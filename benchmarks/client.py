"""A keep-alive HTTP client so light that what it times is the server."""

import asyncio
import statistics
import time

import msgspec


class Connection:
    """One request at a time, to a server on loopback that sends `Content-Length`."""

    def __init__(self, port, key=None):
        self._port = port
        self._headers = "Host: 127.0.0.1\r\nContent-Type: application/json\r\n"
        if key:
            self._headers += f"Authorization: Bearer {key}\r\n"
        self._reader = self._writer = None

    async def send(self, method, path, body=None):
        """The answer's JSON, and the seconds from the first byte sent to the last received."""
        if self._reader is None or self._reader.at_eof():
            self.close()
            self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._port)
        content = b"" if body is None else msgspec.json.encode(body)
        head = f"{method} {path} HTTP/1.1\r\n{self._headers}Content-Length: {len(content)}\r\n\r\n"
        started = time.perf_counter()
        self._writer.write(head.encode() + content)
        answered = (await self._reader.readuntil(b"\r\n\r\n")).lower()
        length = int(answered.partition(b"content-length:")[2].partition(b"\r")[0])
        answer = await self._reader.readexactly(length)
        seconds = time.perf_counter() - started
        if not answered.startswith(b"http/1.1 2"):
            raise RuntimeError(f"{method} {path}: {answered[9:12].decode()} {answer[:500]!r}")
        return msgspec.json.decode(answer), seconds

    def close(self):
        if self._writer:
            self._writer.close()
        self._reader = self._writer = None


def percentile_ms(seconds, percent):
    return 1000 * statistics.quantiles(seconds, n=100, method="inclusive")[percent - 1]
