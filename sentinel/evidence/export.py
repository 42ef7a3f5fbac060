"""One decision's evidence: what was known, what was answered, and who decided."""

from datetime import datetime
from functools import cache

import jinja2
import msgspec
from msgspec import Struct, structs

from sentinel.db.database import Transaction
from sentinel.db.scopes import in_scope
from sentinel.decisions.attempts import LoggedAttempt
from sentinel.decisions.log import feedback_on, open_log, read_decision, reviews_of
from sentinel.evidence.checkpoints import Head, read_head
from sentinel.evidence.events import LedgerEvent, events_of_decision
from sentinel.ledger.journal import Journal
from sentinel.memory.rows import memory_columns, memory_from
from sentinel.schemas import codec
from sentinel.schemas.attempt import Attempt
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Decision
from sentinel.schemas.memory import Memory
from sentinel.schemas.review import GivenFeedback, Review
from sentinel.text.templates import templates_of

# For the printable page, which has one inline style sheet and nothing else.
PAGE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"

_SEEN = f"""
    SELECT found.*, part FROM decision_memories AS seen, LATERAL (
        SELECT {memory_columns("$4")} FROM memories
        WHERE namespace = $1 AND id = seen.memory_id AND version = seen.version
          AND {in_scope("$3")}
    ) AS found
    WHERE namespace = $1 AND seen.decision_id = $2 AND part <> 'ground' ORDER BY part, id
"""


class SeenMemory(Memory, kw_only=True):
    """The version that a decision saw. `part` is `cited`, `shown` or `missed`."""

    part: str


class Evidence(Struct, kw_only=True):
    """`head` is the chain's at export, and null for a caller that doesn't hold every scope."""

    namespace: str
    exported_at: datetime
    exported_by: str
    decision: Decision
    reviews: list[Review]
    feedback: list[GivenFeedback]
    attempts: list[LoggedAttempt]
    memories: list[SeenMemory]
    events: list[LedgerEvent]
    head: Head | None


async def decision_evidence(journal: Journal, caller: Caller, decision_id: str) -> Evidence:
    caller.require("reviewer", "auditor")
    async with open_log(journal, caller.namespace) as snapshot:
        decision, now = await read_decision(snapshot, caller, decision_id), snapshot.now
        seen = await snapshot.rows(_SEEN, decision_id, caller.scope_limit, now)
        return Evidence(
            namespace=caller.namespace,
            exported_at=now,
            exported_by=caller.name,
            decision=decision,
            reviews=await reviews_of(snapshot, decision_id),
            feedback=await feedback_on(snapshot, decision_id),
            attempts=await _attempts(snapshot, caller, decision_id),
            memories=[memory_from(row, SeenMemory, part=row["part"]) for row in seen],
            events=await events_of_decision(snapshot, caller, decision_id),
            head=await read_head(snapshot) if caller.scope_limit is None else None,
        )


def printable_page(evidence: Evidence) -> str:
    """Self-contained HTML. Serve it with `PAGE_POLICY` as its content security policy."""
    return _template().render(msgspec.json.decode(codec.encode(evidence)), policy=PAGE_POLICY)


async def _attempts(snapshot: Transaction, caller: Caller, decision_id: str) -> list[LoggedAttempt]:
    rows = await snapshot.rows(
        f"""SELECT number, attempt FROM model_attempts
           WHERE namespace = $1 AND decision_id = $2 AND {in_scope("$3")}
           ORDER BY number""",
        *(decision_id, caller.scope_limit),
    )
    return [
        LoggedAttempt(
            **structs.asdict(codec.decode(attempt, Attempt)), decision_id=decision_id, number=number
        )
        for number, attempt in rows
    ]


@cache
def _template() -> jinja2.Template:
    templates = templates_of("sentinel.evidence", json=lambda value: codec.encode(value).decode())
    return templates.get_template("evidence.html")
