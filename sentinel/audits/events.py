"""Finding events: a status change, a risk acceptance or a policy exception, kept as a sentence.

Each event is a memory and nothing else, so erasing the memory erases it. The events of one
reference and one set of scopes supersede each other in order of `occurred_at`: only the latest is
recalled as today's state, and `as_of` and the timeline have the rest.
"""

import hashlib
import re
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, structs

from sentinel.audits.finding_memories import as_sentence
from sentinel.audits.findings import risk_level_of
from sentinel.audits.scopes import chosen_scopes
from sentinel.db.database import Row, Transaction
from sentinel.db.idempotency import UNKEYED, IdempotencyReceipt
from sentinel.errors import ConflictError, InvalidInputError
from sentinel.ledger.journal import Journal
from sentinel.memory.drafts import Draft
from sentinel.memory.reader import read_memory
from sentinel.memory.writer import MemoryWriter
from sentinel.recall.embedding_pool import EmbeddingPool
from sentinel.schemas import codec
from sentinel.schemas.caller import Caller
from sentinel.schemas.fields import NOT_BLANK, Input, Instant, Label, Labels, Line, Prose
from sentinel.schemas.memory import Memory, MemoryInput
from sentinel.text.normalise import normalise

FindingEventKind = Literal["status_change", "risk_acceptance", "policy_exception"]
Name = Annotated[str, Meta(pattern=NOT_BLANK, max_length=150)]

_EVENTS = """
    SELECT *, coalesce(occurred_at, recorded_at) AS happened_at FROM memories AS event
    WHERE namespace = $1 AND replaced_at IS NULL AND id > $2 AND id < $3
    ORDER BY happened_at, (SELECT min(serial) FROM memories WHERE namespace = $1 AND id = event.id)
"""


class FindingEvent(Input, kw_only=True):
    """What happened to a finding, and why. A `status_change` needs its `status`.

    After `valid_until` the event is no longer in force. With no `scopes`, it keeps those of the
    reference's earlier events.
    """

    reference: Name
    title: Line
    kind: FindingEventKind = "status_change"
    status: Name | None = None
    rationale: Prose
    who: Label | None = None
    control: Name | None = None
    cycle: Name | None = None
    occurred_at: Instant
    valid_until: Instant | None = None
    severity: Label | None = None
    source: Line | None = None
    tags: Annotated[list[Label], Meta(max_length=90)] | None = None
    scopes: Labels | None = None


async def record_event(
    journal: Journal,
    encoding: EmbeddingPool,
    caller: Caller,
    event: FindingEvent,
    receipt: IdempotencyReceipt = UNKEYED,
) -> Memory:
    caller.require("writer")
    if event.kind == "status_change" and event.status is None:
        raise InvalidInputError("status: Required for a status_change")
    if event.valid_until and event.valid_until <= event.occurred_at:
        raise InvalidInputError("valid_until: Must be after occurred_at")

    async def plan(reader: Transaction, _now: datetime) -> tuple[str, list[list[Draft]]]:
        memory_id, memories = await _plan(reader, caller, event)
        return memory_id, [[*map(Draft, memories)]]

    async with MemoryWriter(journal, encoding).write_planned(caller, plan) as written:
        await receipt.record(written.change, written.found)
        return await read_memory(written.change, caller, written.found, written.change.now)


def event_sentence(event: FindingEvent) -> str:
    about = [f"{name} {value}" for name in ("control", "cycle") if (value := getattr(event, name))]
    subject = f"{event.reference} ({', '.join([event.title, *about])})"
    what = {
        "status_change": f"finding {subject} was marked {event.status}",
        "risk_acceptance": f"the risk of finding {subject} was accepted",
        "policy_exception": f"policy exception {subject} was granted",
    }[event.kind]
    if event.status and event.kind != "status_change":
        # It may have been denied or withdrawn, so the status is the verb.
        what = f"{event.kind.replace('_', ' ')} {subject} was marked {event.status}"
    who = f" by {event.who}" if event.who else ""
    until = f" until {event.valid_until.date()}" if event.valid_until else ""
    sentences = [f"On {event.occurred_at.date()}, {what}{who}{until}, because: {event.rationale}"]
    if event.severity:
        sentences.append(f"Severity: {event.severity}")
    return " ".join(map(as_sentence, sentences))


async def _plan(
    transaction: Transaction, caller: Caller, event: FindingEvent
) -> tuple[str, list[MemoryInput]]:
    """The event's id, and the memories to write: its own, and any whose predecessor moves."""
    prefix = _id_prefix(event.reference)
    rows = await transaction.rows(_EVENTS, prefix, prefix + "~")
    scopes = chosen_scopes(caller, event.scopes, (row["scopes"] for row in rows))
    memory = _as_memory(event, prefix, scopes)
    memory_id = memory.id or ""
    same = next((row for row in rows if row["id"] == memory_id), None)
    if same and same["erased_at"]:
        raise ConflictError(f"This event was erased as {memory_id!r}, and can't be posted again.")
    if same and same["retracted_at"]:
        return memory_id, []

    chain = [row for row in rows if sorted(row["scopes"]) == scopes and not row["retracted_at"]]
    earlier = [row for row in chain if row["happened_at"] <= event.occurred_at]
    following = chain[len(earlier)] if len(earlier) < len(chain) else None
    if following and following["erased_at"] and not (same and same["superseded_by"]):
        # An erased event can't be linked anew, so this one simply ends where that one began.
        end = Instant.of(following["happened_at"])
        return memory_id, [structs.replace(memory, expires_at=min(event.valid_until or end, end))]
    if same:
        return memory_id, [memory]
    if earlier and earlier[-1]["superseded_by"] in (None, following and following["id"]):
        memory.supersedes = earlier[-1]["id"]
    return memory_id, [memory, _superseding(following, memory_id)] if following else [memory]


def _id_prefix(reference: str) -> str:
    name = normalise(reference)
    readable = re.sub(r"[^a-z0-9]+", "-", name).strip("-")[:40].upper()
    return f"event:{readable}:{_digest(name)[:8]}:"


def _digest(identity: object) -> str:
    return hashlib.sha256(codec.encode(identity)).hexdigest()


def _as_memory(event: FindingEvent, prefix: str, scopes: list[str]) -> MemoryInput:
    words = [normalise(text or "") for text in (event.status, event.rationale)]
    named = {name: getattr(event, name) for name in ("reference", "control", "cycle", "status")}
    known = [f"{name}:{' '.join(value.split())}" for name, value in named.items() if value]
    return MemoryInput(
        id=prefix + _digest([scopes, event.kind, event.occurred_at, words])[:12],
        text=event_sentence(event),
        category="finding",
        occurred_at=event.occurred_at,
        risk_level=risk_level_of(event.severity),
        tags=[*(event.tags or ()), *known, f"event:{event.kind}"],
        scopes=scopes,
        context=event.kind.replace("_", " "),
        source=event.source,
        expires_at=event.valid_until,
    )


def _superseding(row: Row, predecessor_id: str) -> MemoryInput:
    kept = {name: row[name] for name in MemoryInput.__struct_fields__}
    return codec.convert(kept | {"supersedes": predecessor_id}, MemoryInput)
