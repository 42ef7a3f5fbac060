"""What the tests of tokens, streams and pages share."""

import asyncio
import json

from tests.support.harness import ok
from tests.support.model import assessment, citation, citing_history

QUESTION = "Should we let Acme store EU customer records?"
QUOTE = "Acme stored EU customer records in us-east-1 for 11 days."
INCIDENT = {
    "id": "INC-2041",
    "text": f"{QUOTE} We told the regulator.",
    "category": "incident",
    "occurred_at": "2026-03-04T09:30:00Z",
    "risk_level": "HIGH",
}
ADVICE = assessment(
    outcome="do_not_proceed",
    risk_level="HIGH",
    recommendation="Don't, until Acme shows that failover stays inside the EU.",
    summary="Acme stored EU customer records in us-east-1.",
    tradeoffs=["Another vendor means a migration.", "Staying risks a further report."],
    governance_flags=["data_residency"],
    citations=[citation("INC-2041", QUOTE)],
)


async def token_for(key_holder, subject="user-17", **more):
    return ok(await key_holder.post("/tokens", json={"subject": subject, **more}), 201)["token"]


class HeldReply:
    """A model's reply that comes only after `release()`."""

    def __init__(self, reply=None):
        self._reply = reply or citing_history()
        self.asked, self._released = asyncio.Event(), asyncio.Event()
        self.release = self._released.set

    async def __call__(self, request):
        self.asked.set()
        await asyncio.wait_for(self._released.wait(), 30)
        return self._reply(request) if callable(self._reply) else self._reply


async def events_of(response):
    """Each event's name and data. A comment has the name ":"."""
    async for line in response.aiter_lines():
        field, _, value = line.partition(": ")
        if field == "event":
            name = value
        elif field == "data":
            yield name, json.loads(value)
        elif line.startswith(":"):
            yield ":", value
