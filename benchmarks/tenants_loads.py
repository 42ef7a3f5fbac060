"""The heavy loads that one tenant puts on a server."""

import asyncio
import io
import json
import zipfile
from collections import Counter
from contextlib import AsyncExitStack, suppress

from benchmarks.importing import policy
from benchmarks.load_client import Client, after, incident, succeeded
from tests.support.frontend import token_for
from tests.support.harness import eventually, ok

HEAVY = "heavy"
RULE = "Contractors must not take badge printers off the premises."
DOCUMENTS = 100


class HeavyTenant:
    """Each load returns a few words on what it did."""

    def __init__(self, server, session, seconds, scale):
        self.server, self.seconds, self.scale = server, seconds, scale
        key = server.key("admin", namespace=HEAVY)
        self.client, self.admin = Client(session, server.url, key, HEAVY), server.bearer(key, HEAVY)
        self.backup = server.folder / "heavy.zip"

    async def seed(self):
        rule = {"id": "POL-1", "text": RULE, "category": "policy"}
        await self.client.write([rule, *map(incident, range(round(1_000 * self.scale)))])
        for number in range(round(500 * self.scale)):
            await self.admin.ask(f"May contractor {number} take a badge printer off the premises?")
        for number in range(DOCUMENTS):
            lines = range(number * 10_000, number * 10_000 + round(600 * self.scale))
            texts = (incident(line)["text"] for line in lines)
            text = "\n\n".join(one.replace(". ", "; ") for one in texts)[:1_000_000]
            await self.client.write([{"id": f"DOC-{number}", "text": text}])
        await self.client.recall(0)
        await asyncio.to_thread(self.server.cli, "backup", self.backup, "--namespace", HEAVY)

    async def _at_once(self, count, path, body):
        """Send `count` at the same moment, and again until the time is up."""
        is_over, sent = after(self.seconds), 0
        while not is_over():
            posts = (self.client.post(path, json=body) for _ in range(count))
            sent += len([succeeded(one) for one in await asyncio.gather(*posts)])
        return f"{sent} answered"

    async def verifies(self):
        return await self._at_once(10, "/verify", {})

    async def reflections(self):
        body = {"question": "Why were the payroll records lost so often?", "top_k": DOCUMENTS}
        return await self._at_once(20, "/reflect", body)

    async def previews(self):
        """Reading documents is all Python, where importing them is mostly embedding."""
        with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for number in range(round(300 * self.scale)):
                archive.writestr(f"site-{number:x}x.md", policy(number, rules=60))
        sent = await self.admin.post("/imports?name=all.zip&hold=true", content=content.getvalue())
        return await self._at_once(1, f"/imports/{ok(sent, 202)['id']}/preview", {})

    async def stalled_bodies(self):
        """One end user's token opens 1,000 bodies, sends most of each, and stops."""
        head = (
            f"POST /v1/namespaces/{HEAVY}/decisions HTTP/1.1\r\nHost: sentinel\r\n"
            f"Authorization: Bearer {await token_for(self.admin)}\r\nContent-Length: 300000\r\n\r\n"
        )
        async with AsyncExitStack() as connections:

            async def stall():
                reader, writer = await asyncio.open_connection("127.0.0.1", self.server.port)
                connections.callback(writer.close)
                writer.write(head.encode() + b" " * 250_000)
                with suppress(ConnectionError):
                    return (await reader.readline())[9:12].decode()

            return (
                f"answered {dict(Counter(await asyncio.gather(*(stall() for _ in range(1_000)))))}"
            )

    async def erasure(self):
        ok(await self.admin.delete("/memories/POL-1", timeout=600))
        return f"a memory that {round(500 * self.scale)} decisions cite"

    async def restore(self):
        erase = {"params": {"confirm": HEAVY}, "timeout": 600}
        ok(await self.admin.delete(str(self.admin.base_url).rstrip("/"), **erase))
        await asyncio.to_thread(self.server.cli, "restore", self.backup)
        return "the namespace erased, then restored"

    async def large_import(self):
        """It outlasts the measurement, so it comes last."""
        lines = (json.dumps(incident(number)) for number in range(100_000, 150_000))
        succeeded(await self.client.post("/imports?name=more.jsonl", data="\n".join(lines)))

        async def is_running():
            return (await self.admin.items("/imports"))[0]["status"] == "running"

        await eventually(is_running)
        await asyncio.sleep(2 * self.seconds)
        assert await is_running()
        return "50,000 records, still running"
