from collections.abc import Awaitable, Callable
from functools import partial

from sentinel.api.call import Call
from sentinel.api.endpoints import endpoint
from sentinel.db.idempotency import IdempotencyReceipt
from sentinel.db.paging import Paging
from sentinel.memory import editing, lifecycle
from sentinel.memory.editing import MemoryEdit, Replacement
from sentinel.memory.lifecycle import Reaffirmation, Retraction, Withdrawal
from sentinel.memory.reader import MemoryQuery
from sentinel.schemas import codec
from sentinel.schemas.fields import Page
from sentinel.schemas.memory import BatchResult, Memory, MemoryBatch
from sentinel.schemas.recall import RecallRequest, RecallResults

_INCIDENT = {
    "id": "INC-2041",
    "text": "Acme stored EU customer records in us-east-1 for 11 days.",
    "category": "incident",
    "occurred_at": "2026-03-04T09:30:00Z",
    "risk_level": "HIGH",
    "tags": ["vendor:acme"],
}


@endpoint(
    "POST",
    "/memories",
    idempotent=True,
    large_body=True,
    errors={409: "An id was erased, or belongs to a retained decision."},
    example={"memories": [_INCIDENT]},
)
async def write_memories(call: Call, body: MemoryBatch) -> BatchResult:
    """Write memories, all or nothing.

    The same id with other content adds a version, and the same content changes nothing. `scopes`
    and `supersedes` stay as they were if left out. Takes the role `writer`.
    """

    async def replay(result: str) -> BatchResult:
        return codec.decode(result, BatchResult)

    return await call.once(
        lambda receipt: call.services.writer.write(call.caller, body.memories, receipt), replay
    )


@endpoint("GET", "/memories")
async def list_memories(call: Call, query: MemoryQuery) -> Page[Memory]:
    """List memories, in order of id or with the last written first."""
    return await call.services.memories.page(call.caller, query)


@endpoint("GET", "/memories/{memory_id}")
async def get_memory(call: Call, memory_id: str) -> Memory:
    """Read a memory's current version."""
    return await call.services.memories.get(call.caller, memory_id)


@endpoint("GET", "/memories/{memory_id}/versions")
async def list_memory_versions(call: Call, memory_id: str, query: Paging) -> Page[Memory]:
    """List a memory's versions, oldest first."""
    return await call.services.memories.versions(call.caller, memory_id, query)


@endpoint(
    "POST",
    "/memories/{memory_id}/reaffirm",
    idempotent=True,
    errors={409: "It is neither active nor expired, or is an unreviewed decision."},
    example={},
)
async def reaffirm_memory(call: Call, memory_id: str, body: Reaffirmation) -> Memory:
    """Restart a memory's TTL, even after it has expired.

    Takes the role `writer` or `reviewer`.
    """
    journal = call.services.journal
    return await _once(call, partial(lifecycle.reaffirm, journal, call.caller, memory_id, body))


@endpoint(
    "POST",
    "/memories/{memory_id}/retract",
    idempotent=True,
    errors={
        409: "It is retracted, erased, a retained decision, or between two others in a succession."
    },
    example={"reason": "The records were test data."},
)
async def retract_memory(call: Call, memory_id: str, body: Retraction) -> Memory:
    """Mark a memory as wrong, keeping its record.

    Approvals that cited it reopen. Takes the role `reviewer`.
    """
    journal = call.services.journal
    return await _once(call, partial(lifecycle.retract, journal, call.caller, memory_id, body))


@endpoint(
    "PATCH",
    "/memories/{memory_id}",
    idempotent=True,
    large_body=True,
    errors={409: "It has another version now, or is withdrawn, retracted, erased or a decision."},
    example={"version": 1, "title": "EU records stored in us-east-1"},
)
async def edit_memory(call: Call, memory_id: str, body: MemoryEdit) -> Memory:
    """Change some of a memory's fields, unless someone else has changed it first.

    This adds a version, with the same term. Takes the role `writer`.
    """
    writer = call.services.writer
    return await _once(call, partial(editing.edit, writer, call.caller, memory_id, body))


@endpoint(
    "POST",
    "/memories/{memory_id}/replace",
    status=201,
    idempotent=True,
    large_body=True,
    errors={409: "It has another version or a successor, or is retracted, erased or a decision."},
    example={"version": 1, "text": "Acme stored EU customer records in us-east-1 for 14 days."},
)
async def replace_memory(call: Call, memory_id: str, body: Replacement) -> Memory:
    """Write the next edition as a new memory, which supersedes this one.

    Takes the role `writer`.
    """
    writer = call.services.writer
    return await _once(call, partial(editing.replace, writer, call.caller, memory_id, body))


@endpoint(
    "POST",
    "/memories/{memory_id}/withdraw",
    idempotent=True,
    errors={409: "It has another version now, has ended already, or is a retained decision."},
    example={},
)
async def withdraw_memory(call: Call, memory_id: str, body: Withdrawal) -> Memory:
    """End a memory that was right until now.

    Rulings that rest on it reopen, and `as_of` still finds it. Takes the role `writer` or
    `reviewer`.
    """
    journal = call.services.journal
    return await _once(call, partial(lifecycle.withdraw, journal, call.caller, memory_id, body))


@endpoint(
    "POST", "/memories/{memory_id}/restore", idempotent=True, errors={409: "It isn't withdrawn."}
)
async def restore_memory(call: Call, memory_id: str) -> Memory:
    """Put a withdrawn memory back, as a new version.

    Takes the role `writer`.
    """
    return await _once(call, partial(editing.restore, call.services.writer, call.caller, memory_id))


@endpoint("POST", "/recall", example={"query": "Where has Acme stored customer data?", "top_k": 5})
async def recall(call: Call, body: RecallRequest) -> RecallResults:
    """Find the memories closest to a query, best first.

    Takes the role `asker`, `reviewer` or `auditor`.
    """
    return RecallResults(await call.services.recall.search(call.caller, body.query, body))


async def _once(call: Call, change: Callable[[IdempotencyReceipt], Awaitable[Memory]]) -> Memory:
    return await call.once(change, partial(call.services.memories.get, call.caller))


ENDPOINTS = [
    write_memories,
    list_memories,
    get_memory,
    list_memory_versions,
    reaffirm_memory,
    edit_memory,
    replace_memory,
    withdraw_memory,
    restore_memory,
    retract_memory,
    recall,
]
