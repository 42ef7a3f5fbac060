from typing import Annotated

from msgspec import Meta

from sentinel.api.call import Call
from sentinel.api.endpoints import endpoint
from sentinel.erasure import namespace, store
from sentinel.erasure.namespace import NamespaceErasure
from sentinel.erasure.report import Erasure
from sentinel.erasure.store import ErasureQuery
from sentinel.errors import InvalidInputError
from sentinel.schemas.fields import Input, Page

_HELD = {409: "The namespace is under a legal hold."}


class DryRun(Input, kw_only=True):
    dry_run: Annotated[bool, Meta(description="List what would go, and change nothing.")] = False


class NamespaceErasureQuery(DryRun, kw_only=True):
    confirm: Annotated[str | None, Meta(description="The namespace's name again.")] = None


@endpoint("DELETE", "/memories/{memory_id}", errors=_HELD)
async def erase_memory(call: Call, memory_id: str, query: DryRun) -> Erasure:
    """Erase a memory's text, wherever it is held.

    Decisions that cited or repeated it lose their generated text, and the memories made from them
    go too. The id can't be written again. Takes the role `admin`.
    """
    return await call.services.eraser.memory(call.caller, memory_id, dry_run=query.dry_run)


@endpoint("DELETE", "/decisions/{decision_id}", errors=_HELD)
async def erase_decision(call: Call, decision_id: str, query: DryRun) -> Erasure:
    """Erase a decision's text: its question, answer, reviews, model calls and memory.

    Who decided, the risk level, the verdicts and their times remain. Later decisions lose only the
    words that they repeated. Takes the role `admin`.
    """
    return await call.services.eraser.decision(call.caller, decision_id, dry_run=query.dry_run)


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
        services.journal, services.engine, services.indexes, caller, dry_run=query.dry_run
    )


@endpoint("GET", "/erasures")
async def list_erasures(call: Call, query: ErasureQuery) -> Page[Erasure]:
    """List the reports of erasures, newest first.

    Takes the role `admin`, or `auditor` with the scope `*`.
    """
    return await store.erasures_page(call.services.journal, call.caller, query)


@endpoint("GET", "/erasures/{erasure_id}")
async def get_erasure(call: Call, erasure_id: str) -> Erasure:
    """Fetch an erasure's report again.

    Takes the role `admin`, or `auditor` with the scope `*`.
    """
    return await store.get_erasure(call.services.journal, call.caller, erasure_id)


ENDPOINTS = [erase_memory, erase_decision, erase_namespace, list_erasures, get_erasure]
