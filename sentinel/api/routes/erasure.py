from typing import Annotated

from msgspec import Meta

from sentinel.api.call import Call
from sentinel.api.endpoints import endpoint
from sentinel.erasure import namespace
from sentinel.erasure.erasing import Eraser
from sentinel.erasure.namespace import NamespaceErasure
from sentinel.erasure.report import Erasure
from sentinel.errors import InvalidInputError
from sentinel.schemas.fields import Input

_HELD = {409: "The namespace is under a legal hold."}


class ErasureQuery(Input, kw_only=True):
    dry_run: Annotated[bool, Meta(description="List what would go, and change nothing.")] = False


class NamespaceErasureQuery(ErasureQuery, kw_only=True):
    confirm: Annotated[str | None, Meta(description="The namespace's name again.")] = None


@endpoint("DELETE", "/memories/{memory_id}", errors=_HELD)
async def erase_memory(call: Call, memory_id: str, query: ErasureQuery) -> Erasure:
    """Erase a memory's text, wherever it is held.

    Decisions that cited or repeated it lose their generated text, and the memories made from them
    go too. The id can't be written again. Takes the role `admin`.
    """
    eraser = Eraser(call.services.journal, call.services.settings)
    return await eraser.memory(call.caller, memory_id, dry_run=query.dry_run)


@endpoint("DELETE", "/decisions/{decision_id}", errors=_HELD)
async def erase_decision(call: Call, decision_id: str, query: ErasureQuery) -> Erasure:
    """Erase a decision's text: its question, answer, reviews, model calls and memory.

    Who decided, the risk level, the verdicts and their times remain. Takes the role `admin`.
    """
    eraser = Eraser(call.services.journal, call.services.settings)
    return await eraser.decision(call.caller, decision_id, dry_run=query.dry_run)


@endpoint("DELETE", "", errors=_HELD)
async def erase_namespace(call: Call, query: NamespaceErasureQuery) -> NamespaceErasure:
    """Erase the whole namespace, with its keys and its ledger.

    Unless it is a dry run, `confirm` must be the namespace's name. Takes the role `admin`.
    """
    services, caller = call.services, call.caller
    caller.require("admin")
    # A client that tidies `/memories/..` would otherwise send this request by accident.
    if not query.dry_run and query.confirm != caller.namespace:
        raise InvalidInputError("confirm: Must be the name of the namespace to erase")
    return await namespace.erase_namespace(
        services.journal, services.indexes, caller, dry_run=query.dry_run
    )


ENDPOINTS = [erase_memory, erase_decision, erase_namespace]
