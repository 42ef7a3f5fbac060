"""The decisions that rest on each clause of a memory."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sentinel.decisions.clauses import WHOLE_TEXT, Ground, SplitText
from sentinel.decisions.grounds import Version, read_documents
from sentinel.decisions.log import find_decisions, open_log
from sentinel.decisions.rows import READABLE, reader
from sentinel.ledger.journal import Journal
from sentinel.memory.reader import read_memory
from sentinel.schemas.caller import ANY_ROLE, Caller
from sentinel.schemas.decision import Decision
from sentinel.text.clauses import Clause

MOST_OF_EACH = 50

_NEWEST = f"""
    (SELECT decision_id, version, span_start, span_end FROM decision_memories AS ground
     WHERE namespace = $1 AND memory_id = $5 AND {{}} AND ground_version = $6 AND EXISTS (
         SELECT FROM decisions WHERE {READABLE} AND id = ground.decision_id
           AND review_status <> 'rejected' AND ruling_id IS NULL AND NOT is_trial OFFSET 0)
     ORDER BY decision_id DESC LIMIT {{}})
"""
_RESTING = " UNION ".join(
    (_NEWEST.format("is_ruling", 4 * MOST_OF_EACH), _NEWEST.format("part = 'ground'", MOST_OF_EACH))
)


@dataclass
class ClauseUse:
    """A clause of the current version, with the decisions that rest on it, newest first."""

    clause: Clause
    rulings: list[Decision] = field(default_factory=list)
    others: list[Decision] = field(default_factory=list)


async def decisions_by_clause(
    journal: Journal, caller: Caller, memory_id: str
) -> dict[int, ClauseUse]:
    """Return the newest rulings and other decisions that rest on a memory, by `Clause.start`."""
    caller.require(*ANY_ROLE)
    async with open_log(journal, caller.namespace) as log:
        memory = await read_memory(log, caller, memory_id, log.now)
        rows = await log.rows(_RESTING, *reader(caller), memory_id, memory.version)
        cited = [(row[0], Ground(memory_id, *row[1:])) for row in rows]
        ids = {decision_id for decision_id, _ in cited}
        decisions = await find_decisions(log, caller, "id = ANY($5) ORDER BY id DESC", ids)
        earlier = {(memory_id, ground.version) for _, ground in cited} - {
            (memory_id, memory.version)
        }
        documents = await read_documents(log, earlier)
    current = documents[memory_id, memory.version] = SplitText(memory.text)
    clauses = await asyncio.to_thread(_clauses_by_decision, cited, documents, current)
    uses: dict[int, ClauseUse] = {}
    for decision in decisions:
        for clause in clauses.get(decision.id, ()):
            use = uses.setdefault(clause.start, ClauseUse(clause))
            (use.rulings if decision.ruling else use.others).append(decision)
    return dict(sorted(uses.items()))


def _clauses_by_decision(
    cited: Sequence[tuple[str, Ground]], documents: Mapping[Version, SplitText], current: SplitText
) -> dict[str, set[Clause]]:
    found: dict[str, set[Clause]] = {}
    for decision_id, ground in cited:
        document = documents[ground.memory_id, ground.version]
        for clause in () if ground.span == WHOLE_TEXT else document.clauses_in(ground.span):
            if same := current.successor_of(document, clause)[0]:
                found.setdefault(decision_id, set()).add(same)
    return found
