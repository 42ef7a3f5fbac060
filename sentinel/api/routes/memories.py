from sentinel.api.call import Call
from sentinel.api.endpoints import endpoint
from sentinel.db.paging import Paging
from sentinel.memory import lifecycle
from sentinel.memory.lifecycle import Reaffirmation, Retraction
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
    """List memories, in order of id."""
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
    errors={409: "It is superseded, retracted, erased or an unreviewed decision."},
    example={},
)
async def reaffirm_memory(call: Call, memory_id: str, body: Reaffirmation) -> Memory:
    """Restart a memory's TTL, even after it has expired.

    Takes the role `writer` or `reviewer`.
    """
    return await call.once(
        lambda receipt: lifecycle.reaffirm(
            call.services.journal, call.caller, memory_id, body, receipt
        ),
        lambda result: call.services.memories.get(call.caller, result),
    )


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
    """Withdraw a wrong memory, keeping its record.

    Approvals that cited it reopen. Takes the role `reviewer`.
    """
    return await call.once(
        lambda receipt: lifecycle.retract(
            call.services.journal, call.caller, memory_id, body, receipt
        ),
        lambda result: call.services.memories.get(call.caller, result),
    )


@endpoint("POST", "/recall", example={"query": "Where has Acme stored customer data?", "top_k": 5})
async def recall(call: Call, body: RecallRequest) -> RecallResults:
    """Find the memories closest to a query, best first.

    Takes the role `asker`, `reviewer` or `auditor`.
    """
    return RecallResults(await call.services.recall.search(call.caller, body.query, body))


ENDPOINTS = [
    write_memories,
    list_memories,
    get_memory,
    list_memory_versions,
    reaffirm_memory,
    retract_memory,
    recall,
]
