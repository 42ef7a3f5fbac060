"""What to write next: questions on which policy is silent, and clauses that reviewers overrule."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct

from sentinel.decisions.clauses import Ground, SplitText, meaning_of
from sentinel.decisions.grounds import Version, read_documents
from sentinel.decisions.log import Log, open_log
from sentinel.decisions.rows import DECISION_COLUMNS, IN_SCOPE, stored_from
from sentinel.ledger.journal import Journal
from sentinel.memory.rows import status_sql
from sentinel.reviews.rankings import top_labels
from sentinel.schemas.caller import Caller
from sentinel.schemas.decision import Ruling
from sentinel.schemas.memory import MemoryStatus
from sentinel.text.clauses import Clause

MOST_LISTED = 20
# One clause may be cited in several spans and versions, which are added up.
_MOST_SPANS = 100

_LATEST_IN_SILENCE = f"""
    SELECT name, found.* FROM unnest($3::text[]) WITH ORDINALITY AS ranked (name, place), LATERAL (
        SELECT {DECISION_COLUMNS} FROM decisions
        WHERE namespace = $1 AND {IN_SCOPE} AND is_silent AND matter = name ORDER BY id DESC LIMIT 1
    ) AS found ORDER BY place
"""
_MEMORIES = f"""
    SELECT id, title, {status_sql("$4")} AS status FROM memories
    WHERE namespace = $1 AND {IN_SCOPE} AND id = ANY($3) AND replaced_at IS NULL
"""


class SilentMatter(Struct, kw_only=True):
    """A matter that no policy settled, shown by its latest question."""

    decision_id: str
    question: str
    times_asked: int
    last_asked_at: datetime
    ruling: Ruling | None


class OverruledClause(Struct, kw_only=True):
    """A clause that verdicts set aside, or made exceptions to. `status` is its memory's."""

    memory_id: str
    title: str | None
    status: MemoryStatus
    heading: str | None
    lead_in: str | None
    text: str
    times_overruled: int


class Gaps(Struct, kw_only=True):
    """Both lists cover the whole log within the caller's scopes, the most frequent first."""

    silent: list[SilentMatter]
    overruled: list[OverruledClause]


async def read_gaps(journal: Journal, caller: Caller) -> Gaps:
    caller.require("reviewer", "auditor")
    async with open_log(journal, caller.namespace) as log:
        return Gaps(silent=await _silent(log, caller), overruled=await _overruled(log, caller))


async def _silent(log: Log, caller: Caller) -> list[SilentMatter]:
    times = await top_labels(log, caller, "silent", MOST_LISTED)
    return [
        SilentMatter(
            decision_id=decision.id,
            question=decision.question,
            times_asked=times[row["name"]],
            last_asked_at=decision.asked_at,
            ruling=decision.ruling,
        )
        for row in await log.rows(_LATEST_IN_SILENCE, caller.scope_limit, list(times))
        for decision in [stored_from(row, log.now).as_read_by(caller)]
    ]


async def _overruled(log: Log, caller: Caller) -> list[OverruledClause]:
    times = {
        Ground(memory_id, *map(int, numbers)): total
        for label, total in (await top_labels(log, caller, "overruled", _MOST_SPANS)).items()
        for memory_id, *numbers in [label.split()]
    }
    rows = await log.rows(_MEMORIES, caller.scope_limit, {one.memory_id for one in times}, log.now)
    memories = {row["id"]: row for row in rows}
    times = {one: total for one, total in times.items() if one.memory_id in memories}
    documents = await read_documents(log, {(one.memory_id, one.version) for one in times})
    return [
        OverruledClause(
            memory_id=memory_id,
            title=memories[memory_id]["title"] or clause.title,
            status=memories[memory_id]["status"],
            heading=clause.heading,
            lead_in=clause.lead_in,
            text=clause.text,
            times_overruled=total,
        )
        for memory_id, clause, total in await asyncio.to_thread(_by_clause, times, documents)
    ]


def _by_clause(
    times: Mapping[Ground, int], documents: Mapping[Version, SplitText]
) -> list[tuple[str, Clause, int]]:
    totals: Counter[tuple[str, ...]] = Counter()
    clauses = {}
    for ground, total in times.items():
        for clause in documents[ground.memory_id, ground.version].clauses_in(ground.span):
            key = (ground.memory_id, *meaning_of(clause))
            totals[key] += total
            clauses[key] = clause
    return [(key[0], clauses[key], total) for key, total in totals.most_common(MOST_LISTED)]
