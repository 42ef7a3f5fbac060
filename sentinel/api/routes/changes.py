from sentinel.api.call import Call
from sentinel.api.endpoints import endpoint
from sentinel.evidence.changes import ChangeQuery, MemoryChange, read_changes
from sentinel.schemas.fields import Page


@endpoint("GET", "/changes")
async def list_changes(call: Call, query: ChangeQuery) -> Page[MemoryChange]:
    """List what was added, changed, replaced, withdrawn or expired in a period, newest first.

    Each change names the rulings that it reopened, as far as the caller may read them.
    """
    return await read_changes(call.services.journal, call.caller, query)


ENDPOINTS = [list_changes]
