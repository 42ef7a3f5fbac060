from sentinel.api.call import Call
from sentinel.api.endpoints import endpoint
from sentinel.db.paging import Paging
from sentinel.memory.entities import Mention, entity_timeline
from sentinel.schemas.fields import Page


@endpoint("GET", "/entities/{name}")
async def get_entity_timeline(call: Call, name: str, query: Paging) -> Page[Mention]:
    """List the memories that name a reference, control, vendor, team or site, oldest first.

    Superseded, expired and retracted ones are there too, with their status. Case doesn't matter,
    and a space stands for any of `-`, `_` and `/`.
    """
    return await entity_timeline(call.services.journal, call.caller, name, query)


ENDPOINTS = [get_entity_timeline]
